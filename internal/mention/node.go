package mention

import (
	"path"
	"strings"
)

func (p *program) nodeCall(c call, value string) bool {
	switch c.function {
	case "require", "import", "from":
		if c.owner != "" && c.function == "from" {
			return false
		}
	case "resolve":
		if c.owner != "require" {
			return false
		}
	default:
		return false
	}
	// Any other name is an installed package's.
	value = strings.TrimPrefix(value, "file://")
	if first, _, _ := strings.Cut(value, "/"); isName(value) && (first == "" || first == "." || first == "..") {
		target := absolute(p.home(), value)
		if last := lastPart(value); last == "" || last == "." || last == ".." {
			p.nodeFolder(target)
		} else {
			p.nodeModule(target)
		}
	}
	return true
}

// nodeModule notes the file that node loads for an absolute path, which may lack its extension or be a folder.
func (f *finder) nodeModule(target string) {
	// TypeScript names a file by what it is compiled to.
	if !f.nodeFile(target) && (path.Ext(target) != ".js" || !f.addImport(strings.TrimSuffix(target, "js")+"ts", Node, "")) {
		f.nodeFolder(target)
	}
}

func (f *finder) nodeFolder(folder string) {
	f.addImport(path.Join(folder, "package.json"), None, "")
	f.nodeFile(path.Join(folder, "index"))
}

func (f *finder) nodeFile(stem string) bool {
	for _, extension := range [...]string{"", ".js", ".json", ".mjs", ".cjs", ".ts", ".tsx", ".jsx"} {
		language := Node
		if ends := path.Ext(stem + extension); ends == ".json" || ends == ".node" || ends == ".wasm" {
			language = None
		}
		if f.addImport(stem+extension, language, "") {
			return true
		}
	}
	return false
}

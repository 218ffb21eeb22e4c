package mention

import (
	"path"

	"example.com/flow/internal/wildcard"
)

func (p *program) rCall(c call, value string) bool {
	if !isName(value) || c.keyword != "file" && c.keyword != "path" && (c.keyword != "" || c.argument > 0) {
		return false
	}
	switch c.function {
	case "source", "sys.source", "debugSource":
		// R counts from the working folder, which is the script's own under chdir = TRUE.
		_ = p.readName(value, R) || p.addImport(absolute(p.home(), value), R, "")
	case "sourceCpp":
		p.readName(value, None)
	case "list.files", "dir":
		p.listed = append(p.listed, absolute(p.dir, value))
	default:
		return false
	}
	return true
}

// noteUnknownSource looks at the word source at a place: it may be handed to lapply, or be given a loop's variable.
func (p *program) noteUnknownSource(at int) {
	if p.language != R {
		return
	}
	if !p.token(at + 1).is("(") {
		p.sourcesUnknown = true
	} else if value, _ := p.evaluate(at + 2); !isName(value) && !p.token(at+3).is("=") {
		p.sourcesUnknown = true
	}
}

// sourceListed serves lapply(list.files("R", full.names = TRUE), source) and its like.
func (p *program) sourceListed() {
	if !p.sourcesUnknown {
		return
	}
	for _, folder := range p.listed {
		for _, file := range p.glob(path.Join(wildcard.Escape(folder), "*")) {
			if OfName(file) == R {
				p.add(file, R, "")
			}
		}
	}
}

// here gives what here::here does. Its top folder is the nearest one, from the working folder up, that has the file.
func (p *program) here(name string) string {
	for folder := p.dir; isName(name) && path.Dir(folder) != folder; folder = path.Dir(folder) {
		if file := path.Join(folder, name); p.isFile(file) {
			return file
		}
	}
	return p.dir + "/" + name
}

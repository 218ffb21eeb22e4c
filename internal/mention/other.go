package mention

import (
	"encoding/json"
	"path"
	"strings"
)

// otherCall knows how Ruby loads a file, and the like words of Julia, Perl, Lua and awk.
func (p *program) otherCall(c call, value string) bool {
	if c.argument > 0 || c.owner != "" && c.owner != "Kernel" {
		return false
	}
	var folders []string
	switch c.function {
	case "require_relative":
		folders = []string{p.home()}
	case "include":
		folders = []string{p.home(), p.dir}
	case "require", "load", "dofile":
		folders = []string{p.dir, p.home(), path.Join(p.dir, "lib")}
	default:
		return false
	}
	for _, folder := range folders {
		if file := absolute(folder, value); p.addImport(file+".rb", Other, "") || p.addImport(file, Other, "") {
			break
		}
	}
	return true
}

// codeOf gives a script's code: for a notebook or R Markdown, that of its cells.
func codeOf(script Source) (Language, string) {
	switch strings.ToLower(path.Ext(script.Path)) {
	case ".ipynb":
		return notebookCode(script.Text)
	case ".rmd", ".qmd":
		return chunkCode(script.Text)
	}
	return script.Language, script.Text
}

func notebookCode(text string) (Language, string) {
	var notebook struct {
		Metadata struct{ Kernelspec struct{ Language string } }
		Cells    []struct {
			Type   string `json:"cell_type"`
			Source any
		}
	}
	// A damaged notebook imports nothing, and its step will say what is wrong with it.
	_ = json.Unmarshal([]byte(text), &notebook)
	var code strings.Builder
	for _, cell := range notebook.Cells {
		lines, isList := cell.Source.([]any)
		if !isList {
			lines = []any{cell.Source}
		}
		for _, line := range lines {
			if line, ok := line.(string); ok && cell.Type == "code" {
				code.WriteString(line)
			}
		}
		code.WriteByte('\n')
	}
	if notebook.Metadata.Kernelspec.Language == "R" {
		return R, code.String()
	}
	return Python, code.String()
}

// chunkCode gives the chunks that are in the language of the first.
func chunkCode(text string) (Language, string) {
	var code strings.Builder
	first, current := None, None
	for line := range strings.Lines(text) {
		if header, isFence := strings.CutPrefix(strings.TrimSpace(line), "```"); isFence {
			engine, _ := strings.CutPrefix(header, "{")
			switch current = None; {
			case engine == header:
			case identifier(engine) == "r":
				current = R
			case identifier(engine) == "python":
				current = Python
			}
			if first == None {
				first = current
			}
		} else if current != None && current == first {
			code.WriteString(line)
		}
	}
	return first, code.String()
}

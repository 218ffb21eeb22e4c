package mention

import (
	"path"
	"strings"
)

// program reads Python, R, JavaScript or a language like them.
type program struct {
	*finder
	language Language
	tokens   []token
	// file is the script, or "" for a body, whose strings count as well as its imports.
	file string
	// values holds the variables that were last set to something known.
	values map[string]string
	// calls are the brackets that are open at this point.
	calls []call
	// modules is where Python looks for imports.
	modules modulePath
	// listed are the folders whose files R lists, and sourcesUnknown says that it sources a name that is not known.
	listed         []string
	sourcesUnknown bool
}

// call is an open bracket, with the function before it, if any.
type call struct {
	owner, function string
	// argument counts the commas so far, and keyword is the name of this argument.
	argument int
	keyword  string
}

func (f *finder) program(language Language, text, file, search string) {
	p := program{finder: f, language: language, tokens: tokenize(language, text), file: file, values: map[string]string{}}
	if language == Python {
		p.modules = f.newModulePath(file, search)
	}
	for at := 0; at < len(p.tokens); {
		at = p.step(at)
	}
	p.sourceListed()
}

// token is the one at a place, or none outside the text.
func (p *program) token(at int) token {
	if at < 0 || at >= len(p.tokens) {
		return token{}
	}
	return p.tokens[at]
}

// home is the folder that relative imports count from.
func (p *program) home() string {
	if p.file == "" {
		return p.dir
	}
	return path.Dir(p.file)
}

// step reads what starts at a token, and gives the place after it.
func (p *program) step(at int) int {
	t := p.tokens[at]
	switch {
	case t.kind == sign:
		p.punctuation(at)
		return at + 1
	case t.kind == backquoted:
		if p.file == "" {
			p.embedded(Shell, p.fill(t.text, 0), "")
		}
		return at + 1
	case t.kind == nameToken && p.language == Python && (t.text == "import" || t.text == "from"):
		return p.pythonImport(at)
	case t.kind == nameToken && p.assignment(at):
		return at + 1
	case t.kind == nameToken && p.token(at-1).is("."):
		return at + 1
	}
	value, end := p.evaluate(at)
	if end == at || value == unknown {
		if t.is("source") || t.is("sys.source") {
			p.noteUnknownSource(at)
		}
		return at + 1
	}
	p.useValue(value, at, end)
	// With a part that is not known, each of the others may still be a file, or hold a call.
	if strings.Contains(value, unknown) {
		return at + 1
	}
	return end
}

func (p *program) punctuation(at int) {
	last := len(p.calls) - 1
	switch p.tokens[at].text {
	case "(":
		var c call
		if name := p.token(at - 1); name.kind == nameToken {
			c.function = name.text
			if p.token(at - 2).is(".") {
				c.owner = p.token(at - 3).text
			}
		}
		p.calls = append(p.calls, c)
	case "[", "{":
		p.calls = append(p.calls, call{})
	case ")", "]", "}":
		p.calls = p.calls[:max(0, last)]
	case ",":
		if last >= 0 {
			p.calls[last].argument++
			p.calls[last].keyword = ""
		}
	}
}

// assignment notes "name = value" or "name <- value", and reports whether the name at a place begins one.
func (p *program) assignment(at int) bool {
	name, start := p.tokens[at].text, at+2
	if p.language == R && p.token(at+1).is("<") && p.token(at+2).is("-") {
		start++
	} else if !p.token(at+1).is("=") || p.token(at+2).is("=") || p.token(at+2).is(">") {
		return false
	} else if last := len(p.calls) - 1; last >= 0 && p.calls[last].function != "" {
		p.calls[last].keyword = name
		return true
	}
	if !p.token(at - 1).is(".") {
		p.values[name], _ = p.evaluate(start)
	}
	if name == "__all__" {
		p.exportedModules(start)
	}
	return true
}

// useValue acts on the value of the tokens from start to end, by where it stands.
func (p *program) useValue(value string, start, end int) {
	var c call
	if before := p.token(start - 1); before.kind == nameToken {
		// A statement or a call without brackets: from "x", require_relative "x".
		c.function = before.text
	} else if len(p.calls) > 0 {
		c = p.calls[len(p.calls)-1]
	}
	switch {
	case c.changesFolder():
		p.changeFolder(value, false)
	case p.imports(c, value, start):
	case p.file != "":
	case p.writes(c, start, end):
		p.writeName(value)
	case c.runsCommand():
		p.embedded(Shell, value, "")
	case c.globs():
		p.readGlob(value)
	case p.token(end).is(".") && p.token(end+1).is("glob"):
		pattern, _ := p.evaluate(end + 3)
		p.readGlob(value + "/" + pattern)
	default:
		p.argument(value)
	}
}

// imports reports whether c takes value as code to load, or as a place to look for it.
func (p *program) imports(c call, value string, start int) bool {
	switch p.language {
	case Python:
		return p.pythonCall(c, value, start)
	case R:
		return p.rCall(c, value)
	case Node:
		return p.nodeCall(c, value)
	}
	return p.otherCall(c, value)
}

package mention

import (
	"path"
	"strconv"
	"strings"
)

// longestExpression bounds the tokens that one evaluation looks at, and so keeps the time linear.
const longestExpression = 64

// evaluator works out an expression that builds a path from literals, variables and the script's own place.
type evaluator struct {
	*program
	tokens []token
	at     int
	depth  int
}

// evaluate gives the value of the expression at a place, and its end. The end is the start if there is none that it knows.
func (p *program) evaluate(start int) (value string, end int) {
	if start >= len(p.tokens) {
		return unknown, start
	}
	e := evaluator{program: p, tokens: p.tokens[start:min(start+longestExpression, len(p.tokens))]}
	value, ok := e.sum()
	if !ok {
		return unknown, start
	}
	return value, start + e.at
}

func (e *evaluator) peek(ahead int) token {
	if e.at+ahead < len(e.tokens) {
		return e.tokens[e.at+ahead]
	}
	return token{}
}

func (e *evaluator) take(text string) bool {
	found := e.peek(0).is(text)
	if found {
		e.at++
	}
	return found
}

// sum reads terms joined by + or by pathlib's slash.
func (e *evaluator) sum() (string, bool) {
	value, ok := e.term()
	for ok && (e.peek(0).is("+") || e.peek(0).is("/")) {
		joins := e.peek(0).is("/")
		e.at++
		start := e.at
		next, known := e.term()
		if !known {
			e.at = start
			return value + unknown, true
		}
		if joins {
			value = joinPath(value, next)
		} else {
			value += next
		}
	}
	return value, ok
}

func joinPath(folder, name string) string {
	if folder == "" || path.IsAbs(name) {
		return name
	}
	return folder + "/" + name
}

// term reads a value and the methods of pathlib that follow it.
func (e *evaluator) term() (string, bool) {
	value, ok := e.primary()
	for ok && e.peek(0).is(".") {
		start, method := e.at, e.peek(1).text
		e.at += 2
		var arguments []string
		known := true
		if e.peek(0).is("(") || e.peek(0).is("[") {
			arguments, known = e.arguments()
		}
		switch {
		case known && method == "parent":
			value = e.above(value, 1)
		case known && method == "parents" && len(arguments) == 1:
			levels, _ := strconv.ParseUint(arguments[0], 10, 5)
			value = e.above(value, int(levels)+1)
		case known && method == "with_name" && len(arguments) == 1:
			value = joinPath(e.above(value, 1), arguments[0])
		case known && (method == "joinpath" || method == "resolve" || method == "absolute" || method == "as_posix" || method == "pathname"):
			value = strings.Join(append([]string{value}, arguments...), "/")
		default:
			e.at = start
			return value, true
		}
	}
	return value, ok
}

func (e *evaluator) above(name string, levels int) string {
	if !isName(name) {
		return unknown
	}
	return absolute(e.dir, name+strings.Repeat("/..", levels))
}

func (e *evaluator) primary() (string, bool) {
	t := e.peek(0)
	switch {
	case t.kind == literal || t.kind == template:
		e.at++
		// A long text is copied for each expression that it is part of.
		if len(t.text) > longestName && e.at > 1 {
			return unknown, true
		}
		if t.kind == template {
			return e.fill(t.text, e.depth), true
		}
		return t.text, true
	case t.is("("):
		arguments, ok := e.arguments()
		return strings.Join(arguments, ""), ok && len(arguments) == 1
	case t.kind != nameToken:
		return "", false
	}
	if e.at++; t.text == "new" {
		return e.primary()
	}
	if value, ok := e.values[t.text]; ok && !e.peek(0).is("(") {
		return e.afford(value, true), true
	}
	owner, name := "", t.text
	for !isOwnPath(name) && (e.peek(0).is(".") && e.peek(1).kind == nameToken || e.peek(0).is(":") && e.peek(1).is(":")) {
		if e.take(":") {
			e.at++
		} else {
			e.take(".")
		}
		owner, name = name, e.peek(0).text
		e.at++
	}
	switch {
	case e.peek(0).is("(") || e.peek(0).is("[") && (name == "environ" || name == "env" || name == "ENV"):
		if !isPathFunction(owner, name) {
			return "", false
		}
		arguments, ok := e.arguments()
		if !ok {
			return "", false
		}
		return e.apply(owner, name, arguments), true
	case owner == "env":
		return e.afford(e.variable(name)), true
	case e.file != "" && (isOwnPath(name) || owner == "meta" && (name == "url" || name == "filename")):
		return e.file, true
	case name == "__dirname" || name == "__dir__" || name == "__DIR__" || owner == "meta" && name == "dirname":
		return e.home(), true
	}
	return "", false
}

// isOwnPath reports whether name is one by which a script knows its own path.
func isOwnPath(name string) bool {
	return name == "__file__" || name == "__filename" || name == "__FILE__"
}

// arguments reads from an open bracket past the one that closes it. It leaves out arguments that have a name.
func (e *evaluator) arguments() (values []string, ok bool) {
	for e.at++; ; {
		for e.take("\n") || e.take(",") {
		}
		if e.take(")") || e.take("]") {
			return values, true
		}
		switch t := e.peek(0); {
		case t.kind == nameToken && e.peek(1).is("="):
			// A separator would change the result.
			if t.text == "sep" && e.peek(2).text != "" {
				return nil, false
			}
			e.at += 3
		case t.kind == nameToken && isNumber(t.text):
			values = append(values, t.text)
			e.at++
		default:
			value, known := e.sum()
			if !known {
				return nil, false
			}
			values = append(values, value)
		}
	}
}

func isPathFunction(owner, name string) bool {
	switch name {
	case "join", "resolve":
		return owner == "" || owner == "path" || owner == "osp" || owner == "File"
	case "get", "fetch":
		return owner == "environ" || owner == "ENV"
	case "Path", "PurePath", "str", "fspath", "abspath", "realpath", "normpath", "normalizePath", "fileURLToPath", "file.path", "joinpath",
		"paste0", "dirname", "expand_path", "URL", "here", "getcwd", "cwd", "getwd", "getenv", "Sys.getenv", "environ", "env", "ENV":
		return true
	}
	return false
}

// apply gives the result of a function for which isPathFunction is true.
func (e *evaluator) apply(owner, name string, arguments []string) string {
	if len(arguments) == 0 {
		if name == "here" {
			return e.here("")
		}
		return e.dir
	}
	switch first := arguments[0]; name {
	case "getenv", "Sys.getenv", "environ", "env", "ENV", "get", "fetch":
		value, isSet := e.variable(first)
		if !isSet && len(arguments) > 1 {
			return arguments[1]
		}
		return e.afford(value, isSet)
	case "dirname":
		return e.above(first, 1)
	case "paste0":
		return strings.Join(arguments, "")
	case "here":
		return e.here(strings.Join(arguments, "/"))
	case "expand_path":
		return joinPath(strings.Join(arguments[1:], ""), first)
	case "URL":
		if len(arguments) == 1 {
			return first
		}
		return joinPath(e.above(arguments[1], 1), first)
	}
	// Only Python's joins, and node's resolve, start again at an absolute part.
	if e.language != Python && (owner != "path" || name != "resolve") {
		return strings.Join(arguments, "/")
	}
	joined := ""
	for _, argument := range arguments {
		joined = joinPath(joined, argument)
	}
	return joined
}

// fill gives a template with the value of each {expression}, ${expression} or #{expression} put in.
func (p *program) fill(text string, depth int) string {
	open := "#{"
	switch p.language {
	case Python:
		open = "{"
	case Node:
		open = "${"
	}
	var filled joiner
	for start := strings.Index(text, open); start >= 0; start = strings.Index(text, open) {
		end := closing(text, start+len(open)-1, '{', '}')
		value := unknown
		if inside := text[start+len(open) : end]; depth < 2 && len(inside) < 4*longestExpression && p.spend(len(inside)) {
			e := evaluator{program: p, tokens: tokenize(p.language, inside), depth: depth + 1}
			if result, ok := e.sum(); ok && e.at == len(e.tokens) {
				value = result
			}
		}
		filled.add(text[:start])
		filled.add(value)
		text = text[min(end+1, len(text)):]
	}
	filled.add(text)
	return filled.text()
}

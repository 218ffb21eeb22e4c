package mention

import (
	"path"
	"strings"
)

// setting is what a variable was.
type setting struct {
	name, value string
	wasSet      bool
}

func declares(command string) bool {
	switch command {
	case "export", "local", "declare", "readonly", "typeset":
		return true
	}
	return false
}

func (s *shell) set(name, value string) {
	if s.variables == nil {
		s.variables = map[string]string{}
	}
	s.variables[name] = value
}

// assignment reads NAME=value, NAME+=value or NAME=(values), and reports whether one starts here.
func (s *shell) assignment(c *command) bool {
	name := identifier(s.text[s.at:])
	adds := s.peek(len(name)) == '+' && s.peek(len(name)+1) == '='
	if name == "" || !adds && s.peek(len(name)) != '=' {
		return false
	}
	s.at += strings.IndexByte(s.text[s.at:], '=') + 1
	isArray := s.peek(0) == '('
	var value string
	if isArray {
		value = s.array()
	} else {
		value = quote(s.word())
	}
	old, wasSet := s.variables[name]
	if adds && !isArray {
		value = s.afford(s.variable(name)) + value
	} else if !isArray && !strings.HasSuffix(name, "PATH") {
		s.use(value, s.argument)
	}
	// An assignment that may not happen adds to the values that the variable may have.
	if before, ok := s.variable(name); ok && (adds && isArray || s.nesting > 0 || s.optional) && before != value && s.spend(len(before)) {
		value = anyOf([]string{value, before})
	}
	if len(c.words) == 0 {
		c.undo = append(c.undo, setting{name, old, wasSet})
	}
	s.set(name, value)
	return true
}

func (s *shell) array() string {
	var values []string
	for s.at++; s.at < len(s.text); {
		if word, ok := s.nextWord(); ok {
			values = s.appendValues(values, word)
		} else if s.skip(1); s.text[s.at-1] == ')' {
			break
		}
	}
	return anyOf(values)
}

// expansion reads what a $ or a backquote begins, and gives its value.
func (s *shell) expansion() string {
	rest := s.text[s.at:]
	if rest[0] == '`' {
		text, length := quotedText(rest, "`", true)
		s.at += length
		inner := shell{finder: s.finder, text: text, isBody: s.isBody}
		return inner.subshell()
	}
	s.at++
	switch c := s.peek(0); {
	case isLetter(c):
		name := identifier(rest[1:])
		s.at += len(name)
		return s.afford(s.parameter(name, true))
	case c == '(':
		if s.peek(1) == '(' && s.arithmetic() {
			return unknown
		}
		s.at++
		return s.subshell()
	case c == '{':
		end := closing(s.text, s.at, '{', '}')
		inside := s.text[s.at+1 : end]
		s.skip(end + 1 - s.at)
		return s.braced(inside)
	case c == '[' && pastedName(rest) != "":
		name := pastedName(rest)
		s.at += len(name) + 2
		return s.afford(s.stepVariable(name))
	case isDigit(c) || strings.IndexByte("@*#?$!-", c) >= 0:
		s.at++
		return s.afford(s.parameter(rest[1:2], false))
	}
	return "$"
}

// parameter is a variable's value. required says that the text gives no default for it.
func (s *shell) parameter(name string, required bool) (string, bool) {
	switch name {
	case "0", "BASH_SOURCE":
		return s.source.Path, s.source.Path != ""
	case "PWD":
		return s.dir, true
	case "OLDPWD":
		return s.previous, s.previous != ""
	}
	value, ok := s.variable(name)
	if !ok && name == "CODE" && required && s.isBody && s.text == s.source.Text {
		// In the body of an eval step only the first line is shell text, and CODE is the rest.
		if end := lineLength(s.text); s.at <= end && end < len(s.text) {
			value, ok = s.paste(s.text[end+1:]), true
			s.text = s.text[:end]
			s.set(name, value)
		}
	}
	return value, ok
}

// braced gives the value of ${inside}.
func (s *shell) braced(inside string) string {
	name := identifier(inside)
	if name == "" && inside != "" && isDigit(inside[0]) {
		name = inside[:1]
	}
	operation := inside[len(name):]
	if strings.HasPrefix(operation, "[") {
		_, operation, _ = strings.Cut(operation, "]")
	}
	value, isSet := s.parameter(name, operation == "")
	if value = s.afford(value, isSet); operation == "" {
		return value
	}
	operation, emptyIsUnset := strings.CutPrefix(operation, ":")
	if operation == "" {
		return unknown
	}
	operand := strings.NewReplacer(`"`, "", "'", "").Replace(s.expandText(operation[1:]))
	isSet = isSet && (value != "" || !emptyIsUnset)
	switch sign := operation[0]; {
	case sign == '?' || isSet && value != unknown && (sign == '-' || sign == '='):
		return value
	case sign == '=':
		s.set(name, operand)
		return operand
	case sign == '-' || sign == '+' && isSet:
		return operand
	case sign == '+':
		return ""
	case (sign == '%' || sign == '#') && isName(value):
		return s.trim(value, sign, operand)
	}
	return unknown
}

// trim does ${value%pattern} and its three kin.
func (s *shell) trim(value string, sign byte, pattern string) string {
	pattern, longest := strings.CutPrefix(pattern, string(sign))
	if !s.spend(len(value) * len(pattern)) {
		return unknown
	}
	// A star matches a slash here, which it does not for path.Match.
	pattern, flat := strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(value, "/", "\x00")
	for step := range len(value) + 1 {
		cut := step
		if longest == (sign == '#') {
			cut = len(value) - step
		}
		removed, kept := flat[cut:], value[:cut]
		if sign == '#' {
			removed, kept = flat[:cut], value[cut:]
		}
		if matches, _ := path.Match(pattern, removed); matches {
			return kept
		}
	}
	return value
}

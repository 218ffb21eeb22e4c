package mention

import "strings"

// role is what the value of an interpreter's flag is.
type role uint8

const (
	noValue role = iota
	isSetting
	isCode
	isScript
	isModule
	isPreload
)

// roleOf knows the flags that take a value. Letters may be joined, as in "bash -ec", and then the last one counts.
func roleOf(program string, language Language, flag string) role {
	if flag[1] == '-' {
		switch flag {
		case "--eval", "--print":
			return isCode
		case "--file":
			return isScript
		case "--require", "--import":
			return isPreload
		}
		return noValue
	}
	// Each letter has the role of its place, from isSetting on.
	var letters [isPreload]string
	switch {
	case language == Shell:
		letters = [...]string{"oO", "c", "", "", ""}
	case language == Python:
		letters = [...]string{"WX", "c", "", "m", ""}
	case language == Node:
		letters = [...]string{"", "ep", "", "", "r"}
	case language == R:
		letters = [...]string{"", "e", "f", "", ""}
	case strings.HasSuffix(program, "awk"):
		letters = [...]string{"Fv", "e", "f", "", ""}
	default:
		letters = [...]string{"I", "eE", "", "", "r"}
	}
	// In -Wignore and -F, the value is part of the flag.
	if len(flag) > 2 && strings.Contains(letters[0]+"M", flag[1:2]) {
		return noValue
	}
	for i, set := range letters {
		if strings.IndexByte(set, flag[len(flag)-1]) >= 0 {
			return role(i + 1)
		}
	}
	return noValue
}

// interpreter reads the words after a program that runs code. It gives those of a further command, as operands does.
func (s *shell) interpreter(c *command, program string, language Language, words []string) []string {
	if language == SQL {
		s.sqlClient(c, words)
		return nil
	}
	hasCode := false
	for len(words) > 0 && isFlag(words[0]) && (!hasCode || language != Python && language != Shell) {
		flag, role := words[0], roleOf(program, language, words[0])
		if words = words[1:]; role == noValue || len(words) == 0 {
			if script, ok := strings.CutPrefix(flag, "--file="); ok {
				s.readWord(script, language)
				hasCode = true
			} else {
				s.use(flag, s.argument)
			}
			continue
		}
		// What looks like an interpreter may be a mere word, as in "tool --lang python -c c.yaml".
		if !strings.Contains(words[0], " ") && !isNumber(words[0]) && role != isModule {
			s.readWord(quote(words[0]), None)
		}
		s.flagValue(language, role, words[0])
		words, hasCode = words[1:], hasCode || role != isSetting && role != isPreload
	}
	switch {
	case hasCode:
	case len(words) == 0 || words[0] == "-":
		s.reader = reader{language: language}
		if language == Python {
			s.reader.search = s.pythonPath(s.dir)
		}
		s.readWord(c.input, language)
	case strings.HasSuffix(program, "awk"):
		s.flagValue(language, isCode, words[0])
		words = words[1:]
	default:
		s.flagValue(language, isScript, words[0])
		words = words[1:]
	}
	return s.operands(program, words)
}

func (s *shell) flagValue(language Language, role role, word string) {
	switch role {
	case isSetting:
		if strings.Contains(word, "=") {
			s.use(word, s.argument)
		}
	case isCode:
		s.embedded(language, plain(word), "")
	case isModule:
		s.use(word, s.runModule)
	case isScript, isPreload:
		s.use(word, func(name string) { s.script(language, name) })
	}
}

// script notes the file that an interpreter is given.
func (f *finder) script(language Language, name string) {
	switch {
	case !isName(name) || f.readName(name, language):
	case language == Python:
		f.readName(name+"/__main__.py", Python)
	case language == Node:
		f.nodeModule(absolute(f.dir, name))
	case language == Shell && !strings.Contains(name, "/"):
		f.findOnPath(name, Shell)
	}
}

func (s *shell) sqlClient(c *command, words []string) {
	s.reader = reader{language: SQL}
	s.readWord(c.input, SQL)
	for i, word := range words {
		switch text := plain(word); {
		case i > 0 && (words[i-1] == "-o" || isOutputFlag(words[i-1])):
			s.writeWord(word)
		case i > 0 && (words[i-1] == "-f" || words[i-1] == "-init"):
			s.readWord(word, SQL)
		case !strings.ContainsAny(text, " \n"):
			s.use(word, s.argument)
		case !s.readName(text, None):
			s.embedded(SQL, text, "")
		}
	}
}

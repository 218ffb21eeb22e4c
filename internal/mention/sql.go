package mention

import "strings"

// sql notes the quoted texts that are files, and the files in a client's own commands, such as .read and \i.
func (f *finder) sql(text string) {
	// before is the last word, and apart says that something else has come since.
	before, apart, startsLine := "", false, true
	for at := 0; at < len(text); {
		rest := text[at:]
		length := 1
		switch c := rest[0]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			at, startsLine = at+1, startsLine || c == '\n'
			continue
		case strings.HasPrefix(rest, "--"):
			length = lineLength(rest)
		case strings.HasPrefix(rest, "/*"):
			length = lengthThrough(rest, 2, "*/")
		case c == '\'' || c == '"':
			var literal string
			literal, length = sqlLiteral(rest)
			f.sqlString(literal, before, apart)
			apart = true
		case startsLine && (c == '.' || c == '\\') && f.clientCommand(rest[1:lineLength(rest)]):
			length = lineLength(rest)
		case c == ':' && apart && readsFiles(before) && identifier(rest[1:]) != "":
			f.sqlString(f.afford(f.stepVariable(identifier(rest[1:]))), before, apart)
		case isLetter(c):
			before, apart = identifier(rest), false
			length = len(before)
		default:
			if apart = true; c == ')' {
				before = ""
			}
		}
		at, startsLine = at+length, false
	}
}

// lengthThrough is the length of text up to and with the first end after from, or all of it.
func lengthThrough(text string, from int, end string) int {
	if at := strings.Index(text[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(text)
}

// sqlLiteral reads the quoted text at the start of text, in which a doubled quote stands for one.
func sqlLiteral(text string) (literal string, length int) {
	quote := text[:1]
	length = lengthThrough(text, 1, quote)
	for strings.HasPrefix(text[length:], quote) {
		length = lengthThrough(text, length+1, quote)
	}
	return strings.ReplaceAll(strings.TrimSuffix(text[1:length], quote), quote+quote, quote), length
}

func (f *finder) sqlString(literal, before string, apart bool) {
	is := func(word string) bool { return !apart && strings.EqualFold(before, word) }
	switch {
	case isNumber(literal):
	case is("to") || is("outfile"):
		f.writeName(literal)
	case f.readName(literal, None):
	case strings.ContainsAny(literal, "./") && (is("from") || is("join") || apart && readsFiles(before)):
		f.readGlob(literal)
	}
}

// readsFiles reports whether a function takes a file, or a pattern for many, as those of DuckDB do.
func readsFiles(function string) bool {
	function = strings.ToLower(function)
	return strings.HasPrefix(function, "read") || strings.HasSuffix(function, "_scan") || function == "glob"
}

// clientCommand reads a line that follows a dot or a backslash, and reports whether it is a command that names a file.
func (f *finder) clientCommand(line string) bool {
	name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	file := strings.Trim(rest, `'"; `)
	switch name {
	case "read", "i", "ir", "include":
		f.readName(file, SQL)
	case "output", "once", "o":
		f.writeName(file)
	case "import", "open", "load":
		f.prose(rest)
	default:
		return false
	}
	return true
}

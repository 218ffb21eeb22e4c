package mention

import (
	"path"
	"strings"

	"example.com/flow/internal/wildcard"
)

// argument reads a word or a string whose use is not known. It may be a file, or hold one,
// as do --config=c.yaml, @list, a.csv,b.csv and app.py:main. It may also be a command or a query.
func (f *finder) argument(text string) {
	if isNumber(text) || text[0] != '-' && f.readName(text, None) {
		return
	}
	if key, value, ok := strings.Cut(text, "="); ok && !strings.Contains(key, " ") {
		if isOutputFlag(key) {
			f.writeName(value)
			return
		}
		if text = value; isNumber(text) || f.readName(text, None) {
			return
		}
	} else if text[0] == '-' {
		// A short flag may be joined to its value, as in -fedit.sed.
		if len(text) > 2 && text[1] != '-' && text[1] != 'o' && strings.ContainsAny(text[2:], "./") {
			f.readName(text[2:], None)
		}
		return
	}
	switch first, _, hasBlank := strings.Cut(text, " "); {
	case hasBlank && (ofProgram(lastPart(first)) != None || strings.HasPrefix(first, "./")):
		f.embedded(Shell, text, "")
	case strings.ContainsAny(text, `'"`):
		f.embedded(SQL, text, "")
	case hasBlank || strings.Contains(text, "://"):
	case strings.ContainsAny(text, "@,:"):
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '@' || r == ',' || r == ':' }) {
			if !isNumber(part) {
				f.readName(part, None)
			}
		}
	}
}

func isOutputFlag(flag string) bool {
	switch flag {
	case "--out", "--output", "--outfile", "--out-file", "--output-file", "--output-document", "--log-file", "--logfile":
		return true
	}
	return false
}

// prose reads text in no known language, such as settings in a here-document.
func (f *finder) prose(text string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || !isNumber(line) && f.readName(line, None) {
			continue
		}
		for _, quote := range [...]string{`"`, "'"} {
			for i, part := range strings.Split(line, quote) {
				if i%2 == 1 && strings.Contains(part, " ") {
					f.readName(part, None)
				}
			}
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\"'()[]{};", r) }) {
			f.argument(word)
		}
	}
}

// readGlob notes the matches of a pattern in which only stars are special, as a library takes it.
func (f *finder) readGlob(pattern string) {
	if !isName(pattern) || !strings.Contains(pattern, "*") {
		return
	}
	pattern = strings.ReplaceAll(wildcard.Escape(pattern), `\*`, "*")
	if !path.IsAbs(pattern) {
		pattern = wildcard.Escape(f.dir) + "/" + pattern
	}
	for _, file := range f.glob(path.Clean(pattern)) {
		f.add(file, None, "")
	}
}

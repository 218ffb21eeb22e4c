package dotenv

import (
	"strings"

	"example.com/flow/internal/diag"
)

// value builds the value of the entry called name.
type value struct {
	name    string
	env     func(string) (string, bool)
	earlier map[string]Entry

	text     []byte
	inherits []string
}

// read takes what follows the equals sign, and gives what is left from the value's last line on.
func (v *value) read(text string) (rest string, fault *diag.Error) {
	if rest = strings.TrimLeft(text, blanks); rest != "" && (rest[0] == '"' || rest[0] == '\'') {
		rest, fault = v.quoted(rest)
	} else {
		rest = v.bare(text)
	}
	if len(v.text) > longest {
		return "", diag.New("keep it in a file of its own, and put that file's name here", "this value is longer than 1 MiB")
	}
	return rest, fault
}

// bare reads to the end of the line, or to a # that follows a blank.
func (v *value) bare(text string) (rest string) {
	end := 0
	for end < len(text) && text[end] != '\n' && (text[end] != '#' || end == 0 || text[end-1] != ' ' && text[end-1] != '\t') {
		end++
	}
	v.expand(strings.Trim(text[:end], blanks), false)
	return text[end:]
}

// quoted reads a value that starts with a quote. More may follow the closing quote only in
// the ways that are plainly the shell's: "$HOME"/data, and a quote that is spliced in.
func (v *value) quoted(text string) (rest string, fault *diag.Error) {
	for {
		end := closingQuote(text)
		if end < 0 {
			return "", diag.New(`close it; between double quotes, write \" for a quote and \\ for a backslash`, "this value's quote is never closed")
		}
		if text[0] == '"' {
			v.expand(text[1:end], true)
		} else {
			v.text = append(v.text, strings.ReplaceAll(text[1:end], `\'`, "'")...)
		}
		quote := text[0]
		text = text[end+1:]
		for strings.HasPrefix(text, `\'`) {
			v.text, text, quote = append(v.text, '\''), text[2:], 0
		}
		switch {
		case endsLine(text):
			return text, nil
		case text[0] == '/':
			return v.bare(text), nil
		case text[0] == quote || text[0] != '"' && text[0] != '\'':
			return "", diag.New(`put the whole value between double quotes, and write \" for a quote in it`, "text follows this value's closing quote")
		}
	}
}

// closingQuote is the place of the quote that closes the one at the start of text, or -1.
func closingQuote(text string) int {
	for at := 1; at < len(text); at++ {
		switch {
		case text[at] == text[0]:
			return at
		case text[at] != '\\':
		case text[0] == '"':
			at++
		case strings.HasPrefix(text[at:], `\'`) && !mayClose(text[at+2:]):
			at++
		}
	}
	return -1
}

// mayClose reports whether rest can follow a single quote that closes, as in 'C:\'. In 'it\'s' it cannot.
func mayClose(rest string) bool {
	return endsLine(rest) && !strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, `\'`)
}

// expand adds text, with its escapes and references replaced.
func (v *value) expand(text string, inQuotes bool) {
	// apart says that a reference here would not be in the middle of a word.
	for apart := true; text != "" && len(v.text) <= longest; {
		if length := v.reference(text, apart, inQuotes); length > 0 {
			text, apart = text[length:], true
			continue
		}
		piece, length := text[:1], 1
		if text[0] == '\\' && len(text) > 1 && (inQuotes || text[1] == '$') {
			piece, length = unescape(text[:2]), 2
		}
		v.text = append(v.text, piece...)
		text, apart = text[length:], strings.Contains(" \t\n/:@=,;._-", piece)
	}
}

func unescape(escape string) string {
	switch escape[1] {
	case '\\', '"', '\'', '$', '`':
		return escape[1:]
	case 'n':
		return "\n"
	case 'r':
		return "\r"
	case 't':
		return "\t"
	case '\n':
		return ""
	}
	return escape
}

package secret

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// escapeLevels is 2 since a message that quotes a value may itself be put in JSON or HTML.
	escapeLevels = 2
	// longestEscape bounds the bytes of text that one byte of a value can become.
	longestEscape = 64
)

func isPlain(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 }

func startsEscape(c byte) bool { return c == '\\' || c == '%' || c == '&' || c == '+' }

// escapesFor lists the escapes of each character of values, and of those that escapes are made of.
func escapesFor(values []string) map[string][]string {
	escapes := map[string][]string{}
	for _, value := range slices.Concat(values, []string{`\%&+#;'"`}) {
		for _, character := range strings.Split(value, "") {
			if !isPlain(character[0]) && escapes[character] == nil {
				escapes[character] = escapesOf(character)
			}
		}
	}
	return escapes
}

// escapesOf gives the ways in which Go, JSON, Python, shells, URLs, HTML, SQL and CSV write a character.
func escapesOf(character string) []string {
	escapes := append(namedEscapes(character), `\`+character)
	for _, format := range []string{`\x%02x`, `\x%02X`, `\%03o`, "%%%02X", "%%%02x"} {
		var each []byte
		for _, b := range []byte(character) {
			each = fmt.Appendf(each, format, b)
		}
		escapes = append(escapes, string(each))
	}
	r, _ := utf8.DecodeRuneInString(character)
	for _, format := range []string{`\x%02x`, `\u%04x`, `\u%04X`, `\U%08x`, "&#%d;", "&#%03d;", "&#x%x;", "&#x%X;"} {
		escapes = append(escapes, fmt.Sprintf(format, r))
	}
	if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
		escapes = append(escapes, fmt.Sprintf(`\u%04x\u%04x`, high, low), fmt.Sprintf(`\u%04X\u%04X`, high, low))
	}
	slices.Sort(escapes)
	return slices.Compact(escapes)
}

func namedEscapes(character string) []string {
	switch character {
	case "'":
		return []string{"''", `'\''`, `'"'"'`, "&apos;"}
	case `"`:
		return []string{`""`, "&quot;"}
	case "&":
		return []string{"&amp;"}
	case "<":
		return []string{"&lt;"}
	case ">":
		return []string{"&gt;"}
	case " ":
		return []string{"+"}
	case "\x1b":
		return []string{`\e`, `\E`}
	}
	if at := strings.Index("\a\b\f\r\t\v", character); at >= 0 {
		return []string{`\` + "abfrtv"[at:at+1]}
	}
	return nil
}

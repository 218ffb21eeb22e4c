package dotenv

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/flow/internal/secret"
)

// reference adds the value of the reference that starts text, and gives its length, or 0 if there is none.
func (v *value) reference(text string, apart, inQuotes bool) int {
	if strings.HasPrefix(text, "${") {
		return v.braced(text, inQuotes)
	}
	rest, ok := strings.CutPrefix(text, "$")
	if first, _ := utf8.DecodeRuneInString(rest); !ok || !unicode.IsLetter(first) {
		return 0
	}
	// bash would replace any $NAME and python-dotenv none. A password may hold one by chance.
	name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, inIdentifier))]
	_, isEarlier := v.earlier[name]
	entry, isSet := v.lookUp(name)
	if !isSet || !apart && (!isEarlier || mayBePassword(v.name)) {
		return 0
	}
	v.add(entry)
	return 1 + len(name)
}

func mayBePassword(name string) bool {
	upper := strings.ToUpper(name)
	return secret.IsNamed(name) || strings.Contains(upper, "PASS") || strings.Contains(upper, "PW")
}

// braced reads ${NAME}, ${NAME:-default} or ${NAME-default}. Any other form is plain text.
func (v *value) braced(text string, inQuotes bool) int {
	name, _, _ := strings.Cut(nameAt(text[2:]), "-")
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsLetter(first) && first != '_' {
		return 0
	}
	if _, isEarlier := v.earlier[nameAt(text[2:])]; isEarlier {
		name = nameAt(text[2:])
	}
	entry, isSet := v.lookUp(name)
	rest := text[2+len(name):]
	if strings.HasPrefix(rest, "}") {
		v.add(entry)
		return len(text) - len(rest) + 1
	}
	rest, emptyIsUnset := strings.CutPrefix(rest, ":")
	if !strings.HasPrefix(rest, "-") {
		return 0
	}
	end := closingBrace(rest)
	switch {
	case end < 0:
		return 0
	case isSet && (entry.Value != "" || !emptyIsUnset):
		v.add(entry)
	default:
		v.expand(rest[1:end], inQuotes)
	}
	return len(text) - len(rest) + end + 1
}

// closingBrace is the place of the first brace that closes no reference within text, or -1.
func closingBrace(text string) int {
	depth := 0
	for at := range len(text) {
		if strings.HasPrefix(text[at:], "${") {
			depth++
		} else if text[at] == '}' {
			if depth--; depth < 0 {
				return at
			}
		}
	}
	return -1
}

// lookUp prefers the environment, since that is the value that the workflow gets for the name.
func (v *value) lookUp(name string) (Entry, bool) {
	if v.env != nil {
		if text, ok := v.env(name); ok {
			return Entry{name, text, []string{name}}, true
		}
	}
	entry, ok := v.earlier[name]
	return entry, ok
}

func (v *value) add(entry Entry) {
	v.text = append(v.text, entry.Value...)
	for _, name := range entry.Inherits {
		if !slices.Contains(v.inherits, name) {
			v.inherits = append(v.inherits, name)
		}
	}
}

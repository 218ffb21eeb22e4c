package mention

import (
	"iter"
	"strings"
)

// Names yields every identifier in text, so that a variable is seen however it is spelled.
// It also yields the whole of a name such as $[a-b]. A name may come more than once.
func Names(text string) iter.Seq[string] {
	return func(yield func(string) bool) { eachName(text, yield) }
}

func eachName(text string, yield func(string) bool) {
	for at := 0; at < len(text); at++ {
		if isLetter(text[at]) {
			name := identifier(text[at:])
			if !yield(name) {
				return
			}
			at += len(name) - 1
		} else if text[at] == '$' {
			if name := pastedName(text[at:]); name != identifier(name) && !yield(name) {
				return
			}
		}
	}
}

// pastedName is the name in the $[name] that starts text, or "".
func pastedName(text string) string {
	if rest, ok := strings.CutPrefix(text, "$["); ok {
		if end := strings.IndexAny(rest, "]$ \n"); end >= 0 && rest[end] == ']' {
			return rest[:end]
		}
	}
	return ""
}

// identifier is the one that starts text, or "".
func identifier(text string) string {
	end := 0
	for end < len(text) && (isLetter(text[end]) || end > 0 && isDigit(text[end])) {
		end++
	}
	return text[:end]
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' }

func isDigit(c byte) bool { return c-'0' < 10 }

// isNumber is also true for dots alone, and for no text.
func isNumber(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) && text[i] != '.' {
			return false
		}
	}
	return true
}

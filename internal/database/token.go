package database

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	wordToken tokenKind = iota
	// nameToken is an identifier in quotes.
	nameToken
	stringToken
	variableToken
	// signToken is one character of any other kind.
	signToken
	// unclosedToken is a quote or comment that runs to the end of the text.
	unclosedToken
	// gapToken is space or a comment.
	gapToken
)

// token is a piece of SQL. flow reads no grammar: it only tells code from strings and comments.
type token struct {
	kind  tokenKind
	start int
	text  string
	// instead, if set, goes to the engine in its place.
	instead string
}

func (t token) end() int { return t.start + len(t.text) }

// is reports whether the token is this keyword or sign.
func (t token) is(text string) bool {
	return (t.kind == wordToken || t.kind == signToken) && strings.EqualFold(t.text, text)
}

// unquoted is an identifier or a string without its quotes, or "" if the token is neither.
func (t token) unquoted() string {
	switch t.kind {
	case wordToken:
		return t.text
	case nameToken, stringToken:
		quote := t.text[len(t.text)-1:]
		return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
	}
	return ""
}

// word is unquoted in lower case. It takes a string for a name, as pragma_table_info('t') does.
func (t token) word() string { return strings.ToLower(t.unquoted()) }

// name is word for an identifier alone.
func (t token) name() string {
	if t.kind == stringToken {
		return ""
	}
	return t.word()
}

// tokens leaves out the gaps.
func (s Syntax) tokens(text string) []token {
	var tokens []token
	for at := 0; at < len(text); {
		kind, size := s.next(text[at:])
		if size < 0 {
			kind, size = unclosedToken, len(text)-at
		}
		// A colon that touches what comes before it is the engine's: a[1:n], {'k':v}.
		if last := len(tokens) - 1; kind == variableToken && last >= 0 && tokens[last].end() == at && tokens[last].endsValue() {
			kind, size = signToken, 1
		}
		if kind != gapToken {
			tokens = append(tokens, token{kind: kind, start: at, text: text[at : at+size]})
		}
		at += size
	}
	return tokens
}

func (t token) endsValue() bool {
	return t.kind != signToken || t.text == ":" || t.text == ")" || t.text == "]"
}

// next measures the token that text starts with. Its size is -1 if it is not closed.
func (s Syntax) next(text string) (tokenKind, int) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case first <= ' ':
		return gapToken, 1
	case first == '#' && s.HashComments,
		strings.HasPrefix(text, "--") && (!s.HashComments || len(text) == 2 || text[2] <= ' '):
		line, _, _ := strings.Cut(text, "\n")
		return gapToken, len(line)
	case strings.HasPrefix(text, "/*"):
		return gapToken, commentSize(text, s.NestedComments)
	case first == '\'':
		return stringToken, quotedSize(text, 1, '\'', s.BackslashEscapes)
	case s.EscapeStrings && (strings.HasPrefix(text, "E'") || strings.HasPrefix(text, "e'")):
		return stringToken, quotedSize(text, 2, '\'', true)
	case first == '"':
		return nameToken, quotedSize(text, 1, '"', s.BackslashEscapes)
	case first == '`' && s.Backticks:
		return nameToken, quotedSize(text, 1, '`', false)
	case first == '[' && s.Brackets:
		return nameToken, sizeThrough(text, 1, "]")
	case first == '$' && s.DollarQuotes:
		if tag := 1 + identifierSize(text[1:]); strings.HasPrefix(text[tag:], "$") {
			return stringToken, sizeThrough(text, tag+1, text[:tag+1])
		}
	case first == ':':
		if size := identifierSize(text[1:]); size > 0 {
			return variableToken, 1 + size
		}
	case isWordRune(first):
		return wordToken, len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return isWordRune(r) || r == '$' }))
	}
	return signToken, size
}

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func identifierSize(text string) int {
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsDigit(first) {
		return 0
	}
	return len(text) - len(strings.TrimLeftFunc(text, isWordRune))
}

func sizeThrough(text string, from int, closing string) int {
	if at := strings.Index(text[from:], closing); at >= 0 {
		return from + at + len(closing)
	}
	return -1
}

func quotedSize(text string, from int, quote byte, backslashes bool) int {
	for i := from; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashes, text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return -1
}

func commentSize(text string, nested bool) int {
	depth := 1
	for i := 2; i+1 < len(text); i++ {
		switch pair := text[i : i+2]; {
		case pair == "/*" && nested:
			depth++
			i++
		case pair == "*/":
			if depth--; depth == 0 {
				return i + 2
			}
			i++
		}
	}
	return -1
}

// at gives a token that is nothing for a place outside the list.
func at(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{kind: gapToken}
	}
	return tokens[i]
}

// isAny reports whether the token is one of these keywords or signs, which have spaces between them.
func (t token) isAny(words string) bool {
	for word := range strings.SplitSeq(words, " ") {
		if t.is(word) {
			return true
		}
	}
	return false
}

// argumentsOf gives those of the call whose name is tokens[i]. A call with none has one that is empty.
func argumentsOf(tokens []token, i int) [][]token {
	inside := tokens[i+2:]
	return splitAtCommas(inside[:groupSize(inside)])
}

// splitAtCommas passes over commas inside brackets.
func splitAtCommas(tokens []token) [][]token {
	var parts [][]token
	start, depth := 0, 0
	for i, t := range tokens {
		switch {
		case t.isAny("( [ {"):
			depth++
		case t.isAny(") ] }"):
			depth--
		case t.is(",") && depth == 0:
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	return append(parts, tokens[start:])
}

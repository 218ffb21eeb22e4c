package mention

import "strings"

// A word is its text with the quotes taken out and the variables put in. These bytes stand for what was
// special in it. A list is {a,b}, and also the values that a variable may have.
const (
	star      = "\x02"
	question  = "\x03"
	bracket   = "\x04"
	blank     = "\x05"
	openList  = "\x06"
	nextItem  = "\x07"
	closeList = "\x08"

	// markedSigns holds what each of them was, from star on.
	markedSigns = "*?[ {,}"
)

// joiner adds up strings, and copies nothing while there is only one.
type joiner struct {
	first string
	all   []byte
}

func (j *joiner) add(text string) {
	switch {
	case text == "":
	case j.first == "":
		j.first = text
	case j.all == nil:
		j.all = append(append(make([]byte, 0, 2*(len(j.first)+len(text))), j.first...), text...)
	default:
		j.all = append(j.all, text...)
	}
}

func (j *joiner) text() string {
	if j.all == nil {
		return j.first
	}
	return string(j.all)
}

func endsWord(c byte) bool {
	switch c {
	case ' ', '\t', '\r', '\n', ';', '&', '|', '(', ')', '<', '>':
		return true
	}
	return false
}

func isOrdinary(c byte) bool {
	switch c {
	case '\'', '"', '\\', '$', '`', '*', '?', '[', '{', ',', '}':
		return false
	}
	return !endsWord(c)
}

// atProcess reports whether <(…) or >(…) starts here.
func (s *shell) atProcess() bool { return (s.peek(0) == '<' || s.peek(0) == '>') && s.peek(1) == '(' }

// word reads one word, and the commands within it.
func (s *shell) word() string {
	var word joiner
	if s.peek(0) == '~' && s.peek(1) == '/' {
		s.at++
		word.add(s.afford(s.variable("HOME")))
	}
	for lists := 0; s.at < len(s.text); {
		start := s.at
		for s.at < len(s.text) && isOrdinary(s.text[s.at]) {
			s.at++
		}
		word.add(s.text[start:s.at])
		switch c := s.peek(0); {
		case s.at == len(s.text):
		case s.atProcess():
			s.at += 2
			s.subshell()
			word.add(unknown)
		case endsWord(c):
			return word.text()
		case c == '$' && s.peek(1) == '\'':
			word.add(s.escapedString())
		case c == '$' || c == '`':
			word.add(unquote(s.expansion()))
		default:
			s.at++
			word.add(s.special(c, &lists))
		}
	}
	return word.text()
}

// special reads what the sign c begins. lists counts the word's open braces.
func (s *shell) special(c byte, lists *int) string {
	switch {
	case c == '\'':
		text, _, _ := strings.Cut(s.text[s.at:], "'")
		s.skip(len(text) + 1)
		return s.pasted(text)
	case c == '"':
		return s.quoted(true)
	case c == '\\':
		if s.skip(1); s.text[s.at-1] == '\n' {
			return ""
		}
	case c == '*':
		return star
	case c == '?':
		return question
	case c == '[':
		return bracket
	case c == '{':
		*lists++
		return openList
	case c == ',' && *lists > 0:
		return nextItem
	case c == '}' && *lists > 0:
		*lists--
		return closeList
	}
	return s.text[s.at-1 : s.at]
}

// quoted reads past the closing double quote, or with closes false to the end of the text.
func (s *shell) quoted(closes bool) string {
	var text joiner
	for {
		length := strings.IndexAny(s.text[s.at:], "\"\\$`")
		if length < 0 {
			length = len(s.text) - s.at
		}
		text.add(s.text[s.at : s.at+length])
		s.at += length
		switch c, next := s.peek(0), s.peek(1); {
		case s.at == len(s.text) || c == '"' && closes:
			s.skip(1)
			return text.text()
		case c == '$' || c == '`':
			text.add(s.expansion())
		case c == '\\' && next == '\n':
			s.at += 2
		case c == '\\' && (next == '$' || next == '`' || next == '\\' || next == '"' && closes):
			text.add(s.text[s.at+1 : s.at+2])
			s.at += 2
		default:
			text.add(s.text[s.at : s.at+1])
			s.at++
		}
	}
}

// escapedString reads $'…'.
func (s *shell) escapedString() string {
	text, length := quotedText(s.text[s.at+1:], "'", true)
	s.skip(1 + length)
	return unescape(text)
}

// expandText gives text as it would be between double quotes.
func (s *shell) expandText(text string) string {
	if s.depth >= deepest || !s.spend(len(text)) {
		return unknown
	}
	inner := shell{finder: s.finder, text: text, isBody: s.isBody}
	s.depth++
	text = inner.quoted(false)
	s.depth--
	return text
}

func (s *shell) pasted(text string) string {
	if s.isBody {
		return s.paste(text)
	}
	return text
}

// unquote marks what the shell acts on in a value that stands outside quotes.
func unquote(value string) string {
	if !strings.ContainsAny(value, "*?[ \t\n") {
		return value
	}
	marked := []byte(value)
	for i, c := range marked {
		if c == '\t' || c == '\n' {
			c = ' '
		}
		if at := strings.IndexByte("*?[ ", c); at >= 0 {
			marked[i] = star[0] + byte(at)
		}
	}
	return string(marked)
}

// quote undoes unquote, and keeps the lists.
func quote(word string) string { return unmark(word, blank[0]) }

// plain gives the word as text.
func plain(word string) string { return unmark(word, closeList[0]) }

func unmark(word string, last byte) string {
	var text []byte
	for i := range len(word) {
		if c := word[i]; star[0] <= c && c <= last {
			if text == nil {
				text = []byte(word)
			}
			text[i] = markedSigns[c-star[0]]
		}
	}
	if text == nil {
		return word
	}
	return string(text)
}

package secret

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// nextStart is the first place, from a place on, at which value may start, or the end of text.
// It goes by up to reach letters and digits at the start of value, since those are never escaped.
func nextStart(text string, from int, value string, reach int) int {
	plain := 0
	for plain < reach && isPlain(value[plain]) {
		plain++
	}
	if plain == 0 {
		for from < len(text) && text[from] != value[0] && !startsEscape(text[from]) {
			from++
		}
		return from
	}
	if at := strings.Index(text[from:], value[:plain]); at >= 0 {
		return from + at
	}
	return len(text)
}

// matcher compares a text with a value, of which each character may be escaped in its own way.
// That serves every escaper at once, whichever characters it leaves alone.
type matcher struct {
	mask *Mask
	text string
	// end is where the value ends, or an excerpt cuts it short. It is 0 if it is not there.
	end int
	// unfinished says that the text ended while more of it could have matched.
	unfinished bool
}

func (m *Mask) match(text string, start int, value string) matcher {
	return m.matchPart(text, start, value, 0)
}

// matchPart does not count a match of fewer than least bytes of value.
func (m *Mask) matchPart(text string, start int, value string, least int) matcher {
	state := matcher{mask: m, text: text}
	// A character may end at several places: a backslash, say, alone or doubled.
	var buffers [2][8]int
	places, next := append(buffers[0][:0], start), buffers[1][:0]
	for done := 0; len(places) > 0; places, next = next, places[:0] {
		for _, at := range places {
			if done >= max(least, shortest) && (done == len(value) || isCutAt(text[at:], done)) {
				state.end = max(state.end, at)
			}
		}
		if done == len(value) {
			break
		}
		_, size := utf8.DecodeRuneInString(value[done:])
		for _, at := range places {
			next = state.appendEnds(next, at, value[done:done+size], escapeLevels)
		}
		done += size
	}
	return state
}

// appendEnds appends each place at which a character that starts at a place may end, under so many levels of escaping.
func (m *matcher) appendEnds(ends []int, at int, character string, levels int) []int {
	rest := m.text[at:]
	if strings.HasPrefix(rest, character) {
		if !slices.Contains(ends, at+len(character)) {
			ends = append(ends, at+len(character))
		}
	} else if strings.HasPrefix(character, rest) {
		m.unfinished = true
		return ends
	}
	isDoubled := rest[0] == character[0] && (character == "'" || character == `"`)
	if levels == 0 || isPlain(character[0]) || !startsEscape(rest[0]) && !isDoubled {
		return ends
	}
	for _, escape := range m.mask.escapes()[character] {
		ends = m.appendEscapeEnds(ends, at, escape, levels-1)
	}
	return ends
}

func (m *matcher) appendEscapeEnds(ends []int, at int, escape string, levels int) []int {
	_, size := utf8.DecodeRuneInString(escape)
	if size == len(escape) {
		return m.appendEnds(ends, at, escape, levels)
	}
	for _, next := range m.appendEnds(nil, at, escape[:size], levels) {
		ends = m.appendEscapeEnds(ends, next, escape[size:], levels)
	}
	return ends
}

// How much of a value must show beside a sign of a cut. The more often ordinary text holds the sign, the more.
const (
	besideEllipsis = shortest
	besideDots     = 8
	beforeCloser   = 24
)

// isCutAt reports whether rest shows that an excerpt ended, after so many bytes of a value.
func isCutAt(rest string, shown int) bool {
	return strings.HasPrefix(rest, "…") || shown >= besideDots && strings.HasPrefix(rest, "...") ||
		shown >= beforeCloser && rest != "" && strings.IndexByte(`">)`, rest[0]) >= 0
}

// appendCutEnds finds the values whose start an excerpt has left out.
func (m *Mask) appendCutEnds(spans []span, text string) []span {
	for _, cut := range [...]struct {
		sign  string
		least int
	}{{"…", besideEllipsis}, {"...", besideDots}} {
		for at := 0; ; {
			skipped := strings.Index(text[at:], cut.sign)
			if at += skipped + len(cut.sign); skipped < 0 || at == len(text) {
				break
			}
			for _, value := range m.values {
				for from := 1; from+cut.least <= len(value); from++ {
					if value[from] != text[at] && (isPlain(value[from]) || !startsEscape(text[at])) {
						continue
					}
					if end := m.matchPart(text, at, value[from:], cut.least).end; end > 0 {
						spans = append(spans, span{at, end})
					}
				}
			}
		}
	}
	return spans
}

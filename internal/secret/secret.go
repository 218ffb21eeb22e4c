// Package secret keeps passwords, tokens and the values of .env out of anything that
// flow prints or stores. It imports nothing of flow.
package secret

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	hidden = "***"
	// shortest is the length below which a value ("1", "on") would blank out
	// ordinary text wherever it went, and hides nothing worth hiding.
	shortest = 4
)

var credentialsInURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^\s:/@]*:)[^\s/]+(@)|` +
		`(?i)([?&;](?:[\w-]*(?:password|passwd|secret|token|signature|credential|api_?key|access_?key)|pwd|key|sig)=)[^\s&;"'#]+`)
})

// Mask hides a set of values, also where they are escaped or cut short, and the credentials in any URL.
// A nil Mask hides only the latter. It is safe for concurrent use.
type Mask struct {
	values []string
	// escapes is built when a text first seems to hold one.
	escapes func() map[string][]string
}

// New returns a Mask for values, or nil if there is nothing to hide.
// Each line of a value is hidden on its own, since output is masked by the line.
func New(values []string) *Mask {
	var parts []string
	for _, value := range values {
		for part := range strings.SplitSeq(value, "\n") {
			if part = strings.TrimSpace(part); len(part) >= shortest {
				parts = append(parts, part)
			}
		}
	}
	if len(parts) == 0 {
		return nil
	}
	slices.Sort(parts)
	parts = slices.Compact(parts)
	return &Mask{values: parts, escapes: sync.OnceValue(func() map[string][]string { return escapesFor(parts) })}
}

// Hide returns text with every secret replaced by "***".
func (m *Mask) Hide(text string) string {
	mayHoldCredentials := strings.Contains(text, "://") && strings.ContainsAny(text, "@=")
	if text = m.HideValues(text); mayHoldCredentials {
		text = credentialsInURL().ReplaceAllString(text, "${1}${3}"+hidden+"${2}")
	}
	return text
}

// HideValues leaves URLs alone. It is for what a step prints, which may be data.
func (m *Mask) HideValues(text string) string {
	if m == nil {
		return text
	}
	spans := m.find(text)
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, s := range spans {
		masked.WriteString(text[done:s.start])
		masked.WriteString(hidden)
		done = s.end
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// Pending is the length of the longest end of text that may be the start of a value. Output that comes
// in pieces holds that much back. It never cuts through a whole value, so the rest can be masked alone.
func (m *Mask) Pending(text []byte) int {
	if m == nil {
		return 0
	}
	line := string(text[bytes.LastIndexByte(text, '\n')+1:])
	cut := len(line)
	for _, value := range m.values {
		for at := nextStart(line, max(0, len(line)-len(value)*longestEscape), value, 1); at < cut; at = nextStart(line, at+1, value, 1) {
			if m.match(line, at, value).unfinished {
				cut = at
			}
		}
	}
	if cut < len(line) {
		for _, s := range m.find(line) {
			if s.start < cut && cut < s.end {
				cut = s.start
			}
		}
	}
	return len(line) - cut
}

// span is a part of a text.
type span struct{ start, end int }

// find gives the secrets in text, in order. Those that overlap are one.
func (m *Mask) find(text string) []span {
	var spans []span
	for _, value := range m.values {
		for at := nextStart(text, 0, value, shortest); at < len(text); at = nextStart(text, at+1, value, shortest) {
			if end := m.match(text, at, value).end; end > 0 {
				spans = append(spans, span{at, end})
			}
		}
	}
	spans = m.appendCutEnds(spans, text)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	joined := spans[:0]
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.start < joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

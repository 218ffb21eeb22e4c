package shell

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/flow/internal/diag"
)

func parse(text string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(text), "")
}

// unreadPart is a piece of a body that the parser refuses. It runs as written, since bash has the last word on its own language.
type unreadPart struct {
	text string
	line uint
}

// parseBody masks what the parser refuses and bash may take, such as m[s.1]=x, and parses the rest.
func parseBody(text string) (*body, error) {
	masked := text
	var unread []unreadPart
	for {
		file, err := parse(masked)
		if err == nil {
			b := newBody(text, file)
			b.masked, b.unread = masked, unread
			return b, nil
		}
		if fault, ok := errors.AsType[syntax.ParseError](err); ok && strings.HasPrefix(fault.Text, "unclosed here-document") {
			// bash would take the rest of the body for text, and succeed.
			return nil, diag.New("indent its last line exactly like the body's first", "line %d of the body: %s", fault.Pos.Line(), fault.Text)
		}
		at := faultOffset(err)
		spans := suspects(masked, at)
		found := slices.IndexFunc(spans, func(s span) bool {
			_, err := parse(mask(masked, s))
			return err == nil || faultOffset(err) > max(at, s.to)
		})
		if found < 0 {
			return unreadable(text), nil
		}
		s := spans[found]
		// Nothing in a subscript is split.
		if part := text[s.from:s.to]; s.from == 0 || text[s.from-1] != '[' || hasSubstitution(part) {
			if strings.HasSuffix(text[:s.from], "${") {
				part = text[s.from-len("${") : s.to]
			}
			unread = append(unread, unreadPart{part, uint(1 + strings.Count(text[:s.from], "\n"))})
		}
		masked = mask(masked, s)
	}
}

func unreadable(text string) *body {
	b := newBody(text, &syntax.File{})
	b.unread = []unreadPart{{text, 1}}
	return b
}

func faultOffset(err error) int {
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		return int(fault.Pos.Offset())
	} else if fault, ok := errors.AsType[syntax.LangError](err); ok {
		return int(fault.Pos.Offset())
	}
	return 0
}

// mask keeps the length, so that all else keeps its place.
func mask(text string, s span) string {
	return text[:s.from] + strings.Repeat("x", s.to-s.from) + text[s.to:]
}

// suspects lists what may be masked on the line of a fault: the insides of its brackets, the shortest first, and then all of it.
func suspects(text string, at int) (spans []span) {
	at = min(at, len(text))
	start := strings.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := strings.Cut(text[start:], "\n")
	var open [3][]int
	for i := range len(line) {
		if kind := strings.IndexByte("([{", line[i]); kind >= 0 {
			open[kind] = append(open[kind], i)
		} else if kind := strings.IndexByte(")]}", line[i]); kind >= 0 && len(open[kind]) > 0 {
			last := len(open[kind]) - 1
			spans, open[kind] = append(spans, span{start + open[kind][last] + 1, start + i}), open[kind][:last]
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.to-a.from, b.to-b.from) })
	if line = strings.TrimRight(line, " \t"); line != "" && !strings.ContainsAny(line[len(line)-1:], `\&|`) {
		spans = append(spans, span{start, start + len(line)})
	}
	// To mask the start of a string, a subshell or a here-document would change what the following lines are.
	return slices.DeleteFunc(spans, func(s span) bool {
		part := text[s.from:s.to]
		return s.to < at || strings.Count(part, `"`)%2+strings.Count(part, "'")%2+strings.Count(part, "`")%2 > 0 ||
			strings.Count(part, "(") != strings.Count(part, ")") || strings.Contains(strings.ReplaceAll(part, "<<<", ""), "<<")
	})
}

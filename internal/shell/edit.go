package shell

import (
	"cmp"
	"slices"
	"strings"
)

// span is a piece of the body, in bytes.
type span struct{ from, to int }

// layer says which of two edits of the same span is the outer: the lower.
type layer int

const (
	functionLayer layer = iota
	substitutionLayer
	statementLayer
	stageLayer
	wordLayer
)

// edit puts text on both sides of a span. The spans of two edits are apart, or one lies inside the other.
type edit struct {
	span
	layer         layer
	before, after string
}

type edits []edit

func (e *edits) wrap(s span, l layer, before, after string) {
	*e = append(*e, edit{s, l, before, after})
}

func (e edits) apply(text string) string {
	slices.SortStableFunc(e, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.to, a.to), cmp.Compare(a.layer, b.layer))
	})
	var out strings.Builder
	done := 0
	insert := func(at int, insertion string) {
		at = max(done, min(at, len(text)))
		out.WriteString(text[done:at] + insertion)
		done = at
	}
	var open []edit
	closeUpTo := func(at int) {
		for ; len(open) > 0 && open[len(open)-1].to <= at; open = open[:len(open)-1] {
			insert(open[len(open)-1].to, open[len(open)-1].after)
		}
	}
	for _, next := range e {
		closeUpTo(next.from)
		insert(next.from, next.before)
		open = append(open, next)
	}
	closeUpTo(len(text))
	return out.String() + text[done:]
}

package nested

import (
	"slices"
	"strings"
)

// rank says how much a list looks like records.
type rank uint8

const (
	ofNothing rank = iota // an empty list
	ofScalars
	ofLists
	ofObjects
)

// candidate is a list that may hold the records. It lies in no other list.
type candidate struct {
	keys []string
	rank rank
}

// mostNoted bounds what a survey remembers of a document with endless different keys.
const mostNoted = 1000

// survey watches a stream go by, and notes where its lists are.
type survey struct {
	stream     Stream
	markup     bool
	documents  int
	candidates []candidate
	open       []frame
	// muted counts the open values inside a list, which are of no interest.
	muted int
	// root is the first document, once it has ended.
	root frame
}

type frame struct {
	key   string
	shape Shape
	// rank is that of a list's items so far.
	rank rank
	// members counts all that the value holds, and objects those that are objects or elements.
	members, objects int
	// seen ranks an element's children by name.
	seen map[string]sighting
	// sole leads down through the wrappers of a lone element.
	sole []string
}

type sighting struct{ rank, listed rank }

func (s *survey) Next() (*Token, error) {
	token, err := s.stream.Next()
	switch {
	case err != nil:
		return nil, err
	case s.muted == 0:
		s.see(token)
	case token.Shape == End:
		s.muted--
	case token.Shape != Scalar:
		s.muted++
	}
	return token, nil
}

func (s *survey) see(token *Token) {
	if token.Shape == End {
		s.leave()
		return
	}
	mute := false
	if len(s.open) == 0 {
		s.documents++
		mute = s.documents > 1
	} else {
		mute = s.meet(&s.open[len(s.open)-1], token)
	}
	switch {
	case token.Shape == Scalar:
	case mute:
		s.muted = 1
	default:
		s.open = append(s.open, frame{key: string(token.Key), shape: token.Shape})
	}
}

// meet counts a member of parent, and reports whether it is an item of a known list.
func (s *survey) meet(parent *frame, token *Token) bool {
	if !s.markup || string(token.Key) != TextKey {
		parent.members++
	}
	if token.Shape == Object {
		parent.objects++
	}
	if parent.shape != List {
		return s.markup && parent.seen[string(token.Key)].listed == ofObjects
	}
	if r := [...]rank{Scalar: ofScalars, List: ofLists, Object: ofObjects}[token.Shape]; r > parent.rank {
		parent.rank = r
		s.note(s.keys(), r)
	}
	return true
}

func (s *survey) leave() {
	last := len(s.open) - 1
	if s.open[last].shape == List && s.open[last].rank == ofNothing {
		s.note(s.keys(), ofNothing)
	}
	if last == 0 {
		s.root = s.open[0]
	} else if s.markup {
		s.leaveElement(&s.open[last-1], &s.open[last])
	}
	s.open = s.open[:last]
}

// leaveElement notes a list when an element repeats, or stands in a parent that is named as its plural.
func (s *survey) leaveElement(parent, child *frame) {
	seen, again := parent.seen[child.key]
	seen.rank = max(seen.rank, ofScalars)
	if child.members > 0 {
		seen.rank = ofObjects
	}
	if (again || isPlural(parent.key, child.key)) && seen.rank > seen.listed {
		seen.listed = seen.rank
		s.note(s.keys(), seen.rank)
	}
	if parent.seen == nil {
		parent.seen = map[string]sighting{}
	}
	if again || len(parent.seen) < mostNoted {
		parent.seen[child.key] = seen
	}
	parent.sole = nil
	if parent.objects == 1 && (child.objects > 0 || child.members > 0 && len(s.open) == 2) {
		parent.sole = append([]string{child.key}, child.sole...)
	}
}

func isPlural(parent, child string) bool {
	parent, child = strings.ToLower(parent), strings.ToLower(child)
	if ending, ok := strings.CutPrefix(parent, child); ok {
		return slices.Contains([]string{"s", "es", "list", "_list", "set"}, ending)
	}
	return parent == "arrayof"+child || strings.HasSuffix(child, "y") && parent == child[:len(child)-1]+"ies"
}

// keys is the path from the root to the innermost open value.
func (s *survey) keys() []string {
	keys := make([]string, 0, len(s.open))
	for _, f := range s.open[1:] {
		keys = append(keys, f.key)
	}
	return keys
}

// note adds a list, in place of those that lie in it.
func (s *survey) note(keys []string, r rank) {
	if len(s.candidates) >= mostNoted && r < ofObjects {
		return
	}
	s.candidates = slices.DeleteFunc(s.candidates, func(c candidate) bool {
		inside := len(c.keys) >= len(keys) && slices.Equal(c.keys[:len(keys)], keys)
		if inside && len(c.keys) == len(keys) {
			r = max(r, c.rank)
		}
		return inside
	})
	if len(s.candidates) < 2*mostNoted {
		s.candidates = append(s.candidates, candidate{keys, r})
	}
}

// likeliest returns the lists that look most like records, from what has gone by so far.
func (s *survey) likeliest() (paths [][]string) {
	root := &s.root
	if len(s.open) > 0 {
		root = &s.open[0]
	}
	best := ofNothing
	for _, c := range s.candidates {
		// Scalars and empty lists are the records only where the document holds nothing else.
		alone := len(c.keys) == 0 || len(c.keys) == 1 && (root.members == 1 || len(root.seen) == 1)
		if c.rank < best || c.rank <= ofScalars && !alone {
			continue
		}
		if c.rank > best {
			best, paths = c.rank, nil
		}
		paths = append(paths, c.keys)
	}
	return paths
}

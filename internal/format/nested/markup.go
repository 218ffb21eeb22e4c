package nested

import (
	"bytes"
	"slices"
)

// In markup, every element is an Object. It holds its attributes, its text and
// its child elements, whose keys may repeat.
const (
	AttributeMark = '@'
	TextKey       = "#text"
)

// fold appends src's element i to t in the shape that JSON would give it: an
// element with nothing but text is a scalar, and children of one name are a list.
func (t *Tree) fold(src *Tree, i int, key []byte) {
	token := Token{Key: key, Line: src.nodes[i].line}
	switch size := int(src.nodes[i].after) - i; {
	case size <= 2:
		token.Value = src.value(i)
	case size == 3 && string(src.key(i+1)) == TextKey:
		token.Value = src.value(i + 1)
	default:
		token.Shape = Object
	}
	t.add(&token)
	if token.Shape == Scalar {
		return
	}
	for _, group := range src.groups(i) {
		if len(group) == 1 {
			t.fold(src, group[0], src.key(group[0]))
			continue
		}
		t.add(&Token{Shape: List, Key: src.key(group[0])})
		for _, child := range group {
			t.fold(src, child, nil)
		}
		t.add(&Token{Shape: End})
	}
	t.add(&Token{Shape: End})
}

// groups gathers the children of i by key, in the order in which each key first comes.
func (t *Tree) groups(i int) [][]int {
	children := slices.AppendSeq(make([]int, 0, 16), t.children(i))
	slices.SortStableFunc(children, func(a, b int) int { return bytes.Compare(t.key(a), t.key(b)) })
	groups := make([][]int, 0, len(children))
	for len(children) > 0 {
		n := 1
		for n < len(children) && bytes.Equal(t.key(children[0]), t.key(children[n])) {
			n++
		}
		groups, children = append(groups, children[:n]), children[n:]
	}
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups
}

// annotated reports whether the folded element i has attributes, perhaps text, and no child element.
func (t *Tree) annotated(i int) bool {
	if t.shape(i) != Object {
		return false
	}
	for child := range t.children(i) {
		if key := t.key(child); key[0] != AttributeMark && string(key) != TextKey {
			return false
		}
	}
	return true
}

// text finds the text of an annotated element.
func (t *Tree) text(i int) (child int, ok bool) {
	for child := range t.children(i) {
		if string(t.key(child)) == TextKey {
			return child, true
		}
	}
	return 0, false
}

// localName is a name without its attribute mark or its namespace's prefix.
func localName(name []byte) []byte {
	return name[bytes.LastIndexAny(name, "@:")+1:]
}

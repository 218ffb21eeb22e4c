package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/flow/internal/database"
	"example.com/flow/internal/diag"
	"example.com/flow/internal/format"
)

// matching pairs an append's inputs with those that its table has. An input is known by what it holds, and only then by its name.
type matching struct {
	database.Appending
	// sources go with the arrivals.
	sources []format.Source
	names   sourceNames
	last    int64
	// matched goes with Known. byName finds the open ones there, by the names that they had.
	matched []bool
	byName  map[string]int
	// holders are the offers that the table has or gets the rows of, by their content.
	holders map[string]*offer

	unchanged       int64
	moved, warnings []string
}

func (r *run) newMatching(existing database.ExistingTable) *matching {
	m := &matching{
		Appending: database.Appending{Known: slices.Clone(existing.Inputs), Recipe: r.stepRecipe(), Changed: r.changed},
		names:     sourceNames{}, last: existing.LastNumber, matched: make([]bool, len(existing.Inputs)), byName: map[string]int{}, holders: map[string]*offer{},
	}
	for i, input := range m.Known {
		if !input.Closed {
			m.byName[input.Name] = i
		}
	}
	return m
}

// matcher is a matching that is under way.
type matcher struct {
	*run
	*matching
	how recipe
	// arriving are in any order.
	arriving map[*offer]database.Arrival
}

func (r *run) matchFiles(ctx context.Context, existing database.ExistingTable) (*matching, error) {
	how, err := r.appendRecipe(ctx)
	if err != nil {
		return nil, err
	}
	m := matcher{r, r.newMatching(existing), how, map[*offer]database.Arrival{}}
	offers := make([]*offer, len(how.each))
	for i, input := range how.each {
		if offers[i], err = r.offerOf(ctx, how, input); err != nil {
			return nil, err
		}
	}
	left := slices.Clone(offers)
	for _, pass := range []func(context.Context, []*offer) ([]*offer, error){m.matchSame, m.matchMoved, m.matchPacked, m.matchRotated, m.matchChanged} {
		if left, err = pass(ctx, left); err != nil {
			return nil, err
		}
	}
	held := map[string]bool{}
	for _, o := range offers {
		held[o.Name] = true
		if err := m.admit(ctx, o); err != nil {
			return nil, err
		}
	}
	for i, input := range m.Known {
		m.Known[i].Closed = input.Closed || !m.matched[i] && held[input.Name]
	}
	m.sortUnmatched(r.identities(how.shared))
	return m.matching, nil
}

// ownEntry finds the known input that had the offer's name, unless that is spoken for.
func (m matcher) ownEntry(o *offer) (int, bool) {
	i, known := m.byName[o.Name]
	return i, known && !m.matched[i]
}

// pair notes that the offer holds what a known input did. Its rows stay, unless it is now read in another way.
func (m matcher) pair(o *offer, i int) {
	known := &m.Known[i]
	if m.matched[i], m.holders[o.Content] = true, o; known.Recipe != "" && known.Recipe != o.Recipe {
		m.arriving[o] = database.Arrival{Succeeds: known.Number, Remade: true}
		return
	}
	o.Number, o.OnBranch, o.Replaces = known.Number, known.OnBranch, known.Replaces
	if known.Name != o.Name {
		m.moved = append(m.moved, o.Name+" (as "+known.Name+")")
	} else if known.Closed {
		m.warnings = append(m.warnings, o.Name+" holds just what it held in an earlier run, so its rows are not added again")
	}
	*known = o.AppendedInput
	m.unchanged++
}

// matchSame finds the inputs that have neither moved nor changed. It reads the content of all the others.
func (m matcher) matchSame(ctx context.Context, offers []*offer) (left []*offer, err error) {
	for _, o := range offers {
		i, known := m.ownEntry(o)
		sameBytes := known && m.Known[i].Hash == o.Hash
		if sameBytes && (m.Known[i].Content != "" || isRemote(o.input)) {
			o.Content, o.Size, o.Parts = m.Known[i].Content, m.Known[i].Size, m.Known[i].Parts
		} else if err := m.readContent(ctx, o); err != nil {
			return nil, err
		}
		if sameBytes || known && m.Known[i].Content == o.Content {
			m.pair(o, i)
		} else {
			left = append(left, o)
		}
	}
	return left, nil
}

// matchMoved finds the inputs that were renamed, moved, compressed or spelled another way.
func (m matcher) matchMoved(_ context.Context, offers []*offer) ([]*offer, error) {
	// An input that was taken with no Content is found by its Hash.
	free := map[string][]int{}
	for i, input := range m.Known {
		if mark := cmp.Or(input.Content, input.Hash); !m.matched[i] {
			free[mark] = append(free[mark], i)
		}
	}
	return slices.DeleteFunc(offers, func(o *offer) bool {
		marks := []string{o.Content, m.how.hashOf(o.Content)}
		if !isRemote(o.input) {
			marks = append(marks, o.Hash)
		}
		for _, mark := range marks {
			if places := free[mark]; len(places) > 0 {
				m.pair(o, places[0])
				free[mark] = places[1:]
				return true
			}
		}
		return false
	}), nil
}

// matchPacked finds inputs that were put into one archive, or taken out of one. Their rows stay under their old names.
func (m matcher) matchPacked(_ context.Context, offers []*offer) (left []*offer, err error) {
	whole, packed := map[string]string{}, map[string]string{}
	for i, input := range m.Known {
		if !m.matched[i] {
			whole[input.Content] = input.Name
		}
		for _, part := range input.Parts {
			packed[part] = input.Name
		}
	}
	for _, o := range offers {
		// Archives may well share a README, so that alone says nothing.
		var sources []string
		holdsWhole := false
		for _, part := range o.Parts {
			if source := cmp.Or(whole[part], packed[part]); source != "" {
				sources, holdsWhole = append(sources, source), holdsWhole || whole[part] != ""
			}
		}
		_, hasOwn := m.ownEntry(o)
		switch {
		case hasOwn, o.Parts == nil && packed[o.Content] == "", len(sources) < len(o.Parts) && !holdsWhole:
			left = append(left, o)
		case len(sources) < len(o.Parts):
			return nil, &diag.Error{File: o.Name, Cause: fmt.Sprintf("%s has the rows of some of its files already, from %s", written(m.Outputs[0]), diag.List(slices.Compact(sources))),
				Fix: "unpack it, so that only the new files are taken"}
		default:
			m.moved = append(m.moved, o.Name+" (from "+cmp.Or(packed[o.Content], diag.List(slices.Compact(sources)))+")")
			m.unchanged++
		}
	}
	return left, nil
}

// matchRotated finds a log that grew and was then renamed, to make way for a new one of its name.
func (m matcher) matchRotated(ctx context.Context, offers []*offer) (left []*offer, err error) {
	var earlier []database.AppendedInput
	for _, o := range offers {
		if i, known := m.ownEntry(o); known && m.Known[i].Size > 0 {
			earlier = append(earlier, m.Known[i])
		}
	}
	slices.SortFunc(earlier, func(a, b database.AppendedInput) int { return cmp.Compare(a.Size, b.Size) })
	// A log that has only grown keeps its rows, whatever starts like it.
	for _, o := range offers {
		if i, known := m.ownEntry(o); known && len(offers) > 1 {
			if found, err := m.grownFrom(ctx, o, m.Known[i:i+1]); err != nil {
				return nil, err
			} else if found == 0 {
				earlier = slices.DeleteFunc(earlier, func(input database.AppendedInput) bool { return input.Name == o.Name })
			}
		}
	}
	for _, o := range offers {
		found := -1
		if _, known := m.ownEntry(o); !known {
			if found, err = m.grownFrom(ctx, o, earlier); err != nil {
				return nil, err
			}
		}
		if found < 0 {
			left = append(left, o)
			continue
		}
		m.succeed(o, m.byName[earlier[found].Name])
		earlier = slices.Delete(earlier, found, found+1)
	}
	return left, nil
}

func (m matcher) succeed(o *offer, i int) {
	m.matched[i], m.holders[o.Content], m.arriving[o] = true, o, database.Arrival{Succeeds: m.Known[i].Number}
}

// matchChanged takes all that is left: as a new version of the input of its name, or else as a new input.
func (m matcher) matchChanged(_ context.Context, offers []*offer) ([]*offer, error) {
	for _, o := range offers {
		twin := m.holders[o.Content]
		switch i, known := m.ownEntry(o); {
		case known:
			m.succeed(o, i)
		case twin != nil && isSameFile(o.input, twin.input):
			m.moved = append(m.moved, o.Name+" (as "+twin.Name+")")
			m.unchanged++
		default:
			if m.holders[o.Content], m.arriving[o] = o, (database.Arrival{}); twin != nil {
				m.warnings = append(m.warnings, fmt.Sprintf("%s has the same content as %s, so %s now has those rows twice", o.Name, twin.Name, m.Outputs[0].Name))
			}
		}
	}
	return nil, nil
}

// isSameFile tells, of two inputs with one content, a link or a compressed copy beside the original from another day's file.
func isSameFile(a, b Ref) bool {
	if a.isTable() || b.isTable() {
		return a.Table == b.Table
	}
	first, firstErr := os.Stat(a.Path)
	second, secondErr := os.Stat(b.Path)
	if firstErr == nil && secondErr == nil && os.SameFile(first, second) {
		return true
	}
	x, y := shown(a), shown(b)
	return path.Dir(x) == path.Dir(y) && x != y && (format.IsCompressed(x) || format.IsCompressed(y)) &&
		(format.Stem(x) == format.Stem(y) || strings.HasPrefix(x, y+".") || strings.HasPrefix(y, x+"."))
}

// admit numbers the offer if it is arriving, and gives it its source.
func (m matcher) admit(ctx context.Context, o *offer) error {
	arrival, arrives := m.arriving[o]
	if !arrives {
		return nil
	}
	source := m.querySource(shown(o.input), append([]Ref{o.input}, m.how.shared...))
	if !m.queries() {
		sources, err := m.run.sources(ctx, []Ref{o.input})
		if err != nil {
			return err
		}
		source = sources[0]
	}
	m.names.distinguish(&source)
	m.last++
	arrival.AppendedInput = o.AppendedInput
	arrival.Number = m.last
	m.Arrivals, m.matching.sources = append(m.Arrivals, arrival), append(m.matching.sources, source)
	return nil
}

// sortUnmatched tells the known inputs that are gone from those that a query now reads whole, by these names.
func (m *matching) sortUnmatched(readWhole []string) {
	isReadWhole := map[string]bool{}
	for _, name := range readWhole {
		isReadWhole[name] = true
	}
	for i, input := range m.Known {
		switch {
		case m.matched[i]:
		case isReadWhole[input.Name] && !input.Closed:
			m.Obsolete = append(m.Obsolete, input.Number)
		default:
			m.Gone = append(m.Gone, input.Number)
		}
	}
}

package layout

import (
	"cmp"
	"context"
	"slices"
)

// laneBudget bounds the columns that all edges together are steered through.
// Past it the longest are drawn directly, and may pass behind boxes.
const laneBudget = 200_000

type side int

const (
	leftward side = iota
	rightward
)

// slot is a place in a column: a node, or a lane for edges that pass by.
type slot struct {
	rank, order int
	height, y   float64
	lane        bool
	// links are the slots joined to this one in the two neighbouring columns.
	links [2][]int
}

// grid has the nodes as its first slots, and for each edge the slots along its path.
type grid struct {
	slots []slot
	paths [][]int
}

// island is a connected part of the graph, as columns of slots from top to bottom.
type island [][]int

// newGrid leaves the grid unfinished if ctx ends.
func newGrid(ctx context.Context, sizes []Size, rank []int, edges []Edge) *grid {
	g := &grid{slots: make([]slot, len(sizes)), paths: make([][]int, len(edges))}
	for n, size := range sizes {
		g.slots[n] = slot{rank: rank[n], height: size.Height}
	}
	passes := func(e int) int { return rank[edges[e].To] - rank[edges[e].From] - 1 }
	longOut, longIn, shortestFirst := make([]int, len(sizes)), make([]int, len(sizes)), make([]int, len(edges))
	for e, edge := range edges {
		shortestFirst[e] = e
		if passes(e) > 0 {
			longOut[edge.From]++
			longIn[edge.To]++
		}
	}
	slices.SortStableFunc(shortestFirst, func(a, b int) int { return cmp.Compare(passes(a), passes(b)) })

	// Edges share lanes with others of the same start or the same end, never both, so a trunk cannot mislead.
	type trunk struct {
		node, rank int
		side       side
	}
	lanes, linked, budget := map[trunk]int{}, make(map[Edge]bool, len(edges)), laneBudget
	for _, e := range shortestFirst {
		if ctx.Err() != nil {
			break
		}
		from, to := edges[e].From, edges[e].To
		if budget -= passes(e); budget < 0 {
			g.paths[e] = []int{from, to}
			continue
		}
		key := trunk{node: from, side: rightward}
		if longIn[to] > longOut[from] {
			key = trunk{node: to, side: leftward}
		}
		path := []int{from}
		for key.rank = rank[from] + 1; key.rank < rank[to]; key.rank++ {
			if _, ok := lanes[key]; !ok {
				lanes[key] = len(g.slots)
				g.slots = append(g.slots, slot{rank: key.rank, lane: true})
			}
			path = append(path, lanes[key])
		}
		g.paths[e] = append(path, to)
		for i, right := range g.paths[e][1:] {
			if left := g.paths[e][i]; !linked[Edge{left, right}] {
				linked[Edge{left, right}] = true
				g.slots[left].links[rightward] = append(g.slots[left].links[rightward], right)
				g.slots[right].links[leftward] = append(g.slots[right].links[leftward], left)
			}
		}
	}
	return g
}

// islands orders each column as a depth-first walk meets its slots, which leaves a tree without crossings.
func (g *grid) islands() []island {
	var islands []island
	var members []int
	seen := make([]bool, len(g.slots))
	var visit func(s int)
	visit = func(s int) {
		if seen[s] {
			return
		}
		seen[s] = true
		members = append(members, s)
		for _, links := range g.slots[s].links {
			for _, other := range links {
				visit(other)
			}
		}
	}
	for start := range g.slots {
		members = members[:0]
		if visit(start); len(members) == 0 {
			continue
		}
		slices.SortStableFunc(members, func(a, b int) int { return cmp.Compare(g.slots[a].rank, g.slots[b].rank) })
		var columns island
		for i, s := range members {
			if i == 0 || g.slots[s].rank != g.slots[members[i-1]].rank {
				columns = append(columns, nil)
			}
			last := len(columns) - 1
			g.slots[s].order = len(columns[last])
			columns[last] = append(columns[last], s)
		}
		islands = append(islands, columns)
	}
	return islands
}

// sweep visits the columns so that those on the given side have been visited first.
func (columns island) sweep(settled side, visit func(column []int)) {
	for i := range columns {
		if settled == rightward {
			i = len(columns) - 1 - i
		}
		visit(columns[i])
	}
}

// effort is how many rounds of improvement an island gets: many if it is small, a few if it is large.
func (columns island) effort(most int) int {
	size := 0
	for _, column := range columns {
		size += len(column)
	}
	return min(most, size, max(4, most*500/size))
}

// Package layout places a directed graph in columns, from left to right, so that
// no boxes overlap and few edges cross. Its time is close to linear in the size
// of the graph, and the same graph always gets the same layout.
package layout

import (
	"context"
	"math"
	"slices"
)

const (
	margin    = 20
	columnGap = 56
	// widestGap bounds how far columns move apart to give steep edges room.
	widestGap = 150
	rowGap    = 16
	laneGap   = 9
	islandGap = 28
)

// Size is the room that a node needs.
type Size struct{ Width, Height float64 }

// Edge joins two different nodes, by index. Edges may form cycles.
type Edge struct{ From, To int }

// Point is measured from the top left corner.
type Point struct{ X, Y float64 }

// Box is where a node lies. It is as wide as the widest node of its column.
type Box struct{ X, Y, Width, Height float64 }

// Layout is a placed graph.
type Layout struct {
	Size
	Boxes []Box
	// Routes has the points that each edge passes, from its first node to its second. It is level at each of them.
	Routes [][]Point
}

// Place lays out a graph. Its only error is the cause of the end of ctx.
func Place(ctx context.Context, sizes []Size, edges []Edge) (Layout, error) {
	forward, rank := rankNodes(len(sizes), edges)
	g := newGrid(ctx, sizes, rank, forward)
	if ctx.Err() != nil {
		return Layout{}, context.Cause(ctx)
	}
	top := float64(margin)
	for _, island := range g.islands() {
		g.untangle(ctx, island)
		top = g.align(ctx, island, top) + islandGap
	}
	lefts, widths := g.columns(sizes)
	placed := Layout{Size: Size{2 * margin, 2 * margin}, Boxes: make([]Box, len(sizes)), Routes: make([][]Point, len(edges))}
	for n, size := range sizes {
		placed.Boxes[n] = Box{lefts[rank[n]], g.slots[n].y - size.Height/2, widths[rank[n]], size.Height}
	}
	for e, path := range g.paths {
		if ctx.Err() != nil {
			return Layout{}, context.Cause(ctx)
		}
		placed.Routes[e] = g.route(path, lefts, widths, forward[e] != edges[e])
	}
	if last := len(lefts) - 1; last >= 0 {
		placed.Size = Size{lefts[last] + widths[last] + margin, top - islandGap + margin}
	}
	return placed, nil
}

func (g *grid) columns(sizes []Size) (lefts, widths []float64) {
	count := 0
	for n := range sizes {
		count = max(count, g.slots[n].rank+1)
	}
	lefts, widths = make([]float64, count), make([]float64, count)
	drops := make([]float64, count)
	for s, slot := range g.slots {
		if s < len(sizes) {
			widths[slot.rank] = max(widths[slot.rank], math.Ceil(sizes[s].Width))
		}
		for _, next := range slot.links[rightward] {
			drops[slot.rank] = max(drops[slot.rank], math.Abs(g.slots[next].y-slot.y))
		}
	}
	x := float64(margin)
	for r := range lefts {
		lefts[r] = x
		x += widths[r] + math.Round(min(max(columnGap, drops[r]/4), widestGap))
	}
	return lefts, widths
}

func (g *grid) route(path []int, lefts, widths []float64, turned bool) []Point {
	points := make([]Point, 0, 2*len(path)-2)
	add := func(p Point) {
		if n := len(points); n >= 2 && points[n-1].Y == p.Y && points[n-2].Y == p.Y {
			points = points[:n-1]
		}
		points = append(points, p)
	}
	for i, s := range path {
		slot := &g.slots[s]
		if i > 0 {
			add(Point{lefts[slot.rank], slot.y})
		}
		if i < len(path)-1 {
			add(Point{lefts[slot.rank] + widths[slot.rank], slot.y})
		}
	}
	if turned {
		slices.Reverse(points)
	}
	return points
}

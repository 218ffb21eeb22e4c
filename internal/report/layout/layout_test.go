package layout

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/flow/internal/testenv"
)

func boxes(count int) []Size { return slices.Repeat([]Size{{100, 40}}, count) }

func TestAChainIsLevel(t *testing.T) {
	placed := place(t, boxes(4), []Edge{{0, 1}, {1, 2}, {2, 3}})
	for n, box := range placed.Boxes {
		if want := (Box{margin + float64(n)*(100+columnGap), margin, 100, 40}); box != want {
			t.Errorf("node %d lies at %v, want %v", n, box, want)
		}
	}
}

func TestADiamondIsSymmetric(t *testing.T) {
	b := place(t, boxes(4), []Edge{{0, 1}, {0, 2}, {1, 3}, {2, 3}}).Boxes
	if middle := (b[1].Y + b[2].Y) / 2; b[0].Y != middle || b[3].Y != middle || b[1].Y >= b[2].Y {
		t.Errorf("boxes lie at %v", b)
	}
}

func TestASourceLiesNextToItsUser(t *testing.T) {
	b := place(t, boxes(5), []Edge{{0, 1}, {1, 2}, {2, 3}, {4, 3}}).Boxes
	if b[4].X != b[2].X {
		t.Errorf("boxes lie at %v", b)
	}
}

func TestCrossingsAreUndone(t *testing.T) {
	// A zigzag that is entered in its middle, where a plain walk leaves crossings.
	edges := []Edge{{0, 5}, {0, 6}, {1, 5}, {2, 6}, {1, 4}, {2, 7}, {3, 7}}
	b := place(t, boxes(8), edges).Boxes
	for _, e := range edges {
		for _, f := range edges {
			if b[e.From].Y < b[f.From].Y && b[e.To].Y > b[f.To].Y {
				t.Errorf("%v crosses %v", e, f)
			}
		}
	}
}

func TestAnyGraphIsPlacedCleanly(t *testing.T) {
	testenv.Check(t, 100, func(t *rapid.T) {
		sizes := make([]Size, rapid.IntRange(2, 25).Draw(t, "nodes"))
		for n := range sizes {
			sizes[n] = Size{float64(rapid.IntRange(40, 200).Draw(t, "width")), float64(2 * rapid.IntRange(10, 40).Draw(t, "height"))}
		}
		node := rapid.IntRange(0, len(sizes)-1)
		edge := rapid.Custom(func(t *rapid.T) Edge { return Edge{node.Draw(t, "from"), node.Draw(t, "to")} })
		edges := rapid.SliceOfN(edge.Filter(func(e Edge) bool { return e.From != e.To }), 0, 50).Draw(t, "edges")
		placed := place(t, sizes, edges)
		if !reflect.DeepEqual(placed, place(t, sizes, edges)) {
			t.Fatal("a second layout differs")
		}
		for n, a := range placed.Boxes {
			if a.X < 0 || a.Y < 0 || a.X+a.Width > placed.Width || a.Y+a.Height > placed.Height || a.Width < sizes[n].Width {
				t.Fatalf("%v does not fit in %v", a, placed.Size)
			}
			for _, b := range placed.Boxes[:n] {
				if overlap(a, b) {
					t.Fatalf("%v overlaps %v", a, b)
				}
			}
		}
		for e, route := range placed.Routes {
			checkRoute(t, placed.Boxes, edges[e], route)
		}
	})
}

func overlap(a, b Box) bool {
	return a.X < b.X+b.Width && b.X < a.X+a.Width && a.Y < b.Y+b.Height && b.Y < a.Y+a.Height
}

func checkRoute(t *rapid.T, boxes []Box, edge Edge, route []Point) {
	touches := func(p Point, b Box) bool { return p.Y == b.Y+b.Height/2 && (p.X == b.X || p.X == b.X+b.Width) }
	if !touches(route[0], boxes[edge.From]) || !touches(route[len(route)-1], boxes[edge.To]) {
		t.Fatalf("%v does not join the nodes of %v", route, edge)
	}
	for i, b := range route[1:] {
		a := route[i]
		swept := Box{min(a.X, b.X), min(a.Y, b.Y), max(a.X, b.X) - min(a.X, b.X), max(a.Y, b.Y) - min(a.Y, b.Y)}
		if n := slices.IndexFunc(boxes, func(box Box) bool { return overlap(swept, box) }); n >= 0 {
			t.Fatalf("%v passes through node %d", edge, n)
		}
	}
}

func TestLanesAreBounded(t *testing.T) {
	const count = 1200
	var edges []Edge
	for n := range count / 2 {
		edges = append(edges, Edge{2 * n, 2*n + 1}, Edge{n, count - 1 - n})
		if n > 0 {
			edges = append(edges, Edge{2*n - 1, 2 * n})
		}
	}
	forward, rank := rankNodes(count, edges)
	if slots := len(newGrid(context.Background(), boxes(count), rank, forward).slots); slots > count+laneBudget {
		t.Errorf("%d slots", slots)
	}
}

func place(t rapid.TB, sizes []Size, edges []Edge) Layout {
	placed, err := Place(context.Background(), sizes, edges)
	if err != nil {
		t.Fatal(err)
	}
	return placed
}

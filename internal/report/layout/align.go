package layout

import (
	"context"
	"math"
)

// align gives an island's slots their heights, from top down, and returns its bottom.
// Links first pull like springs, which centres a node among its neighbours, and
// then ever more on the nearest neighbour, which makes edges level.
func (g *grid) align(ctx context.Context, columns island, top float64) (bottom float64) {
	for _, column := range columns {
		g.settle(column, func(int) (float64, float64) { return 0, 1 })
	}
	rounds := columns.effort(120)
	for round := 0; round < rounds && ctx.Err() == nil; round++ {
		slack := 200 * math.Pow(0.001, max(0, 2*float64(round+1)/float64(rounds)-1))
		columns.sweep(side(round%2), func(column []int) {
			g.settle(column, func(s int) (float64, float64) { return g.pull(s, slack) })
		})
	}
	highest := math.Inf(1)
	for _, column := range columns {
		highest = min(highest, g.slots[column[0]].y-g.slots[column[0]].height/2)
	}
	for _, column := range columns {
		for _, s := range column {
			slot := &g.slots[s]
			slot.y = math.Round(slot.y - highest + top)
			bottom = max(bottom, slot.y+slot.height/2)
		}
	}
	for _, column := range columns {
		g.level(column)
	}
	return bottom
}

// pull says where a slot's links want it and how strongly. Links much longer than slack pull no harder for it.
func (g *grid) pull(s int, slack float64) (y, weight float64) {
	slot := &g.slots[s]
	for _, links := range slot.links {
		for _, other := range links {
			strength := 1 / max(slack, math.Abs(g.slots[other].y-slot.y))
			if slot.lane && g.slots[other].lane {
				strength *= 4
			}
			y += strength * g.slots[other].y
			weight += strength
		}
	}
	if weight == 0 {
		return slot.y, 1
	}
	return y / weight, weight
}

// level takes out the kinks of a pixel or two that rounding leaves. The gaps have that much to spare.
func (g *grid) level(column []int) {
	for _, s := range column {
		for _, left := range g.slots[s].links[leftward] {
			if math.Abs(g.slots[left].y-g.slots[s].y) <= 3 {
				g.slots[s].y = g.slots[left].y
				break
			}
		}
	}
}

// settle moves a column's slots as near to where they are wanted as their order and
// gaps allow, by least squares: slots that would collide move on as one block.
func (g *grid) settle(column []int, want func(s int) (y, weight float64)) {
	type block struct {
		sum, weight float64
		first       int
	}
	blocks, offsets := make([]block, 0, len(column)), make([]float64, len(column))
	for i, s := range column {
		if i > 0 {
			offsets[i] = offsets[i-1] + distance(&g.slots[column[i-1]], &g.slots[s])
		}
		y, weight := want(s)
		next := block{(y - offsets[i]) * weight, weight, i}
		for len(blocks) > 0 {
			last := blocks[len(blocks)-1]
			if last.sum/last.weight <= next.sum/next.weight {
				break
			}
			blocks, next = blocks[:len(blocks)-1], block{last.sum + next.sum, last.weight + next.weight, last.first}
		}
		blocks = append(blocks, next)
	}
	for i, s := range column {
		if len(blocks) > 1 && blocks[1].first == i {
			blocks = blocks[1:]
		}
		g.slots[s].y = blocks[0].sum/blocks[0].weight + offsets[i]
	}
}

func distance(upper, lower *slot) float64 {
	if upper.lane && lower.lane {
		return laneGap
	}
	return (upper.height+lower.height)/2 + rowGap
}

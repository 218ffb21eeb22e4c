package layout

import (
	"cmp"
	"context"
	"slices"
)

// swapLimit is the most links between two slots for which a swap is weighed.
const swapLimit = 400

// untangle reorders the columns, and keeps the order with the fewest crossings.
func (g *grid) untangle(ctx context.Context, columns island) {
	best, fewest := columns.clone(), g.crossings(columns)
	for round := 0; round < columns.effort(24) && fewest > 0 && ctx.Err() == nil; round++ {
		settled := side(round % 2)
		columns.sweep(settled, func(column []int) { g.sortByNeighbours(column, settled) })
		// Swapping on a tie every other time gets out of orders that no single swap improves.
		columns.sweep(settled, func(column []int) { g.swapNeighbours(column, round%4 >= 2) })
		columns.sweep(1-settled, func(column []int) { g.swapNeighbours(column, false) })
		if count := g.crossings(columns); count < fewest {
			best, fewest = columns.clone(), count
		}
	}
	copy(columns, best)
	for _, column := range columns {
		g.number(column)
	}
}

func (columns island) clone() island {
	copied := make(island, len(columns))
	for i, column := range columns {
		copied[i] = slices.Clone(column)
	}
	return copied
}

func (g *grid) number(column []int) {
	for i, s := range column {
		g.slots[s].order = i
	}
}

// sortByNeighbours sorts slots by the mean place of their links on one side. A slot with none stays where it is.
func (g *grid) sortByNeighbours(column []int, settled side) {
	type weighed struct {
		slot int
		mean float64
	}
	movers := make([]weighed, 0, len(column))
	for _, s := range column {
		sum, links := 0, g.slots[s].links[settled]
		for _, other := range links {
			sum += g.slots[other].order
		}
		if len(links) > 0 {
			movers = append(movers, weighed{s, float64(sum) / float64(len(links))})
		}
	}
	slices.SortStableFunc(movers, func(a, b weighed) int { return cmp.Compare(a.mean, b.mean) })
	for i, s := range column {
		if len(g.slots[s].links[settled]) > 0 {
			column[i], movers = movers[0].slot, movers[1:]
		}
	}
	g.number(column)
}

func (g *grid) swapNeighbours(column []int, onTie bool) {
	for i := 1; i < len(column); i++ {
		upper, lower := &g.slots[column[i-1]], &g.slots[column[i]]
		now, swapped := 0, 0
		for side := range upper.links {
			if len(upper.links[side])*len(lower.links[side]) > swapLimit {
				continue
			}
			for _, a := range upper.links[side] {
				for _, b := range lower.links[side] {
					if g.slots[a].order > g.slots[b].order {
						now++
					} else if a != b {
						swapped++
					}
				}
			}
		}
		if swapped < now || onTie && swapped == now && now > 0 {
			column[i-1], column[i] = column[i], column[i-1]
			upper.order, lower.order = i, i-1
		}
	}
}

// crossings counts the pairs of links that cross, with a Fenwick tree over each right-hand column.
func (g *grid) crossings(columns island) int {
	total := 0
	for c := 1; c < len(columns); c++ {
		ends, added := make([]int, len(columns[c])+1), 0
		for _, s := range columns[c-1] {
			links := g.slots[s].links[rightward]
			for _, to := range links {
				total += added
				for i := g.slots[to].order + 1; i > 0; i -= i & -i {
					total -= ends[i]
				}
			}
			for _, to := range links {
				for i := g.slots[to].order + 1; i < len(ends); i += i & -i {
					ends[i]++
				}
			}
			added += len(links)
		}
	}
	return total
}

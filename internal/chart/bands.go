package chart

import (
	"fmt"
	"maps"
	"slices"
)

const (
	// fewBands is how many years, dates or numbers get a label each.
	fewBands = 12
	maxBands = 60
	// Dates and numbers can do without a label each.
	maxOrderedBands = 250
)

// distinctX lists the places that have a point, in order.
func (c *Chart) distinctX() []float64 {
	seen := map[float64]struct{}{}
	for _, s := range c.series {
		for _, p := range s.points {
			seen[p.x] = struct{}{}
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// makeBands turns x into an axis of categories, one for each place that has a
// point. Of too many it keeps the largest, and the picture says so.
func (c *Chart) makeBands(places []float64, largestFirst bool) {
	most := maxBands
	if c.xKind != categories {
		most = maxOrderedBands
	}
	weights := make([]float64, len(places))
	for _, s := range c.series {
		for _, p := range s.points {
			place, _ := slices.BinarySearch(places, p.x)
			weights[place] += c.weight(p)
		}
	}
	order := byWeight(weights)[:min(len(places), most)]
	if !largestFirst && (len(places) <= most || c.xKind != categories) {
		slices.Sort(order)
	}
	if len(places) > most {
		c.caption = fmt.Sprintf("The %d largest of %s", most, grouped(len(places)))
		c.LeftOut = append(c.LeftOut, fmt.Sprintf("left out all but the %d largest of the %s values of %s", most, grouped(len(places)), c.xName))
	}
	bands, labels := map[float64]float64{}, make([]string, len(order))
	for band, place := range order {
		bands[places[place]], labels[band] = float64(band), c.x.name(places[place])
	}
	for i, s := range c.series {
		kept := s.points[:0]
		for _, p := range s.points {
			if band, ok := bands[p.x]; ok {
				kept = append(kept, point{band, p.y})
			}
		}
		c.series[i].points = kept
	}
	c.x.setBands(labels)
}

// lanes shares each band among the series, side by side. If no band has two of them, each takes the whole width.
func (c *Chart) lanes(width float64) (lane func(series int) (offset, width float64)) {
	owners, count := map[float64]int{}, 1.0
	for i, s := range c.series {
		for _, p := range s.points {
			if owner, taken := owners[p.x]; taken && owner != i {
				count = float64(len(c.series))
			}
			owners[p.x] = i
		}
	}
	c.x.lanes = int(count)
	return func(series int) (float64, float64) {
		if count == 1 {
			return 0, width
		}
		return (float64(series) - (count-1)/2) * width / count, width / count
	}
}

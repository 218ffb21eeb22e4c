package chart

import (
	"image/color"
	"math"

	"example.com/flow/internal/canvas"
)

const (
	maxSlots = 5000
	// widestMark keeps a lone bar or box from filling the picture.
	widestMark = 110
)

type bar struct {
	x, width, base, tip float64
	ink                 color.NRGBA
}

func (c *Chart) planBars() {
	summed := c.combine(false)
	if summed {
		c.sayCombined("total")
	}
	places := c.distinctX()
	slot, spaced := c.slot(places)
	if spaced {
		c.x.extent = c.extent(func(p point) float64 { return p.x })
		c.x.low, c.x.high = c.x.low-slot*0.7, c.x.high+slot*0.7
	} else {
		// Rows that were added up have no order of their own to keep.
		c.makeBands(places, c.xKind == categories && (summed || len(c.yNames) == 0))
	}
	share := 0.78
	if len(places) > 200 && spaced {
		share = 1
	}
	lane := func(int) (float64, float64) { return 0, slot * share }
	if !c.options.Stack {
		lane = c.lanes(slot * share)
	}
	bars := c.bars(lane)
	c.marks = func(f *frame) {
		for _, b := range bars {
			half := max(1, min(b.width*f.x.pixelsPerUnit(), widestMark)) / f.x.pixelsPerUnit() / 2
			f.Fill(f.box(b.x-half, b.x+half, b.base, b.tip).Corners(), b.ink)
		}
		f.rule(0)
		if !c.options.Stack {
			f.labelBars(bars)
		}
	}
}

// slot is the width of x that one bar has. Numbers and dates keep their true
// distances, so that a missing year shows as a gap, unless they are few or far apart.
func (c *Chart) slot(places []float64) (width float64, spaced bool) {
	if c.xKind == categories || len(places) < 2 || c.options.Horizontal != nil && *c.options.Horizontal {
		return 1, false
	}
	width = math.Inf(1)
	for i := 1; i < len(places); i++ {
		width = min(width, places[i]-places[i-1])
	}
	if c.xKind == years && len(places) > fewBands {
		width = min(width, 10)
	}
	slots, count := (places[len(places)-1]-places[0])/width+1, float64(len(places))
	// Months differ in length by a tenth.
	gapless := slots < count*1.1
	if gapless && count <= fewBands || slots > maxSlots || slots > 20*count || c.xKind == numbers && slots > 5*count {
		return 1, false
	}
	return width, true
}

// bars lays out the series, and fits the y axis to them. A stack grows up from zero with its positive values and down with its negative ones.
func (c *Chart) bars(lane func(series int) (offset, width float64)) (bars []bar) {
	type pile struct {
		x        float64
		negative bool
	}
	heights := map[pile]float64{}
	c.y.extent, c.y.fromZero = emptyExtent(), true
	for i, s := range c.series {
		offset, width := lane(i)
		for _, p := range s.points {
			at := pile{p.x, p.y < 0}
			bars = append(bars, bar{p.x + offset, width, heights[at], heights[at] + p.y, s.ink})
			c.y.include(heights[at] + p.y)
			if c.options.Stack {
				heights[at] += p.y
			}
		}
	}
	return bars
}

// labelBars writes each bar's value at its tip, if all of them have room.
func (f *frame) labelBars(bars []bar) {
	style := canvas.Style{Size: 11.5, Color: rgb(softInk), Anchor: canvas.Middle}
	write := valueFormat(max(-f.y.low, f.y.high), f.y.whole)
	for _, b := range bars {
		needed := style.Size
		if !f.sideways {
			needed = max(needed, style.Width(write(b.tip)))
		}
		if b.width*f.x.pixelsPerUnit()+1 < needed {
			return
		}
	}
	for _, b := range bars {
		at := f.at(point{b.x, b.tip})
		switch {
		case f.sideways && b.tip < 0:
			at.X, at.Y, style.Anchor = at.X-5, at.Y+4, canvas.End
		case f.sideways:
			at.X, at.Y, style.Anchor = at.X+5, at.Y+4, canvas.Start
		case b.tip < 0:
			at.Y += 14
		default:
			at.Y -= 5
		}
		f.Text(at, write(b.tip), style)
	}
}

package chart

import (
	"math"
	"slices"

	"example.com/flow/internal/canvas"
)

// fewPoints is how many points of a line get a dot each.
const fewPoints = 30

func (c *Chart) planLines() {
	counted := len(c.yNames) == 0
	if c.combine(!counted) {
		if c.options.LogY {
			c.sayCombined("geometric mean")
		} else {
			c.sayCombined("mean")
		}
	}
	c.fitAxes(0.01)
	c.y.fromZero = counted
	c.marks = func(f *frame) {
		f.rule(0)
		// Grey lines go underneath.
		for _, s := range slices.Backward(c.series) {
			if f.cancelled() == nil {
				f.drawSeries(s)
			}
		}
	}
}

// fitAxes spans both axes over the points, with a share of the range to spare at each end of x.
func (c *Chart) fitAxes(margin float64) {
	c.y.extent = c.extent(func(p point) float64 { return p.y })
	if c.xKind == categories {
		c.x.setBands(c.labels)
		return
	}
	c.x.extent = c.extent(func(p point) float64 { return p.x })
	c.x.widen()
	c.x.pad(margin)
}

func (f *frame) drawSeries(s series) {
	pen := canvas.Pen{Color: s.ink, Width: 2}
	if s.other || len(s.points) > int(f.plot.Width()/2) {
		pen.Width = 1.1
	}
	for start := 0; start < len(s.points); {
		length := slices.IndexFunc(s.points[start:], func(p point) bool { return math.IsNaN(p.y) })
		if length == none {
			length = len(s.points) - start
		}
		// A gap narrower than a pixel cannot be seen, and bridging it bounds the number of pieces.
		for end := start + length; end < len(s.points) && len(s.points) > int(f.plot.Width()) && length > 0; end++ {
			if f.x.pixel(s.points[end].x)-f.x.pixel(s.points[start+length-1].x) > 1 {
				break
			}
			if !math.IsNaN(s.points[end].y) {
				length = end + 1 - start
			}
		}
		path := f.trace(s.points[start : start+length])
		if len(path) > 1 {
			f.Line(path, pen)
		}
		if len(path) == 1 || len(s.points) <= fewPoints && !s.other {
			for _, at := range path {
				f.Dot(at, pen.Width+1, s.ink)
			}
		}
		start += length + 1
	}
}

// trace keeps the first, lowest, highest and last point in each column of pixels, which draws the same line as all of them would.
func (f *frame) trace(points []point) (path []canvas.Point) {
	column := func(p point) float64 { return math.Floor(f.x.pixel(p.x) * canvas.Density) }
	for start := 0; start < len(points); {
		lowest, highest, last, end := start, start, start, start+1
		for own := column(points[start]); end < len(points) && (math.IsNaN(points[end].y) || column(points[end]) == own); end++ {
			switch y := points[end].y; {
			case math.IsNaN(y):
				continue
			case y < points[lowest].y:
				lowest = end
			case y > points[highest].y:
				highest = end
			}
			last = end
		}
		for _, i := range slices.Compact([]int{start, min(lowest, highest), max(lowest, highest), last}) {
			path = append(path, f.at(points[i]))
		}
		start = end
	}
	return path
}

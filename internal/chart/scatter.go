package chart

import (
	"image"
	"image/color"
	"math"
	"slices"

	"example.com/flow/internal/canvas"
)

// maxDots is how many points are drawn as shapes of their own.
const maxDots = 10_000

func (c *Chart) planScatter() {
	c.fitAxes(0.03)
	total := 0
	for _, s := range c.series {
		total += len(s.points)
	}
	if c.xKind == categories && slices.ContainsFunc(c.series, series.repeatsX) {
		c.spreadInBands()
	}
	if total > maxDots {
		c.assume("the shade shows how densely the %s points lie", grouped(total))
		c.marks = func(f *frame) { f.shade(c.series) }
		return
	}
	crowding := math.Log10(max(float64(total), 30)/30) / math.Log10(maxDots/30)
	c.marks = func(f *frame) {
		f.rule(0)
		for _, s := range slices.Backward(c.series) {
			for _, p := range s.points {
				f.Dot(f.at(p), 4.25-2.5*crowding, faded(s.ink, 0.95-0.55*crowding))
			}
		}
	}
}

// spreadInBands moves points sideways within their category, so that equal values do not cover each other.
func (c *Chart) spreadInBands() {
	lane := c.lanes(0.7)
	for i, s := range c.series {
		offset, width := lane(i)
		for n := range s.points {
			_, shift := math.Modf(0.5 + float64(n)*math.Phi)
			s.points[n].x += offset + (shift-0.5)*width*0.7
		}
	}
}

// shade draws any number of points as one image of fixed size. A pixel's
// colour is the mean of the points on it, and its strength grows with their count.
func (f *frame) shade(all []series) {
	const reach = 2
	width, height := int(f.plot.Width()*canvas.Density), int(f.plot.Height()*canvas.Density)
	type tally struct{ r, g, b, count uint32 }
	tallies := make([]tally, width*height)
	var most uint32
	for _, s := range all {
		for _, p := range s.points {
			at := f.at(p)
			centreX, centreY := int((at.X-f.plot.Left)*canvas.Density), int((at.Y-f.plot.Top)*canvas.Density)
			for y := max(0, centreY-reach); y <= min(height-1, centreY+reach); y++ {
				half := min(reach, 2*reach-1-max(y-centreY, centreY-y))
				for x := max(0, centreX-half); x <= min(width-1, centreX+half); x++ {
					t := &tallies[y*width+x]
					*t = tally{t.r + uint32(s.ink.R), t.g + uint32(s.ink.G), t.b + uint32(s.ink.B), t.count + 1}
					most = max(most, t.count)
				}
			}
		}
	}
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i, t := range tallies {
		if t.count > 0 {
			ink := color.NRGBA{R: uint8(t.r / t.count), G: uint8(t.g / t.count), B: uint8(t.b / t.count)}
			picture.SetNRGBA(i%width, i/width, faded(ink, 0.3+0.7*math.Log(float64(t.count))/math.Log(float64(max(most, 2)))))
		}
	}
	f.rule(0)
	f.Image(canvas.Point{X: f.plot.Left, Y: f.plot.Top}, picture)
}

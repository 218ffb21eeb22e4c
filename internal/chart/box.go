package chart

import (
	"image/color"
	"math"
	"slices"

	"example.com/flow/internal/canvas"
)

// summary is Tukey's box: the whiskers reach the last values within one and a half box lengths of it.
type summary struct {
	low, lowerQuartile, median, upperQuartile, high float64
	outliers                                        []float64
}

func summarise(sorted []float64) summary {
	s := summary{lowerQuartile: quantile(sorted, 0.25), median: quantile(sorted, 0.5), upperQuartile: quantile(sorted, 0.75)}
	s.low, s.high = s.lowerQuartile, s.upperQuartile
	reach := 1.5 * (s.upperQuartile - s.lowerQuartile)
	for _, value := range sorted {
		if value < s.lowerQuartile-reach || value > s.upperQuartile+reach {
			s.outliers = append(s.outliers, value)
		} else {
			s.low, s.high = min(s.low, value), max(s.high, value)
		}
	}
	return s
}

// quantile interpolates between neighbours, as R and NumPy do by default.
func quantile(sorted []float64, share float64) float64 {
	below, fraction := math.Modf(share * float64(len(sorted)-1))
	i := int(below)
	return sorted[i] + fraction*(sorted[min(i+1, len(sorted)-1)]-sorted[i])
}

func (c *Chart) planBoxes() {
	if c.xName == "" {
		c.bandForEachSeries()
	}
	c.makeBands(c.distinctX(), false)
	c.y.extent = c.extent(func(p point) float64 { return p.y })
	lane := c.lanes(0.75)
	c.marks = func(f *frame) {
		for i, s := range c.series {
			offset, width := lane(i)
			bands := make([][]float64, len(c.x.labels))
			for _, p := range s.points {
				bands[int(p.x)] = append(bands[int(p.x)], p.y)
			}
			for band, values := range bands {
				if len(values) > 0 {
					slices.Sort(values)
					f.drawBox(summarise(values), float64(band)+offset, min(width*0.85, widestMark/f.x.pixelsPerUnit())/2, s.ink)
				}
			}
		}
	}
}

// bandForEachSeries names the boxes on the axis, where a legend would make the reader match colours.
func (c *Chart) bandForEachSeries() {
	all := series{ink: c.series[0].ink}
	c.x.kind, c.x.labels = categories, nil
	for band, s := range c.series {
		c.x.labels = append(c.x.labels, s.name)
		for _, p := range s.points {
			all.points = append(all.points, point{float64(band), p.y})
		}
	}
	c.series = []series{all}
}

func (f *frame) drawBox(s summary, x, half float64, ink color.NRGBA) {
	stroke := func(width float64, from, to point) {
		f.Line([]canvas.Point{f.at(from), f.at(to)}, canvas.Pen{Color: ink, Width: width})
	}
	corners := f.box(x-half, x+half, s.lowerQuartile, s.upperQuartile).Corners()
	f.Fill(corners, rgb(0xFFFFFF))
	f.Fill(corners, faded(ink, 0.3))
	f.Line(append(corners, corners[1]), canvas.Pen{Color: ink, Width: 1.25})
	stroke(2.5, point{x - half, s.median}, point{x + half, s.median})
	for _, whisker := range [][2]float64{{s.lowerQuartile, s.low}, {s.upperQuartile, s.high}} {
		stroke(1.25, point{x, whisker[0]}, point{x, whisker[1]})
		stroke(1.25, point{x - half/3, whisker[1]}, point{x + half/3, whisker[1]})
	}
	// Outliers that fall on the same spot are drawn once.
	last := canvas.Point{X: math.Inf(1)}
	for _, value := range s.outliers {
		if at := f.at(point{x, value}); math.Hypot(at.X-last.X, at.Y-last.Y) >= 1 {
			f.Dot(at, 2.25, faded(ink, 0.7))
			last = at
		}
	}
}

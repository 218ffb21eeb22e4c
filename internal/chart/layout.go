package chart

import (
	"math"

	"example.com/flow/internal/canvas"
)

const (
	defaultWidth  = 800
	defaultHeight = 500
	margin        = 20
	lineHeight    = 16
	titleHeight   = 23
	legendHeight  = 20
	tickGap       = 8
	// labelRoom is what the title of an axis takes.
	labelRoom = 26

	strongInk = 0x1A1A1A
	softInk   = 0x4D4D4D
	ruleInk   = 0x8C8C8C
	gridInk   = 0xE6E6E6
)

func titleStyle() canvas.Style { return canvas.Style{Size: 18, Bold: true, Color: rgb(strongInk)} }
func labelStyle() canvas.Style { return canvas.Style{Size: 13.5, Color: rgb(strongInk)} }
func tickStyle() canvas.Style  { return canvas.Style{Size: 12.5, Color: rgb(softInk)} }

// frame is one picture of a chart: where everything goes, and the canvas that it goes on.
type frame struct {
	canvas.Canvas
	chart         *Chart
	width, height float64
	plot          canvas.Box
	x, y          axis
	// sideways puts x down the left side and y along the bottom.
	sideways     bool
	left, bottom *axis

	title                  []string
	legend                 []legendEntry
	leftTicks, bottomTicks []tick
	// upward turns the labels along the bottom on their side.
	upward  bool
	garbled string
	// cancelled lets marks that take long stop early.
	cancelled func() error
}

// newFrame lays the picture out from its edges inwards, so that no text can lie on the data.
func (c *Chart) newFrame() *frame {
	f := &frame{chart: c, x: c.x, y: c.y, width: defaultWidth, height: defaultHeight}
	if c.options.Width > 0 {
		f.width, f.height = float64(c.options.Width), float64(c.options.Height)
	}
	f.orient()
	f.title, _ = wrapped(c.title, titleStyle(), f.width-2*margin, 2)
	top := f.placeLegend(margin+float64(len(f.title))*titleHeight) + 10
	below := margin + tickGap + lineHeight + room(f.bottom.title, labelRoom) + room(c.caption, lineHeight)
	if f.sideways && c.options.Height == 0 {
		band := max(20, min(44, 360/float64(len(f.x.labels))), float64(f.x.lanes)*14+8)
		f.height = min(largestSide, math.Ceil(top+below+band*float64(len(f.x.labels))))
	}
	f.plot = canvas.Box{Top: min(top, math.Round(f.height/2)), Right: f.width - margin - 4, Bottom: f.height - below}
	if f.sideways && f.y.fromZero {
		f.y.fitValues(0.12)
	} else {
		f.y.fitValues(0.06)
	}

	f.leftTicks = f.sideTicks()
	f.plot.Left = math.Ceil(min(f.width/2, margin+room(f.left.title, labelRoom)+widest(f.leftTicks, tickStyle())+tickGap))
	f.bottom.from, f.bottom.to = f.plot.Left, f.plot.Right
	f.plot.Bottom = math.Floor(max(f.plot.Top+margin, f.plot.Bottom-f.placeBottomTicks()))
	f.left.from, f.left.to = f.plot.Bottom, f.plot.Top
	if f.sideways {
		f.left.from, f.left.to = f.plot.Top, f.plot.Bottom
	}
	return f
}

func room(text string, size float64) float64 {
	if text == "" {
		return 0
	}
	return size
}

// orient turns bars and boxes on their side when their names do not fit under them. Time and numbers run from left to right.
func (f *frame) orient() {
	o := f.chart.options
	if (o.Type == Bar || o.Type == Box) && f.x.kind == categories {
		_, fits := f.x.bandTicks((f.width-130)/float64(len(f.x.labels))-tickGap, 2, 1)
		f.sideways = !fits && (f.chart.xKind == categories || f.chart.xName == "")
		if o.Horizontal != nil {
			f.sideways = *o.Horizontal
		}
	}
	f.left, f.bottom = &f.y, &f.x
	if f.sideways {
		f.left, f.bottom = &f.x, &f.y
	}
}

// bandTicks labels every stride-th category, in lines of the given width.
func (a *axis) bandTicks(width float64, lines, stride int) (ticks []tick, allFit bool) {
	allFit = true
	for band := 0; band < len(a.labels); band += stride {
		text, fits := wrapped(a.labels[band], tickStyle(), width, lines)
		ticks, allFit = append(ticks, tick{float64(band), text}), allFit && fits
	}
	return ticks, allFit
}

// strideFor is how many bands one line of text needs.
func strideFor(band float64) int { return int(math.Ceil(tickStyle().Size / band)) }

func (f *frame) sideTicks() []tick {
	if !f.sideways {
		return f.y.ticks(int(f.plot.Height() / 42))
	}
	band := max(f.plot.Height(), margin) / float64(len(f.x.labels))
	ticks, _ := f.x.bandTicks(f.width*0.36, max(1, min(2, int(band/lineHeight))), strideFor(band))
	return ticks
}

// placeBottomTicks returns the height that the labels need beyond one line.
func (f *frame) placeBottomTicks() (extra float64) {
	a := f.bottom
	if a.kind == categories {
		band, fits := a.pixelsPerUnit(), false
		if band > 2*tickGap {
			f.bottomTicks, fits = a.bandTicks(band-tickGap/2, 2, 1)
		}
		if f.upward = !fits; f.upward {
			f.bottomTicks, _ = a.bandTicks(f.height*0.26, 1, strideFor(band*0.8))
			return max(0, widest(f.bottomTicks, tickStyle())-lineHeight)
		}
	} else {
		for count := int(f.plot.Width() / 55); ; count-- {
			f.bottomTicks = a.ticks(count)
			if count <= 2 || (widest(f.bottomTicks, tickStyle())+2*tickGap)*float64(len(f.bottomTicks)) <= f.plot.Width() {
				break
			}
		}
	}
	for _, t := range f.bottomTicks {
		extra = max(extra, float64(len(t.lines)-1)*lineHeight)
	}
	return extra
}

type legendEntry struct {
	at     canvas.Point
	text   string
	series *series
}

const swatchRoom = 19

// placeLegend flows the name of by: and the series in rows above the plot, and returns where they end.
func (f *frame) placeLegend(top float64) (bottom float64) {
	c := f.chart
	if c.series[0].name == "" {
		return top
	}
	at := canvas.Point{X: margin, Y: top + legendHeight - 2}
	add := func(text string, s *series, lead float64) {
		text = shortened(text, tickStyle(), min(260, f.width-2*margin-lead))
		width := lead + tickStyle().Width(text)
		if at.X+width > f.width-margin {
			at = canvas.Point{X: margin, Y: at.Y + legendHeight}
		}
		f.legend = append(f.legend, legendEntry{at, text, s})
		at.X += width + 16
	}
	if c.byName != "" {
		add(capitalised(c.spoken(c.byName))+":", nil, 0)
		at.X -= 6
	}
	for i, s := range c.series {
		add(s.name, &c.series[i], swatchRoom)
		if s.other {
			break
		}
	}
	return at.Y + 6
}

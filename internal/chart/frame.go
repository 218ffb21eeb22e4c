package chart

import (
	"math"

	"example.com/flow/internal/canvas"
)

// at is where a point of the data falls in the picture.
func (f *frame) at(p point) canvas.Point {
	if f.sideways {
		return canvas.Point{X: f.y.pixel(p.y), Y: f.x.pixel(p.x)}
	}
	return canvas.Point{X: f.x.pixel(p.x), Y: f.y.pixel(p.y)}
}

func (f *frame) box(x0, x1, y0, y1 float64) canvas.Box {
	a, b := f.at(point{x0, y0}), f.at(point{x1, y1})
	return canvas.Box{Left: min(a.X, b.X), Top: min(a.Y, b.Y), Right: max(a.X, b.X), Bottom: max(a.Y, b.Y)}
}

// rule draws a line across the plot at a value of y, if the axis reaches it.
func (f *frame) rule(y float64) {
	if y >= f.y.low && y <= f.y.high && !f.y.log {
		f.hairline(f.at(point{f.x.low, y}), f.at(point{f.x.high, y}), ruleInk)
	}
}

// hairline keeps to whole pixels, so that all such lines look alike.
func (f *frame) hairline(from, to canvas.Point, ink uint32) {
	snap := func(p canvas.Point) canvas.Point {
		return canvas.Point{X: math.Round(p.X*canvas.Density) / canvas.Density, Y: math.Round(p.Y*canvas.Density) / canvas.Density}
	}
	f.Line([]canvas.Point{snap(from), snap(to)}, canvas.Pen{Color: rgb(ink), Width: 1})
}

// write draws text that came from the user.
func (f *frame) write(x, y float64, text string, style canvas.Style, anchor canvas.Anchor) {
	if text == "" {
		return
	}
	if canvas.Drawable(text) != canvas.Plain(text) {
		f.garbled = text
	}
	style.Anchor = anchor
	f.Text(canvas.Point{X: x, Y: y}, text, style)
}

func (f *frame) draw() {
	for i, line := range f.title {
		f.write(margin, margin+14+float64(i)*titleHeight, line, titleStyle(), canvas.Start)
	}
	f.drawLegend()
	f.drawLeftAxis()
	f.drawBottomAxis()
	f.write(f.width-margin, f.height-margin+4, f.chart.caption, tickStyle(), canvas.End)
	f.chart.marks(f)
}

func (f *frame) drawLegend() {
	for _, entry := range f.legend {
		x, middle := entry.at.X, entry.at.Y-4.5
		if entry.series != nil {
			switch ink := entry.series.ink; f.chart.options.Type {
			case Line:
				f.Line([]canvas.Point{{X: x, Y: middle}, {X: x + 14, Y: middle}}, canvas.Pen{Color: ink, Width: 3})
			case Scatter:
				f.Dot(canvas.Point{X: x + 8, Y: middle}, 5, ink)
			default:
				f.Fill(canvas.Box{Left: x + 1, Top: middle - 6, Right: x + 13, Bottom: middle + 6}.Corners(), ink)
			}
			x += swatchRoom
		}
		f.write(x, entry.at.Y, entry.text, tickStyle(), canvas.Start)
	}
}

func (f *frame) drawLeftAxis() {
	for _, t := range f.leftTicks {
		y := f.left.pixel(t.value)
		if !f.sideways {
			f.hairline(canvas.Point{X: f.plot.Left, Y: y}, canvas.Point{X: f.plot.Right, Y: y}, gridInk)
		}
		for i, line := range t.lines {
			f.write(f.plot.Left-tickGap, y+4.5+(float64(i)-float64(len(t.lines)-1)/2)*(lineHeight-2), line, tickStyle(), canvas.End)
		}
	}
	style := labelStyle()
	style.Upward = true
	middle := (f.plot.Top + f.plot.Bottom) / 2
	f.write(margin+10, middle, shortened(f.left.title, style, 2*min(middle, f.height-middle)-margin), style, canvas.Middle)
}

func (f *frame) drawBottomAxis() {
	kind := f.chart.options.Type
	style := tickStyle()
	style.Upward = f.upward
	for _, t := range f.bottomTicks {
		x := f.bottom.pixel(t.value)
		foot := canvas.Point{X: x, Y: f.plot.Bottom}
		switch {
		case f.bottom.kind == categories:
		case f.sideways || kind == Scatter:
			f.hairline(canvas.Point{X: x, Y: f.plot.Top}, foot, gridInk)
		default:
			f.hairline(foot, canvas.Point{X: x, Y: foot.Y + 5}, ruleInk)
		}
		for i, line := range t.lines {
			if f.upward {
				f.write(x+4, foot.Y+tickGap, line, style, canvas.End)
			} else {
				f.write(min(x, f.width-style.Width(line)/2-2), foot.Y+tickGap+11+float64(i)*lineHeight, line, style, canvas.Middle)
			}
		}
	}
	if !f.sideways && (kind == Line || kind == Box || kind == Bar && f.bottom.kind != categories) {
		f.hairline(canvas.Point{X: f.plot.Left, Y: f.plot.Bottom}, canvas.Point{X: f.plot.Right, Y: f.plot.Bottom}, ruleInk)
	}
	f.write((f.plot.Left+f.plot.Right)/2, f.height-margin-room(f.chart.caption, lineHeight),
		shortened(f.bottom.title, labelStyle(), f.plot.Width()), labelStyle(), canvas.Middle)
}

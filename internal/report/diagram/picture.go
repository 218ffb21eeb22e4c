package diagram

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"example.com/flow/internal/canvas"
	"example.com/flow/internal/report/layout"
)

const (
	labelSize    = 13
	captionSize  = 11
	lineHeight   = 17
	padding      = 12
	cornerRadius = 7
	arrowLength  = 7
	legendHeight = 30
	legendWidth  = 84
	// A PNG is drawn in memory, and viewers refuse one with a longer side.
	mostPixels  = 100_000_000
	longestSide = 32_000
)

// Place lays the diagram out. Each box has room for its text in Arial, and for spare more units.
func (d *Diagram) Place(ctx context.Context, spare float64) (layout.Layout, error) {
	label, caption := canvas.Style{Size: labelSize, Bold: true}, canvas.Style{Size: captionSize}
	sizes := make([]layout.Size, len(d.Nodes))
	for n := range d.Nodes {
		width := caption.Width(d.Nodes[n].Caption())
		for _, line := range d.Nodes[n].Label {
			width = max(width, label.Width(line))
		}
		height := 28 + lineHeight*len(d.Nodes[n].Label)
		sizes[n] = layout.Size{Width: width + 2*padding + spare, Height: float64(height + height%2)}
	}
	return layout.Place(ctx, sizes, d.Edges)
}

// Draw writes the diagram in the format "png" or "svg". It stops soon after ctx ends.
func (d *Diagram) Draw(ctx context.Context, w io.Writer, format string) error {
	placed, err := d.Place(ctx, 0)
	if err != nil {
		return err
	}
	legend := d.legend()
	width, height := max(placed.Width, float64(legendWidth*len(legend)+2*padding)), placed.Height+legendHeight
	if across, down := width*canvas.Density, height*canvas.Density; format == "png" && (across*down > mostPixels || max(across, down) > longestSide) {
		return fmt.Errorf("a graph of %d nodes is too large for a PNG (%.0f × %.0f pixels): use --graph=svg or --report, or name targets to draw a part",
			len(d.Nodes), across, down)
	}
	c, ok := canvas.New(format, width, height, d.Title)
	if !ok {
		return fmt.Errorf("a graph cannot be drawn as %q", format)
	}
	for _, route := range placed.Routes {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		drawEdge(c, route)
	}
	for n, box := range placed.Boxes {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		drawNode(c, &d.Nodes[n], box)
	}
	for i, look := range legend {
		x, y := float64(20+legendWidth*i), placed.Height
		look.borderWidth = min(look.borderWidth, 2)
		drawBox(c, layout.Box{X: x, Y: y, Width: 14, Height: 14}, 3, look)
		c.Text(canvas.Point{X: x + 20, Y: y + 11}, look.meaning, canvas.Style{Size: captionSize, Color: captionInk.color()})
	}
	return c.Finish(stoppingWriter{ctx, w})
}

// stoppingWriter fails once its context has ended, which stops the encoding of a large picture.
type stoppingWriter struct {
	ctx context.Context
	to  io.Writer
}

func (w stoppingWriter) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, 1<<20) {
		if w.ctx.Err() != nil {
			return written, context.Cause(w.ctx)
		}
		n, err := w.to.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (d *Diagram) legend() []look {
	var looks []look
	for n := range d.Nodes {
		if next := d.Nodes[n].look(); !slices.ContainsFunc(looks, func(l look) bool { return l.meaning == next.meaning }) {
			looks = append(looks, next)
		}
	}
	slices.SortFunc(looks, func(a, b look) int { return cmp.Compare(a.meaning, b.meaning) })
	return looks
}

func drawNode(c canvas.Canvas, node *Node, box layout.Box) {
	if node.Members() > 1 {
		drawBox(c, layout.Box{X: box.X + 4, Y: box.Y + 4, Width: box.Width, Height: box.Height}, cornerRadius, node.look())
	}
	drawBox(c, box, cornerRadius, node.look())
	at := canvas.Point{X: box.X + padding, Y: box.Y + 20}
	for _, line := range node.Label {
		c.Text(at, line, canvas.Style{Size: labelSize, Bold: len(node.Steps) > 0, Color: textInk.color()})
		at.Y += lineHeight
	}
	at.Y--
	c.Text(at, node.Caption(), canvas.Style{Size: captionSize, Color: captionInk.color()})
}

func drawBox(c canvas.Canvas, box layout.Box, radius float64, look look) {
	const pieces = 4
	left, top, right, bottom := box.X+radius, box.Y+radius, box.X+box.Width-radius, box.Y+box.Height-radius
	var rim []canvas.Point
	for quarter, centre := range []canvas.Point{{X: right, Y: bottom}, {X: left, Y: bottom}, {X: left, Y: top}, {X: right, Y: top}} {
		for piece := range pieces + 1 {
			sin, cos := math.Sincos((float64(quarter) + float64(piece)/pieces) * math.Pi / 2)
			rim = append(rim, canvas.Point{X: centre.X + radius*cos, Y: centre.Y + radius*sin})
		}
	}
	c.Fill(rim, look.fill.color())
	c.Line(append(rim, rim[0]), canvas.Pen{Color: look.border.color(), Width: look.borderWidth})
}

// drawEdge joins the route's points with S-curves, and ends in an arrowhead.
func drawEdge(c canvas.Canvas, route []layout.Point) {
	const pieces = 20
	last := len(route) - 1
	tip := canvas.Point(route[last])
	base := tip.X - math.Copysign(arrowLength, tip.X-route[last-1].X)
	line := []canvas.Point{canvas.Point(route[0])}
	for i, to := range route[1:] {
		from := route[i]
		if i+1 == last {
			to.X = base
		}
		for piece := 1; piece < pieces && from.Y != to.Y; piece++ {
			t := float64(piece) / pieces
			line = append(line, canvas.Point{X: from.X + (to.X-from.X)*(1.5*t*(1-t)+t*t*t), Y: from.Y + (to.Y-from.Y)*t*t*(3-2*t)})
		}
		line = append(line, canvas.Point(to))
	}
	c.Line(line, canvas.Pen{Color: edgeInk.color(), Width: 1.25})
	c.Fill([]canvas.Point{tip, {X: base, Y: tip.Y - 3.5}, {X: base, Y: tip.Y + 3.5}}, edgeInk.color())
}

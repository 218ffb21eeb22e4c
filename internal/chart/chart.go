package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"example.com/flow/internal/canvas"
	"example.com/flow/internal/table"
)

// Chart is data that is ready to be drawn.
type Chart struct {
	// Assumed tells what was chosen or computed, and LeftOut what the picture does not show.
	Assumed, LeftOut []string

	options Options
	// yNames is empty when rows are counted, and xName when there are only values.
	xName, byName string
	yNames        []string
	xKind         scaleKind
	// labels name the places on an axis of categories.
	labels []string
	series []series

	x, y           axis
	title, caption string
	// marks draws the data, once the axes are in place.
	marks func(*frame)
}

// Read takes in all of rows and works out the chart.
func Read(ctx context.Context, rows table.Rows, o Options) (*Chart, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	r := reader{columns: rows.Columns()}
	if len(r.columns) == 0 {
		return nil, errNoRows
	}
	var err error
	if r.roles, err = assignRoles(r.columns, o); err != nil {
		return nil, err
	}
	if err := r.readAll(ctx, rows); err != nil {
		return nil, err
	}
	if r.rows == 0 {
		return nil, errNoRows
	}
	c := &Chart{options: o}
	c.takeSeries(&r)
	c.classifyX(&r)
	if o.Type == "" {
		c.options.Type = c.chooseType()
		c.assume("drew type:%s", c.options.Type)
	}
	if err := c.options.Check(); err != nil {
		return nil, fmt.Errorf("%w; add the type: that you want", err)
	}
	if err := c.plan(); err != nil {
		return nil, err
	}
	return c, nil
}

var errNoRows = errors.New("there are no rows to plot: look at the input, and at the query's conditions")

func (c *Chart) assume(format string, args ...any) {
	c.Assumed = append(c.Assumed, fmt.Sprintf(format, args...))
}

// chooseType never picks a type that would hide rows by adding them up.
func (c *Chart) chooseType() Type {
	switch o := c.options; {
	case c.xName == "":
		return Hist
	case len(c.yNames) == 0 && (o.Bins > 0 || c.xKind != categories && c.xKind != years && c.xKind != months):
		return Hist
	case len(c.yNames) == 0 || o.Stack:
		return Bar
	}
	rising := !slices.ContainsFunc(c.series, func(s series) bool { return !slices.IsSortedFunc(s.points, byX) })
	if !rising && c.xKind == numbers {
		return Scatter
	}
	repeats := slices.ContainsFunc(c.series, series.repeatsX)
	sideways := c.options.Horizontal != nil && *c.options.Horizontal
	switch {
	case repeats && (c.xKind == categories || sideways):
		return Box
	case repeats, c.xKind != categories && !sideways && c.interleaved():
		return Scatter
	case sideways, c.xKind == categories && !c.options.LogY:
		return Bar
	case c.xKind == categories:
		return Scatter
	case c.xKind == years && len(c.series) == 1 && len(c.series[0].points) <= fewBands && !c.options.LogY:
		return Bar
	}
	return Line
}

// interleaved reports whether the series take turns along x, as when by: names a property of each day. Lines would join what is far apart.
func (c *Chart) interleaved() bool {
	if len(c.series) < 2 {
		return false
	}
	total, places := 0, c.distinctX()
	spanned := 0.0
	for _, s := range c.series {
		own := emptyExtent()
		for _, p := range s.points {
			own.include(p.x)
		}
		total, spanned = total+len(s.points), spanned+max(0, own.high-own.low)
	}
	return total == len(places) && total > fewPoints && spanned > 1.5*(places[total-1]-places[0])
}

func (c *Chart) plan() error {
	kind := c.options.Type
	if kind == Hist && c.xName == "" {
		c.moveValuesToX()
	}
	if c.xKind == categories {
		if err := c.measureX(); err != nil {
			return err
		}
	}
	if c.options.LogX && c.xKind.isTime() {
		return fmt.Errorf("log:x needs numbers, and column %q holds dates", c.xName)
	}
	if err := c.dropUndrawable(); err != nil {
		return err
	}
	c.colourSeries()
	c.x = axis{title: capitalised(c.spoken(c.xName)), kind: c.xKind, log: c.options.LogX, labels: c.labels}
	c.y = axis{title: capitalised(c.subject()), log: c.options.LogY}
	c.title = capitalised(c.subject())
	if len(c.yNames) > 1 {
		c.y.title = ""
	}
	c.title += c.along()
	map[Type]func(){Bar: c.planBars, Line: c.planLines, Scatter: c.planScatter, Hist: c.planHistogram, Box: c.planBoxes}[kind]()
	override(&c.title, c.options.Title)
	override(&c.x.title, c.options.XLabel)
	override(&c.y.title, c.options.YLabel)
	return nil
}

func override(text, given *string) {
	if given != nil {
		*text = *given
	}
}

// measureX turns an x of text into numbers where the chart needs them. A line or
// scatter plot may have categories, but not what is a column of numbers with a stray word.
func (c *Chart) measureX() error {
	values, strays := make([]float64, len(c.labels)), []string{}
	for i, text := range c.labels {
		var ok bool
		if values[i], ok = parseNumber(strings.TrimPrefix(text, nullLabel)); !ok {
			strays = append(strays, text)
		}
	}
	kind := c.options.Type
	needed := kind == Hist || c.options.LogX
	meant := (kind == Line || kind == Scatter) && len(c.labels) > fewBands && len(strays) < len(c.labels)/2
	switch {
	case len(strays) > 0 && (needed || meant):
		return fmt.Errorf("x: column %q is not numeric: it holds %.40q; name a column of numbers, convert this one in a query, or write type:bar",
			c.xName, strays[0])
	case needed || meant:
		c.xKind, c.labels = numbers, nil
		c.moveX(func(x float64) float64 { return values[int(x)] })
	}
	return nil
}

// dropUndrawable takes out the points that have no place, and takes logarithms. A line keeps a NaN, as a gap.
func (c *Chart) dropUndrawable() error {
	var total, noX, noY, notPositive, drawn int
	for i, s := range c.series {
		kept := s.points[:0]
		for _, p := range s.points {
			total++
			switch {
			case math.IsNaN(p.x):
				noX++
			case math.IsNaN(p.y):
				noY++
			case c.options.LogX && p.x <= 0, c.options.LogY && p.y <= 0:
				notPositive++
			default:
				drawn++
			}
			p = point{logarithm(p.x, c.options.LogX), logarithm(p.y, c.options.LogY)}
			if !math.IsNaN(p.x) && (!math.IsNaN(p.y) || c.options.Type == Line) {
				kept = append(kept, p)
			}
		}
		c.series[i].points = kept
	}
	missing := "value"
	if len(c.yNames) == 1 {
		missing = c.yNames[0]
	}
	var reasons []string
	for _, r := range []struct {
		count int
		why   string
	}{{noX, "with no " + c.xName}, {noY, "with no " + missing}, {notPositive, "at or below zero on a log axis"}} {
		if r.count > 0 {
			reasons = append(reasons, grouped(r.count)+" "+r.why)
		}
	}
	if drawn == 0 {
		return fmt.Errorf("there is nothing to plot: of %s values, %s", grouped(total), list(reasons))
	}
	if drawn < total {
		c.LeftOut = append(c.LeftOut, fmt.Sprintf("left out %s of %s values: %s", grouped(total-drawn), grouped(total), list(reasons)))
	}
	c.series = slices.DeleteFunc(c.series, func(s series) bool { return len(s.points) == 0 })
	return nil
}

func logarithm(value float64, wanted bool) float64 {
	switch {
	case !wanted:
		return value
	case value > 0:
		return math.Log10(value)
	}
	return math.NaN()
}

// Draw writes the picture as "png", "svg" or "pdf", and warns of labels that it could not show.
func (c *Chart) Draw(ctx context.Context, w io.Writer, format string) (warnings []string, err error) {
	f := c.newFrame()
	var ok bool
	if f.Canvas, ok = canvas.New(format, f.width, f.height, cmp.Or(c.title, c.y.title)); !ok {
		return nil, fmt.Errorf("a plot is png, svg or pdf, not %q", format)
	}
	f.cancelled = ctx.Err
	if f.draw(); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if f.garbled != "" && format != "svg" {
		warnings = append(warnings, fmt.Sprintf("the font lacks some letters of %q, which show as boxes; an .svg uses its reader's fonts", f.garbled))
	}
	named := len(f.bottomTicks)
	if f.sideways {
		named = len(f.leftTicks)
	}
	if c.xKind == categories && named < len(f.x.labels) {
		warnings = append(warnings, fmt.Sprintf("there is room for %d of the %s labels of %s; size: makes more", named, grouped(len(f.x.labels)), c.xName))
	}
	return warnings, f.Finish(w)
}

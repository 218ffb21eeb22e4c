package cleaning

import (
	"fmt"
	"math"
	"slices"
)

// measurement refuses text, since leaving it out or counting it as 0 would give a wrong figure unsaid.
func measurement(function string, value any) (real float64, present bool, err error) {
	if isNull(value) {
		return 0, false, nil
	}
	real, present = asReal(value)
	if !present {
		text, _ := asText(value)
		return 0, false, fmt.Errorf("%s: %.40q is text, not a number; try_real(x) converts text, and gives NULL where it cannot", function, text)
	}
	return real, true, nil
}

type sample []float64

func (s *sample) add(function string, value any) error {
	real, present, err := measurement(function, value)
	if present {
		*s = append(*s, real)
	}
	return err
}

// picker gives the value at a fraction of the way through sorted values.
type picker func(sorted []float64, fraction float64) float64

func (s sample) at(fraction float64, pick picker) any {
	if len(s) == 0 {
		return nil
	}
	slices.Sort(s)
	return pick(s, fraction)
}

func between(sorted []float64, fraction float64) float64 {
	index, share := math.Modf(fraction * float64(len(sorted)-1))
	low := sorted[int(index)]
	if share == 0 {
		return low
	}
	return low + (sorted[int(index)+1]-low)*share
}

// nearest is the first value that has the fraction of all values at or below it.
func nearest(sorted []float64, fraction float64) float64 {
	count := float64(len(sorted))
	rank := math.Ceil(fraction * count)
	if (rank-1)/count >= fraction { // the product was rounded up, as 0.07*100 is
		rank--
	}
	return sorted[max(int(rank)-1, 0)]
}

type median struct{ values sample }

func (m *median) Step(value any) error { return m.values.add("median", value) }
func (m *median) Done() any            { return m.values.at(0.5, between) }

type percentile struct {
	name     string
	scale    float64
	pick     picker
	fraction float64
	started  bool
	values   sample
}

func newPercentile(name string, scale float64, pick picker) func() *percentile {
	return func() *percentile { return &percentile{name: name, scale: scale, pick: pick} }
}

func (p *percentile) Step(value, position any) error {
	at, ok := asReal(position)
	if !ok || at < 0 || at > p.scale || p.started && at/p.scale != p.fraction {
		return fmt.Errorf("%s: the second argument is a number from 0 to %g, the same for every row", p.name, p.scale)
	}
	p.fraction, p.started = at/p.scale, true
	return p.values.add(p.name, value)
}

func (p *percentile) Done() any { return p.values.at(p.fraction, p.pick) }

// deviation is the sample's standard deviation, by Welford's method.
type deviation struct{ count, mean, squares float64 }

func (d *deviation) Step(value any) error {
	real, present, err := measurement("stddev", value)
	if present {
		d.count++
		distance := real - d.mean
		d.mean += distance / d.count
		d.squares += distance * (real - d.mean)
	}
	return err
}

func (d *deviation) Done() any {
	if d.count < 2 {
		return nil
	}
	return math.Sqrt(d.squares / (d.count - 1))
}

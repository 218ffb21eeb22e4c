package chart

import (
	"math"
	"time"
)

// Lengths in seconds. Those of the month and year are means, and only serve to choose a period.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
	year   = 365.25 * day
	month  = year / 12
)

// period is a round length of time, in seconds.
type period float64

func toTime(seconds float64) time.Time { return time.Unix(int64(math.Floor(seconds)), 0).UTC() }

// periodAtLeast is never finer than the data.
func periodAtLeast(length float64, kind scaleKind) period {
	length = max(length, map[scaleKind]float64{months: month, days: day}[kind])
	for _, p := range []period{
		1, 2, 5, 15, 30, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour,
		day, 2 * day, week, 2 * week, month, 2 * month, 3 * month, 6 * month, year,
	} {
		if float64(p) >= length {
			return p
		}
	}
	return period(roundStep(length/year) * year)
}

// cover lists the starts of periods, from the one that holds low to the first after high. Weeks start on Monday.
func (p period) cover(low, high float64) []float64 {
	const firstMonday = 4 * day
	start := func(n int) float64 {
		return (math.Floor((low-firstMonday)/float64(p))+float64(n))*float64(p) + firstMonday
	}
	if p >= month {
		t, stride := toTime(low), int(math.Round(float64(p)/month))
		first := (t.Year()*12 + int(t.Month()) - 1) / stride * stride
		start = func(n int) float64 {
			return float64(time.Date(0, time.Month(first+n*stride+1), 1, 0, 0, 0, 0, time.UTC).Unix())
		}
	}
	starts := []float64{start(0)}
	for starts[len(starts)-1] <= high {
		starts = append(starts, start(len(starts)))
	}
	return starts
}

// timeTicks names the year or the date on a second line, and only where it changes.
func timeTicks(low, high float64, count int, kind scaleKind) (ticks []tick) {
	p := periodAtLeast((high-low)/float64(count), kind)
	fine, coarse := "15:04:05", "2 Jan 2006"
	switch {
	case p >= year:
		fine, coarse = "2006", ""
	case p >= month:
		fine, coarse = "Jan", "2006"
	case p >= day:
		fine, coarse = "2 Jan", "2006"
	case p >= minute:
		fine = "15:04"
	}
	said := ""
	for _, start := range p.cover(low, high) {
		if start < low || start > high {
			continue
		}
		lines := []string{toTime(start).Format(fine)}
		if context := toTime(start).Format(coarse); context != said {
			lines, said = append(lines, context), context
		}
		ticks = append(ticks, tick{start, lines})
	}
	return ticks
}

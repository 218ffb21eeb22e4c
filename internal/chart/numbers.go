package chart

import (
	"math"
	"strconv"
	"strings"
)

const minus = "−"

// grouped writes a count with thousands separators.
func grouped(count int) string { return decimal(float64(count), 0, true) }

func decimal(value float64, places int, separators bool) string {
	text := strconv.FormatFloat(math.Abs(value), 'f', places, 64)
	if separators {
		whole, _, _ := strings.Cut(text, ".")
		for i := len(whole) - 3; i > 0; i -= 3 {
			text = text[:i] + "," + text[i:]
		}
	}
	if value < 0 && strings.Trim(text, "0.") != "" {
		return minus + text
	}
	return text
}

func exponent(value float64) int { return int(math.Floor(math.Log10(value) + 1e-9)) }

// tickFormat writes numbers up to size so that those a step apart differ. Four digits get no separator, as they may be years.
func tickFormat(size, step float64) func(float64) string {
	power, last := exponent(size), exponent(step)
	write := func(value float64) string { return decimal(value, max(0, -last), power >= 4) }
	switch unit := power / 3 * 3; {
	case power >= 15 || power < -4:
		write = func(value float64) string { return scientific(value, power-last+1) }
	case power >= 6 && last >= unit-3:
		write = func(value float64) string {
			return decimal(value/math.Pow10(unit), max(0, unit-last), false) + string("MBT"[unit/3-2])
		}
	}
	return func(value float64) string {
		if value == 0 {
			return "0"
		}
		return write(value)
	}
}

func scientific(value float64, digits int) string {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(value, 'e', digits-1, 64), "e")
	if strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	n, _ := strconv.Atoi(power)
	return strings.ReplaceAll(mantissa+"e"+strconv.Itoa(n), "-", minus)
}

// valueFormat writes the values of bars on an axis that reaches size. None but zero comes out as zero.
func valueFormat(size float64, whole bool) func(float64) string {
	return func(value float64) string {
		own := math.Abs(value)
		if own == 0 {
			return "0"
		}
		step := math.Pow10(min(exponent(size)-2, exponent(own)))
		switch {
		case own >= 1e6 || own < 1e-4:
			return tickFormat(own, math.Pow10(exponent(own)-2))(value)
		case whole:
			step = 1
		}
		return decimal(value, max(0, -exponent(step)), size >= 1e4)
	}
}

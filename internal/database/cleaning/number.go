package cleaning

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// plainNumber rewrites a number as people write it in the way that strconv reads it.
// Separators of thousands must stand where they belong, so that 1,5 is never 15.
func plainNumber(text, decimalMark string) (string, bool) {
	text = strings.Replace(strings.TrimSpace(text), "−", "-", 1)
	sign := ""
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		sign, text = text[:1], text[1:]
	}
	exponent := ""
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, exponent = text[:i], text[i:]
	}
	whole, fraction, _ := strings.Cut(text, decimalMark)
	whole, ok := ungrouped(whole)
	if !ok || !allDigits(fraction) || whole+fraction == "" {
		return "", false
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		fraction = "." + fraction
	}
	return sign + "0" + whole + fraction + exponent, true
}

func ungrouped(whole string) (string, bool) {
	i := strings.IndexFunc(whole, func(r rune) bool { return r < '0' || r > '9' })
	if i < 0 {
		return whole, true
	}
	separator := []rune(whole[i:])[0]
	if i == 0 || i > 3 || whole[0] == '0' || !strings.ContainsRune(".,'’", separator) && !unicode.IsSpace(separator) {
		return "", false
	}
	groups := strings.Split(whole, string(separator))
	for _, group := range groups[1:] {
		if len(group) != 3 || !allDigits(group) {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func allDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// asNumber gives an int64, a float64, or nil for what is no number.
func asNumber(value any, decimalMark string) any {
	switch value.(type) {
	case int64, float64:
		return value
	}
	text, _ := asText(value)
	plain, ok := plainNumber(text, decimalMark)
	if !ok {
		return nil
	}
	if integer, err := strconv.ParseInt(plain, 10, 64); err == nil {
		return integer
	}
	if real, err := strconv.ParseFloat(plain, 64); err == nil {
		return real
	}
	return nil
}

func asReal(number any) (float64, bool) {
	if integer, ok := number.(int64); ok {
		return float64(integer), true
	}
	real, ok := number.(float64)
	return real, ok
}

func tryNumber(function string, value any, rest []any) (any, error) {
	mark, err := optional(function, rest, ".")
	if err != nil {
		return nil, err
	}
	if mark != "." && mark != "," {
		return nil, fmt.Errorf("%s: the decimal mark is '.' or ',', not %q", function, mark)
	}
	return asNumber(value, mark), nil
}

func tryInteger(value any, rest ...any) (any, error) {
	number, err := tryNumber("try_integer", value, rest)
	real, isReal := number.(float64)
	if !isReal {
		return number, err
	}
	// From 2^53 on a real stands for several integers.
	if real != math.Trunc(real) || math.Abs(real) >= 1<<53 {
		return nil, nil
	}
	return int64(real), nil
}

func tryReal(value any, rest ...any) (any, error) {
	number, err := tryNumber("try_real", value, rest)
	if real, ok := asReal(number); ok {
		return real, nil
	}
	return nil, err
}

func tryBoolean(value any) any {
	text, _ := asText(value)
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "yes", "y", "on", "1", "1.0":
		return true
	case "false", "f", "no", "n", "off", "0", "0.0":
		return false
	}
	return nil
}

// truncate cuts the number's shortest decimal spelling. Arithmetic would turn 4.35 into 4.34, since 4.35*100 is 434.99999999999994.
func truncate(value any, rest ...any) (any, error) {
	spelled, err := optional("truncate", rest, "0")
	if err != nil || len(rest) == 1 && isNull(rest[0]) {
		return nil, err
	}
	digits, err := strconv.Atoi(spelled)
	if err != nil {
		return nil, errors.New("truncate: the count of digits is a whole number")
	}
	switch number := asNumber(value, ".").(type) {
	case int64:
		return strconv.ParseInt(cutDigits(strconv.FormatInt(number, 10), min(digits, 0)), 10, 64)
	case float64:
		if math.IsInf(number, 0) {
			return number, nil
		}
		cut, err := strconv.ParseFloat(cutDigits(strconv.FormatFloat(number, 'f', -1, 64), digits), 64)
		if cut == 0 {
			return 0.0, err // never -0
		}
		return cut, err
	}
	return nil, nil
}

func cutDigits(decimal string, digits int) string {
	whole, fraction, _ := strings.Cut(decimal, ".")
	if digits > 0 {
		return whole + "." + fraction[:min(digits, len(fraction))]
	}
	kept := len(whole) + digits
	if kept <= strings.Count(whole, "-") {
		return "0"
	}
	return whole[:kept] + strings.Repeat("0", -digits)
}

// onNumber gives NULL outside the function's domain, as SQLite's optional mathematical functions do.
func onNumber(function func(float64) float64) func(any) any {
	return func(value any) any {
		real, ok := asReal(asNumber(value, "."))
		if !ok {
			return nil
		}
		return finite(function(real))
	}
}

// onFraction leaves integers as they are.
func onFraction(function func(float64) float64) func(any) any {
	onReal := onNumber(function)
	return func(value any) any {
		if integer, ok := asNumber(value, ".").(int64); ok {
			return integer
		}
		return onReal(value)
	}
}

func power(base, exponent any) any {
	x, hasBase := asReal(asNumber(base, "."))
	y, hasExponent := asReal(asNumber(exponent, "."))
	if !hasBase || !hasExponent {
		return nil
	}
	return finite(math.Pow(x, y))
}

func finite(real float64) any {
	if math.IsNaN(real) || math.IsInf(real, 0) {
		return nil
	}
	return real
}

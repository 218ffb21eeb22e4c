// Package cleaning owns the functions that flow adds to SQLite's SQL. They are
// plain Go over SQLite's values (int64, float64, string, []byte, and nil or a
// nil []byte for NULL), and import no driver.
package cleaning

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Function is one SQL function. All are deterministic.
type Function struct {
	Name string
	// Impl is the function or, for an aggregate, what makes a value with the methods Step and Done.
	Impl      any
	Aggregate bool
}

// Functions lists them all. They share caches, so each connection needs a list of its own.
func Functions() []Function {
	patterns := patternCache{}
	return []Function{
		{Name: "upper", Impl: onText(strings.ToUpper)},
		{Name: "lower", Impl: onText(strings.ToLower)},
		{Name: "title", Impl: onText(title)},
		{Name: "unaccent", Impl: onText(unaccent)},
		{Name: "squish", Impl: onText(squish)},
		{Name: "stem", Impl: stem},
		{Name: "split", Impl: split},
		{Name: "split_part", Impl: splitPart},
		{Name: "regexp", Impl: patterns.operator},
		{Name: "regexp_like", Impl: patterns.like},
		{Name: "regexp_extract", Impl: patterns.extract},
		{Name: "regexp_replace", Impl: patterns.replace},
		{Name: "try_integer", Impl: tryInteger},
		{Name: "try_real", Impl: tryReal},
		{Name: "try_boolean", Impl: tryBoolean},
		{Name: "try_date", Impl: tryDate},
		{Name: "try_timestamp", Impl: tryTimestamp},
		{Name: "truncate", Impl: truncate},
		{Name: "floor", Impl: onFraction(math.Floor)},
		{Name: "ceil", Impl: onFraction(math.Ceil)},
		{Name: "sqrt", Impl: onNumber(math.Sqrt)},
		{Name: "exp", Impl: onNumber(math.Exp)},
		{Name: "ln", Impl: onNumber(math.Log)},
		{Name: "log10", Impl: onNumber(math.Log10)},
		{Name: "power", Impl: power},
		{Name: "median", Impl: func() *median { return &median{} }, Aggregate: true},
		{Name: "percentile", Impl: newPercentile("percentile", 100, between), Aggregate: true},
		{Name: "percentile_cont", Impl: newPercentile("percentile_cont", 1, between), Aggregate: true},
		{Name: "percentile_disc", Impl: newPercentile("percentile_disc", 1, nearest), Aggregate: true},
		{Name: "stddev", Impl: func() *deviation { return &deviation{} }, Aggregate: true},
	}
}

// asText gives any value but NULL as text.
func asText(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case []byte:
		return string(v), v != nil
	case int64:
		return strconv.FormatInt(v, 10), true
	case float64:
		text := strconv.FormatFloat(v, 'f', -1, 64)
		if v == math.Trunc(v) && !math.IsInf(v, 0) {
			text += ".0" // as SQLite writes it
		}
		return text, true
	}
	return "", false
}

func isNull(value any) bool {
	blob, isBlob := value.([]byte)
	return value == nil || isBlob && blob == nil
}

// optional gives a function's one optional argument, as text.
func optional(function string, rest []any, otherwise string) (string, error) {
	if len(rest) > 1 {
		return "", fmt.Errorf("%s: too many arguments", function)
	}
	if len(rest) == 1 {
		if text, ok := asText(rest[0]); ok {
			return text, nil
		}
	}
	return otherwise, nil
}

package columnar

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"example.com/flow/internal/table"
)

const secondsADay = 24 * 60 * 60

// meaning says what a column's stored values stand for.
type meaning struct {
	holds table.Type
	// read's result is valid until its next call.
	read func(parquet.Value) table.Value
}

func convertedType(element *format.SchemaElement) deprecated.ConvertedType {
	if !element.ConvertedType.Valid {
		return -1
	}
	return element.ConvertedType.V
}

func meaningOf(element *format.SchemaElement) meaning {
	switch logical := element.LogicalType.Value.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return meaning{table.Text, readText}
	case *format.DecimalType:
		return decimals(int(logical.Scale))
	case *format.DateType:
		return dates()
	case *format.TimeType:
		return clocks(logical.Unit.Value.Duration())
	case *format.TimestampType:
		return timestamps(logical.Unit.Value.Duration(), logical.IsAdjustedToUTC)
	case *format.IntType:
		if !logical.IsSigned {
			return meaning{table.Integer, readUnsigned}
		}
	case *format.UUIDType:
		return meaning{table.Text, readUUID}
	case *format.Float16Type:
		return meaning{table.Real, readHalf}
	case *format.NullType:
		return meaning{table.Text, func(parquet.Value) table.Value { return table.Value{} }}
	}
	return oldMeaningOf(element)
}

// oldMeaningOf goes by the annotations that came before logical types.
func oldMeaningOf(element *format.SchemaElement) meaning {
	switch convertedType(element) {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return meaning{table.Text, readText}
	case deprecated.Decimal:
		return decimals(int(element.Scale.V))
	case deprecated.Date:
		return dates()
	case deprecated.TimeMillis:
		return clocks(time.Millisecond)
	case deprecated.TimeMicros:
		return clocks(time.Microsecond)
	case deprecated.TimestampMillis:
		return timestamps(time.Millisecond, true)
	case deprecated.TimestampMicros:
		return timestamps(time.Microsecond, true)
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return meaning{table.Integer, readUnsigned}
	case deprecated.Interval:
		return meaning{table.Text, readInterval}
	}
	return plainMeaningOf(element.Type.V)
}

func plainMeaningOf(physical format.Type) meaning {
	switch physical {
	case format.Boolean:
		return meaning{table.Boolean, func(v parquet.Value) table.Value { return table.BoolValue(v.Boolean()) }}
	case format.Int32, format.Int64:
		return meaning{table.Integer, func(v parquet.Value) table.Value { return table.IntValue(signed(v)) }}
	case format.Int96:
		return meaning{table.Timestamp, readInt96}
	case format.Float:
		return meaning{table.Real, readFloat}
	case format.Double:
		return meaning{table.Real, func(v parquet.Value) table.Value { return table.RealValue(v.Double()) }}
	}
	return meaning{table.Blob, func(v parquet.Value) table.Value { return table.BlobValue(bytesOf(v)) }}
}

// bytesOf checks the kind, since the library takes any value for a pointer and a length.
func bytesOf(v parquet.Value) []byte {
	if kind := v.Kind(); kind != parquet.ByteArray && kind != parquet.FixedLenByteArray {
		panic("a column of " + kind.String() + " is marked as holding bytes")
	}
	return v.ByteArray()
}

func signed(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func readText(v parquet.Value) table.Value { return table.TextValue(bytesOf(v)) }

func readUnsigned(v parquet.Value) table.Value {
	if v.Kind() == parquet.Int32 {
		return table.IntValue(int64(v.Uint32()))
	}
	if v.Int64() < 0 {
		return table.NumberValue(strconv.AppendUint(nil, v.Uint64(), 10))
	}
	return table.IntValue(v.Int64())
}

// readFloat gives 0.1 for the 32-bit float that prints as 0.1, not 0.10000000149011612.
func readFloat(v parquet.Value) table.Value {
	f := float64(v.Float())
	if f != math.Trunc(f) {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', -1, 32), 64)
	}
	return table.RealValue(f)
}

func readHalf(v parquet.Value) table.Value {
	bits := binary.LittleEndian.Uint16(bytesOf(v))
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	return table.RealValue(math.Copysign(f, float64(int16(bits))))
}

func readUUID(v parquet.Value) table.Value {
	id := [16]byte(bytesOf(v))
	return table.TextValue(fmt.Appendf(nil, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
}

// readInterval spells months, days and milliseconds as an ISO 8601 duration.
func readInterval(v parquet.Value) table.Value {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(bytesOf(v)[4*i:]) }
	return table.TextValue(fmt.Appendf(nil, "P%dM%dDT%sS", part(0), part(1), strconv.FormatFloat(float64(part(2))/1000, 'f', -1, 64)))
}

// decimals hands over every digit, so that the rules for numbers can tell if a real would lose any.
func decimals(scale int) meaning {
	const mostDigits = 1000
	if scale < 0 || scale > mostDigits {
		panic(fmt.Sprintf("a decimal has the scale %d", scale))
	}
	holds := table.Real
	if scale == 0 {
		holds = table.Integer
	}
	var text []byte
	var n, wrap big.Int
	return meaning{holds, func(v parquet.Value) table.Value {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			text = strconv.AppendInt(text[:0], signed(v), 10)
		} else {
			stored := bytesOf(v)
			if len(stored) > mostDigits {
				panic(fmt.Sprintf("a decimal has %d bytes", len(stored)))
			}
			if n.SetBytes(stored); len(stored) > 0 && stored[0] >= 0x80 {
				n.Sub(&n, wrap.Lsh(wrap.SetInt64(1), uint(8*len(stored))))
			}
			text = n.Append(text[:0], 10)
		}
		if scale > 0 {
			text = withPoint(text, scale)
		}
		return table.NumberValue(text)
	}}
}

func withPoint(digits []byte, scale int) []byte {
	sign := 0
	if digits[0] == '-' {
		sign = 1
	}
	for len(digits)-sign <= scale {
		digits = slices.Insert(digits, sign, '0')
	}
	return slices.Insert(digits, len(digits)-scale, '.')
}

// moment is a date or a timestamp if its year has four digits, and else text.
func moment(t time.Time, kind table.Kind, text []byte) table.Value {
	if year := t.Year(); year < 0 || year > 9999 {
		kind = table.KindText
	}
	return table.Value{Kind: kind, Data: text}
}

// endless spells the values that DuckDB and others use for no limit.
func endless(n, largest int64) (table.Value, bool) {
	switch n {
	case largest:
		return table.TextValue([]byte("infinity")), true
	case -largest:
		return table.TextValue([]byte("-infinity")), true
	}
	return table.Value{}, false
}

func dates() meaning {
	var text []byte
	return meaning{table.Date, func(v parquet.Value) table.Value {
		if value, ok := endless(signed(v), math.MaxInt32); ok {
			return value
		}
		t := time.Unix(signed(v)*secondsADay, 0).UTC()
		text = t.AppendFormat(text[:0], time.DateOnly)
		return moment(t, table.KindDate, text)
	}}
}

func sinceEpoch(count int64, unit time.Duration) time.Time {
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC()
}

const timestampLayout = time.DateTime + ".999999999"

func timestamps(unit time.Duration, inUTC bool) meaning {
	layout := timestampLayout
	if inUTC {
		layout += "Z07:00"
	}
	var text []byte
	return meaning{table.Timestamp, func(v parquet.Value) table.Value {
		if value, ok := endless(signed(v), math.MaxInt64); ok {
			return value
		}
		t := sinceEpoch(signed(v), unit)
		text = t.AppendFormat(text[:0], layout)
		return moment(t, table.KindTimestamp, text)
	}}
}

// readInt96 reads Spark's and Impala's timestamps: the nanoseconds of a Julian day.
func readInt96(v parquet.Value) table.Value {
	const unixEpoch = 2440588
	words := v.Int96()
	t := time.Unix((int64(int32(words[2]))-unixEpoch)*secondsADay, int64(words[1])<<32|int64(words[0])).UTC()
	return moment(t, table.KindTimestamp, t.AppendFormat(nil, timestampLayout))
}

func clocks(unit time.Duration) meaning {
	var text []byte
	return meaning{table.Text, func(v parquet.Value) table.Value {
		// The hours are counted apart, since a day may end at 24:00:00.
		text = fmt.Appendf(text[:0], "%02d", signed(v)/int64(time.Hour/unit))
		text = sinceEpoch(signed(v), unit).AppendFormat(text, ":04:05.999999999")
		return table.TextValue(text)
	}}
}

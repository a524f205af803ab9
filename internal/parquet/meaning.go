package parquet

import (
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"logkiln/internal/batch"
	"logkiln/internal/clock"
)

// meaning says how a leaf's stored values become a batch's.
type meaning struct {
	typ batch.Type
	// convert turns the stored values into typ, where they are not that already.
	convert func(v *values)
	// isWall marks times without a zone.
	isWall bool
}

// values are decoded values, none of them NULL. As stored, whole numbers and booleans are in Int,
// floats in Float, and all else is bytes in Text.
type values struct {
	batch.Column
	arena batch.Arena
}

// logicalType returns the element's annotation, from the older form where it has only that.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch e.ConvertedType.V {
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	}
	return nil
}

func meaningOf(leaf *node, groups []format.RowGroup) meaning {
	logical := logicalType(leaf.SchemaElement)
	switch physical := leaf.Type.V; physical {
	case format.Boolean:
		return meaning{typ: batch.Bool}
	case format.Double:
		return meaning{typ: batch.Float}
	case format.Float:
		return meaning{typ: batch.Float, convert: shortestFloats}
	case format.Int96:
		return fromBytes(batch.Time, int96Time)
	case format.Int32, format.Int64:
		return integerMeaning(leaf, logical, groups)
	}
	if decimal, ok := logical.(*format.DecimalType); ok {
		return decimalMeaning(leaf, decimal, groups)
	}
	_, isUUID := logical.(*format.UUIDType)
	_, isHalf := logical.(*format.Float16Type)
	switch {
	case isUUID:
		return meaning{typ: batch.Text, convert: func(v *values) {
			v.Text = mapped(v.Text, v.Text, func(b string) string { return uuid.UUID(batch.Bytes(b)).String() })
		}}
	case isHalf:
		return meaning{typ: batch.Float, convert: func(v *values) { v.Float = mapped(v.Float, v.Text, halfFloat) }}
	case leaf.ConvertedType.V == deprecated.Interval:
		return fromBytes(batch.Duration, interval)
	}
	return meaning{typ: batch.Text}
}

func integerMeaning(leaf *node, logical format.LogicalTypeValue, groups []format.RowGroup) meaning {
	switch t := logical.(type) {
	case *format.DateType:
		return meaning{typ: batch.Date}
	case *format.TimestampType:
		m := meaning{typ: batch.Time, isWall: !t.IsAdjustedToUTC}
		switch t.Unit.Value.Duration() {
		case time.Millisecond:
			m.convert = eachInt(func(n int64) int64 { return n * 1000 })
		case time.Nanosecond:
			m.convert = eachInt(func(n int64) int64 { return clock.FloorDiv(n, 1000) })
		}
		return m
	case *format.TimeType:
		unit := t.Unit.Value.Duration()
		return intsAsText(func(dst []byte, n int64) []byte {
			return time.Time{}.Add(time.Duration(n)*unit).AppendFormat(dst, "15:04:05.999999999")
		})
	case *format.DecimalType:
		if scale := math.Pow10(int(t.Scale)); t.Scale != 0 {
			return meaning{typ: batch.Float, convert: func(v *values) {
				v.Float = mapped(v.Float, v.Int, func(n int64) float64 { return float64(n) / scale })
			}}
		}
	case *format.IntType:
		switch {
		case t.IsSigned:
		case leaf.Type.V == format.Int32:
			return meaning{typ: batch.Int, convert: eachInt(func(n int64) int64 { return int64(uint32(n)) })}
		case !allBounds(leaf, groups, func(bound []byte) bool { return len(bound) == 8 && bound[7] < 0x80 }):
			return intsAsText(func(dst []byte, n int64) []byte { return strconv.AppendUint(dst, uint64(n), 10) })
		}
	}
	return meaning{typ: batch.Int}
}

// decimalMeaning keeps whole numbers exact: as text, unless they are known to fit an Int.
func decimalMeaning(leaf *node, decimal *format.DecimalType, groups []format.RowGroup) meaning {
	const int64Digits = 18
	switch {
	case decimal.Scale != 0:
		exponent := "e" + strconv.Itoa(-int(decimal.Scale))
		return meaning{typ: batch.Float, convert: func(v *values) {
			v.Float = mapped(v.Float, v.Text, func(b string) float64 {
				value, _ := strconv.ParseFloat(bigInteger(b).String()+exponent, 64)
				return value
			})
		}}
	case decimal.Precision <= int64Digits || allBounds(leaf, groups, func(bound []byte) bool { return bigInteger(string(bound)).IsInt64() }):
		return fromBytes(batch.Int, func(b string) int64 { return bigInteger(b).Int64() })
	}
	return meaning{typ: batch.Text, convert: func(v *values) {
		v.Text = mapped(v.Text, v.Text, func(b string) string { return bigInteger(b).String() })
	}}
}

// allBounds reports whether every chunk of the leaf that has values has bounds, which pass the test.
func allBounds(leaf *node, groups []format.RowGroup, test func(bound []byte) bool) bool {
	for i := range groups {
		meta := &groups[i].Columns[leaf.firstLeaf].MetaData
		s := &meta.Statistics
		if s.NullCount != meta.NumValues && (len(s.MinValue) == 0 || len(s.MaxValue) == 0 || !test(s.MinValue) || !test(s.MaxValue)) {
			return false
		}
	}
	return true
}

// bounds reads the statistics of a leaf that is stored as whole numbers and read as such.
func (n *node) bounds(statistics *format.Statistics) (low, high int64, ok bool) {
	size := storedSize(n.SchemaElement)
	if n.Type.V != format.Int32 && n.Type.V != format.Int64 || n.typ == batch.Text || n.typ == batch.Float ||
		len(statistics.MinValue) != size || len(statistics.MaxValue) != size {
		return 0, 0, false
	}
	var v values
	if v.readPlain(n.SchemaElement, append(statistics.MinValue[:size:size], statistics.MaxValue...), 2) != nil {
		return 0, 0, false
	}
	if n.convert != nil {
		n.convert(&v)
	}
	if low, high = v.Int[0], v.Int[1]; n.isWall {
		// No zone is a day from UTC.
		low, high = min(low, low-clock.Day), max(high, high+clock.Day)
	}
	return low, high, low <= high
}

// mapped returns change of each of from, reusing into, which may be from.
func mapped[From, To any](into []To, from []From, change func(From) To) []To {
	into = batch.Resized(into, len(from))
	for i, value := range from {
		into[i] = change(value)
	}
	return into
}

func eachInt(change func(int64) int64) func(*values) {
	return func(v *values) { v.Int = mapped(v.Int, v.Int, change) }
}

func fromBytes(typ batch.Type, read func(string) int64) meaning {
	return meaning{typ: typ, convert: func(v *values) { v.Int = mapped(v.Int, v.Text, read) }}
}

func intsAsText(appendText func([]byte, int64) []byte) meaning {
	return meaning{typ: batch.Text, convert: func(v *values) {
		v.Text = mapped(v.Text, v.Int, func(n int64) string { return v.arena.Keep(appendText(v.arena.Reserve(24), n)) })
	}}
}

// shortestFloats gives 32-bit floats the value that they print as: 0.1, not 0.10000000149.
func shortestFloats(v *values) {
	var digits [32]byte
	for i, value := range v.Float {
		v.Float[i], _ = strconv.ParseFloat(batch.View(strconv.AppendFloat(digits[:0], value, 'e', -1, 32)), 64)
	}
}

// int96Time reads the nanoseconds of a day, then its Julian number. Spark and Hive write UTC.
func int96Time(stored string) int64 {
	const julianDayOf1970 = 2440588
	b := batch.Bytes(stored)
	day := int64(int32(binary.LittleEndian.Uint32(b[8:]))) - julianDayOf1970
	return day*clock.Day + int64(binary.LittleEndian.Uint64(b))/1000
}

// interval reads months, days and milliseconds. A month counts as 30 days, as in SQL.
func interval(stored string) int64 {
	part := func(i int) int64 { return int64(binary.LittleEndian.Uint32(batch.Bytes(stored)[4*i:])) }
	return (part(0)*30+part(1))*int64(24*time.Hour) + part(2)*int64(time.Millisecond)
}

func halfFloat(stored string) float64 {
	bits := binary.LittleEndian.Uint16(batch.Bytes(stored))
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// bigInteger reads two's complement, most significant byte first.
func bigInteger(stored string) *big.Int {
	n := new(big.Int).SetBytes(batch.Bytes(stored))
	if stored != "" && stored[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	return n
}

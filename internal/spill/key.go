package spill

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"

	"logkiln/internal/batch"
)

// A sort key is a sequence of values, each written so that comparing bytes compares the values,
// with NULL last. A value starts with a tag. A number has eight bytes after it, and text ends at
// textEnd, with any NUL of its own written as textNUL.
const (
	tagValue = 0
	tagNull  = 1
	textEnd  = "\x00\x01"
	textNUL  = "\x00\xff"
	signBit  = 1 << 63
)

// OrderInt returns a word that orders as the integer does.
func OrderInt(value int64) uint64 { return uint64(value) ^ signBit }

// IntOf undoes OrderInt.
func IntOf(word uint64) int64 { return int64(word ^ signBit) }

// OrderFloat returns a word that orders as the number does. As in SQL, the two zeros are one
// value, and so are all NaNs, which come after infinity.
func OrderFloat(value float64) uint64 {
	switch {
	case math.IsNaN(value):
		return math.MaxUint64
	case value < 0:
		return ^math.Float64bits(value)
	}
	return math.Float64bits(value) | signBit
}

// FloatOf undoes OrderFloat.
func FloatOf(word uint64) float64 {
	if word&signBit == 0 {
		return math.Float64frombits(^word)
	}
	return math.Float64frombits(word ^ signBit)
}

// AppendNull appends NULL, of any type, to a sort key.
func AppendNull(key []byte) []byte { return append(key, tagNull) }

// AppendNumber appends a word from OrderInt or OrderFloat to a sort key.
func AppendNumber(key []byte, word uint64) []byte {
	return binary.BigEndian.AppendUint64(append(key, tagValue), word)
}

// AppendText appends text to a sort key.
func AppendText(key []byte, text string) []byte {
	key = append(key, tagValue)
	for at := strings.IndexByte(text, 0); at >= 0; at = strings.IndexByte(text, 0) {
		key, text = append(append(key, text[:at]...), textNUL...), text[at+1:]
	}
	return append(append(key, text...), textEnd...)
}

// Reverse makes one value of a sort key order largest first, still with NULL last.
func Reverse(value []byte) {
	for i := 1; i < len(value); i++ {
		value[i] = ^value[i]
	}
}

// ValueLen returns the length of the value that a sort key starts with.
func ValueLen(key []byte, of batch.Type, reversed bool) int {
	switch {
	case key[0] == tagNull:
		return 1
	case of != batch.Text:
		return 9
	case reversed:
		return 1 + bytes.Index(key[1:], []byte{^textEnd[0], ^textEnd[1]}) + len(textEnd)
	}
	for at := 1; ; at += len(textNUL) {
		if at += bytes.IndexByte(key[at:], 0); key[at+1] == textEnd[1] {
			return at + len(textEnd)
		}
	}
}

// ReadValue sets a row of a column to the value that a sort key starts with, and returns the rest.
func ReadValue(key []byte, column *batch.Column, row int, arena *batch.Arena) []byte {
	size := ValueLen(key, column.Type, false)
	switch {
	case key[0] == tagNull:
		column.SetNull(row)
	case column.Type == batch.Text:
		escaped := key[1 : size-len(textEnd)]
		text := arena.Reserve(len(escaped))
		for at := bytes.IndexByte(escaped, 0); at >= 0; at = bytes.IndexByte(escaped, 0) {
			text, escaped = append(text, escaped[:at+1]...), escaped[at+len(textNUL):]
		}
		column.Text[row] = arena.Keep(append(text, escaped...))
	case column.Type == batch.Float:
		column.Float[row] = FloatOf(binary.BigEndian.Uint64(key[1:]))
	default:
		column.Int[row] = IntOf(binary.BigEndian.Uint64(key[1:]))
	}
	return key[size:]
}

// Leading returns a word for the value that a sort key starts with: a number as it is written there,
// the first eight bytes of text padded with zeros, or all ones for NULL.
func Leading(key []byte, of batch.Type) uint64 {
	switch {
	case key[0] == tagNull:
		return math.MaxUint64
	case of != batch.Text:
		return binary.BigEndian.Uint64(key[1:])
	}
	var word uint64
	for at, shift := 1, 56; shift >= 0 && (key[at] != 0 || key[at+1] == textNUL[1]); at, shift = at+1, shift-8 {
		if word |= uint64(key[at]) << shift; key[at] == 0 {
			at++
		}
	}
	return word
}

package spill

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strings"

	"logkiln/internal/batch"
)

// A sort key is a sequence of values, each written so that comparing bytes compares the values,
// with NULL last. A value starts with a tag. A number's tag lies as many steps above tagPositive, or
// below its inverse, as significant bytes follow. Text ends at textEnd, and writes NUL as textNUL.
const (
	tagText     = 0x01
	tagPositive = 0x80
	tagNull     = 0xff
	textEnd     = "\x00\x01"
	textNUL     = "\x00\xff"
	signBit     = 1 << 63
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
	value := IntOf(word)
	size := (bits.Len64(uint64(value^value>>63)) + 7) / 8
	key = binary.BigEndian.AppendUint64(append(key, byte(tagPositive+size)^byte(value>>63)), uint64(value)<<(64-8*size))
	return key[:len(key)-8+size]
}

// readNumber returns the word that a sort key starts with, and the length of it there.
func readNumber(key []byte) (word uint64, length int) {
	value := ^int64(int8(key[0])) >> 63
	length = 1 + int((key[0]^byte(value))-tagPositive)
	for _, digit := range key[1:length] {
		value = value<<8 | int64(digit)
	}
	return OrderInt(value), length
}

// AppendText appends text to a sort key.
func AppendText(key []byte, text string) []byte {
	key = append(key, tagText)
	for at := strings.IndexByte(text, 0); at >= 0; at = strings.IndexByte(text, 0) {
		key, text = append(append(key, text[:at]...), textNUL...), text[at+1:]
	}
	return append(append(key, text...), textEnd...)
}

// AppendValue appends a row of a column to a sort key.
func AppendValue(key []byte, column *batch.Column, row int) []byte {
	switch {
	case column.Null[row]:
		return AppendNull(key)
	case column.Type == batch.Text:
		return AppendText(key, column.Text[row])
	case column.Type == batch.Float:
		return AppendNumber(key, OrderFloat(column.Float[row]))
	}
	return AppendNumber(key, OrderInt(column.Int[row]))
}

// Reverse makes one value of a sort key order largest first, still with NULL last.
func Reverse(value []byte) {
	if value[0] != tagNull {
		for i := range value {
			value[i] = ^value[i]
		}
	}
}

// ValueLen returns the length of the value that a sort key starts with, reversed or not.
func ValueLen(key []byte) int {
	switch key[0] {
	case tagNull:
		return 1
	case tagText:
		return bytes.Index(key, []byte(textEnd)) + len(textEnd)
	case ^byte(tagText):
		return bytes.Index(key, []byte{^textEnd[0], ^textEnd[1]}) + len(textEnd)
	}
	_, length := readNumber(key)
	return length
}

// ReadValue sets a row of a column to the value that a sort key starts with, and returns the rest.
// The text may lie in the key.
func ReadValue(key []byte, column *batch.Column, row int) []byte {
	switch key[0] {
	case tagNull:
		column.SetNull(row)
		return key[1:]
	case tagText:
		end := bytes.IndexByte(key, 0)
		if key[end+1] == textEnd[1] {
			column.Text[row] = batch.View(key[1:end])
			return key[end+len(textEnd):]
		}
		end = ValueLen(key)
		column.Text[row] = strings.ReplaceAll(batch.View(key[1:end-len(textEnd)]), textNUL, "\x00")
		return key[end:]
	}
	word, length := readNumber(key)
	SetNumber(column, row, word)
	return key[length:]
}

// SetNumber sets a row from a word of OrderInt or, in a float column, OrderFloat.
func SetNumber(column *batch.Column, row int, word uint64) {
	if column.Type == batch.Float {
		column.Float[row] = FloatOf(word)
	} else {
		column.Int[row] = IntOf(word)
	}
}

// Leading returns a word for the value that a sort key starts with: a number's own, the first eight
// bytes of text padded with zeros, or all ones for NULL.
func Leading(key []byte) uint64 {
	if key[0] == tagNull {
		return math.MaxUint64
	}
	if key[0] != tagText {
		word, _ := readNumber(key)
		return word
	}
	var word uint64
	for at, shift := 1, 56; shift >= 0 && (key[at] != 0 || key[at+1] == textNUL[1]); at, shift = at+1, shift-8 {
		if word |= uint64(key[at]) << shift; key[at] == 0 {
			at++
		}
	}
	return word
}

package parse

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"logkiln/internal/batch"
	"logkiln/internal/vector"
)

func randomText(random *rand.Rand, length int, pieces ...string) string {
	var text strings.Builder
	for text.Len() < length {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String() + "\n"
}

func TestAdvanceAgreesWithPlainGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	moved := 0
	for range 500 {
		literal := []string{" ", " [", `] "`, `" "`, `"`, `" is a long one`}[random.IntN(6)]
		s := step{literal: literal, offset: uint32(max(strings.IndexByte(literal, '"'), 0)), list: random.IntN(3) == 0, final: random.IntN(3) == 0}
		end := newPlainEnd(&s)
		plain := randomText(random, 2000, literal, " ", `"`, ",", ":", "\n", "é", "a", strings.Repeat("b", 70))
		text := batch.View(slices.Grow([]byte(plain), 2*wordBytes))
		var marks vector.Marks
		marks.Mark(batch.Bytes(text), vector.NewSet(literal[s.offset:s.offset+1]))

		var cursors []cursor
		for row := range uint32(random.IntN(100)) {
			at := random.IntN(len(text))
			cursors = append(cursors, cursor{uint32(at), uint32(at + strings.IndexByte(text[at:], '\n')), row})
		}
		wantCursors, n := slices.Clone(cursors), len(cursors)
		spans, wantSpans, unsure, wantUnsure := make([]span, n), make([]span, n), make([]int32, n), make([]int32, n)
		unsure = unsure[:advance(&end, marks.Index(), text, cursors, spans, unsure)]
		wantUnsure = wantUnsure[:advancePlain(&end, marks.Index(), text, wantCursors, wantSpans, wantUnsure)]
		if !slices.Equal(cursors, wantCursors) || !slices.Equal(spans, wantSpans) || !slices.Equal(unsure, wantUnsure) {
			t.Fatalf("the two differ for %+v in %q", s, text)
		}
		moved += n - len(unsure)
	}
	if moved < 1000 {
		t.Errorf("only %d cursors moved, so little was compared", moved)
	}
}

func TestNoCellIsOpenWhereTheFramerIsSure(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	sure := 0
	for range 20_000 {
		text := randomText(random, random.IntN(20), `"`, `"`, ",", " ", "\n", "a")
		if !(recordFramer{','}).surelyClosed(text) {
			continue
		}
		sure++
		for cell := range quotedCells(text, new(vector.Marks), ',', true, false) {
			if int(cell.end) == len(text) {
				t.Fatalf("%q ends within a cell", text)
			}
		}
	}
	if sure < 1000 {
		t.Errorf("the framer was sure of only %d texts", sure)
	}
}

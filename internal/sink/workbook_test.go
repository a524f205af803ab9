package sink

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestWorkbook(t *testing.T) {
	long := strings.Repeat("p", 40)
	out := mustWrite(t, Options{As: "xlsx"},
		rowsOf("video", "text:text n:int t:time d:date b:bool s:duration",
			"=1+1", 32, morning, 17115, 1, 1_500_000_000,
			"007\x1b广东", int64(1234567890123456789), nil, -100_000, nil, nil),
		rowsOf(long+"/1", "a:int"), rowsOf(long+"/2", "a:int"))
	book, err := excelize.OpenReader(strings.NewReader(out))
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	same(t, strings.Join(book.GetSheetList(), " "), "video "+long[:31]+" "+long[:29]+"_2")
	rows, err := book.GetRows("video")
	same(t, fmt.Sprintf("%q %v", rows, err), `[["text" "n" "t" "d" "b" "s"] ["=1+1" "32" "2016-11-10 00:01:02" "2016-11-10" "TRUE" "1.5"] ["007\\x1b广东" "1234567890123456789" "" "1696-03-17"]] <nil>`)
	for cell, want := range map[string]excelize.CellType{
		"A2": excelize.CellTypeInlineString, "B2": excelize.CellTypeUnset, "C2": excelize.CellTypeUnset, // unset is a number
		"E2": excelize.CellTypeBool, "B3": excelize.CellTypeInlineString,
	} {
		if got, err := book.GetCellType("video", cell); got != want {
			t.Errorf("%s has type %v, want %v; %v", cell, got, want, err)
		}
	}
}

func TestWorkbookLimits(t *testing.T) {
	defer func(rows int) { sheetRows = rows }(sheetRows)
	sheetRows = 2
	mustWrite(t, Options{As: "xlsx"}, rowsOf("", "a:text", "x", strings.Repeat("省", excelize.TotalCellChars)))
	for want, table := range map[string]filledTable{
		"more than the 2 rows that a sheet holds":        rowsOf("", "a:int", 1, 2, 3),
		"a in row 2 has more than the 32,767 characters": rowsOf("", "a:text", "x", strings.Repeat("x", excelize.TotalCellChars+1)),
	} {
		if _, _, err := write(t.Context(), Options{As: "xlsx"}, table); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

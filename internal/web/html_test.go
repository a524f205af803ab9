package web_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"logkiln/internal/account"
	"logkiln/internal/aggregate"
	"logkiln/internal/batch"
	"logkiln/internal/format"
	"logkiln/internal/report"
	"logkiln/internal/sink"
	"logkiln/internal/web"
)

const markup = `</script><b>bold</b><img src=x onerror=alert(1)>{{title}}<!--`

func streamOf(fields []batch.Field, rows ...[]any) batch.Stream {
	b := batch.New(fields)
	b.Rows = len(rows)
	for i, column := range b.Columns {
		column.Resize(b.Rows)
		for row := range rows {
			switch value := rows[row][i].(type) {
			case nil:
				column.SetNull(row)
			case string:
				column.Text[row] = value
			case float64:
				column.Float[row] = value
			case int:
				column.Int[row] = int64(value)
			}
		}
	}
	return batch.Of(batch.Schema{Fields: fields, Zone: time.FixedZone("+08:00", 8*3600)}, b)
}

func save(t *testing.T, about web.About, tables []sink.Table, results []sink.Result) (string, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "page.html")
	output, err := web.OpenHTML(t.Context(), web.HTMLOptions{Destination: file, About: about}, tables)
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	return file, output.Write(t.Context(), results, &account.Summary{
		Format: "test", Zone: "+08:00", Files: 1, Bytes: 2500, Counts: account.Counts{Read: 1012, Kept: 5, Filtered: 1000, Rejected: 4, Skipped: 3},
		Places: []account.PlaceData{{Name: "DB-IP", Credit: "IP Geolocation by DB-IP", URL: "https://db-ip.com"}},
	})
}

func openReport(t *testing.T, lang string) *tab {
	t.Helper()
	const minute = 60_000_000
	log := streamOf(
		[]batch.Field{{Name: "minute", Type: batch.Time}, {Name: "visitor"}, {Name: "path"}, {Name: "province"}, {Name: "bytes", Type: batch.Int, Bytes: true}, {Name: "error", Type: batch.Bool}},
		[]any{0, "a", markup, "广东省", 900, 0},
		[]any{0, "a", markup, "广东省", 900, 1},
		[]any{2 * minute, "b", "/large", "广东省", 10_000, 0},
		[]any{3 * minute, "c", "", "Bavaria", 5, 0},
		[]any{nil, "c", nil, nil, 0, 0})
	definition := format.Report{
		Counts: "requests",
		Totals: []format.Measure{{Sum: "bytes", As: "bytes"}, {Sum: "error", As: "errors"}},
		Panels: []format.Panel{
			{Name: "path", Title: "Paths", TitleZH: "路径", By: []string{"path"}, Measures: []format.Measure{{Sum: "bytes"}}, Sort: "count"},
			{Name: "province", By: []string{"province"}, All: true},
		},
	}
	planned, err := report.New(definition, format.Roles{Time: "time"}, log.Schema(), report.Options{Limit: 10, Chinese: lang == "zh"})
	if err != nil {
		t.Fatal(err)
	}
	results, release, err := planned.Run(t.Context(), log, aggregate.Options{Threads: 1, Memory: 64 << 20})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = release() }()
	file, err := save(t, web.About{Lang: lang, Inputs: []string{"/private/<i>&.log"}, Where: "path != '</script>'", Report: definition}, planned.Tables(), results)
	if err != nil {
		t.Fatal(err)
	}
	return openTab(t, "file://"+file)
}

func TestSavedReport(t *testing.T) {
	b := openReport(t, "en")
	b.expect("title, h1, header code", "<i>&.log · logkiln", "<i>&.log", "path != '</script>'")
	b.expect(".totals .card", "Requests5", "Visitors3", "Bytes11.8 kB", "Error share20.0%")
	b.expect("footer dd", "1,012", "5", "1,000", "4", "3", "0", "1 file, 2.5 kB", "+08:00")
	b.expect(`footer a[href="https://db-ip.com"]`, "IP Geolocation by DB-IP")

	const paths = "[data-panel=path] tbody tr"
	b.expect(paths, markup+"|2|40.0%|1.8 kB", "(empty)|1|20.0%|5 B", "/large|1|20.0%|10 kB", "Unknown|1|20.0%|0 B")
	b.expect("td b, img")
	b.click("[data-panel=path] th:nth-child(4) button")
	b.expect(paths+" td:nth-child(4)", "10 kB", "1.8 kB", "5 B", "0 B")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.expect(paths+" td:nth-child(4)", "0 B", "5 B", "1.8 kB", "10 kB")

	b.expect(".tile:not(.shade0), figcaption b", "Guangdong3", "1", "1")
	if tiles := b.texts(".tile"); len(tiles) != 34 {
		t.Errorf("got %d tiles, want 34", len(tiles))
	}

	b.do(chromedp.Focus(chromedp.CSS(".timeline .plot")), chromedp.KeyEvent(kb.ArrowRight))
	b.expect(".tip", "1970-01-01 08:00 – 08:01Requests 2")
	b.expect(".timeline p", "Not drawn, with no time or one far from the rest: 1. The table has them.")

	b.do(chromedp.EmulateViewport(360, 700))
	if over := evaluate[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
		t.Errorf("the page is %d pixels wider than a phone", over)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.requests) != 1 {
		t.Errorf("the page must load nothing but itself, and loaded %q", b.requests)
	}
}

func TestChineseAndThemes(t *testing.T) {
	b := openReport(t, "zh")
	b.expect(".totals dt", "请求数", "访客数", "流量", "错误率")
	b.expect("[data-panel=path] h2, .tile:not(.shade0) span", "路径", "广东")

	var inks []string
	look := func(media, scheme string) {
		params := emulation.SetEmulatedMediaParams{Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, params); err != nil {
			t.Fatal(err)
		}
		inks = append(inks, evaluate[string](b, "getComputedStyle(document.body).color"))
	}
	look("screen", "light")
	look("screen", "dark")
	look("print", "dark")
	look("screen", "dark")
	b.click("header button")
	look("screen", "dark")
	if light, dark := inks[0], inks[1]; light == dark || !slices.Equal(inks, []string{light, dark, light, dark, light}) {
		t.Errorf("got the inks %q; want light, dark, light on paper, dark, and light after the switch", inks)
	}
}

func TestLoneResultKeepsItsValues(t *testing.T) {
	rows := streamOf(
		[]batch.Field{{Name: "id", Type: batch.Int}, {Name: "time", Type: batch.Time}, {Name: "x", Type: batch.Float}, {Name: "constructor"}},
		[]any{math.MaxInt64, 1_500_000, math.Inf(1), "NULL"},
		[]any{12345, nil, 0.125, nil})
	file, err := save(t, web.About{}, []sink.Table{{Schema: rows.Schema()}}, []sink.Result{{Rows: rows}})
	if err != nil {
		t.Fatal(err)
	}
	b := openTab(t, "file://"+file)
	b.expect("tr", "id|time|x|constructor", "9223372036854775807|1970-01-01 08:00:01.5|+Inf|NULL", "12345|NULL|0.125|NULL")
	b.expect("tr:last-child .absent", "NULL", "NULL")
}

func TestTooManyRowsAreRefused(t *testing.T) {
	rows := streamOf([]batch.Field{{Name: "text"}}, slices.Repeat([][]any{{strings.Repeat("x", 1<<20)}}, 33)...)
	file, err := save(t, web.About{}, []sink.Table{{Schema: rows.Schema()}}, []sink.Result{{Rows: rows}})
	if _, missing := os.Stat(file); !errors.Is(err, web.ErrTooLarge) || missing == nil {
		t.Errorf("got %v, and the file's state is %v", err, missing)
	}
}

package web_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"logkiln/internal/cli"
	"logkiln/internal/loggen"
)

// Few enough lines that no count has a thousands separator.
const logLines = 900

func writeLog(t *testing.T, seed uint64) string {
	t.Helper()
	var text bytes.Buffer
	file := filepath.Join(t.TempDir(), "site.log")
	if err := loggen.Write(&text, "combined", loggen.Options{Seed: seed, Lines: logLines, Days: 2}); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func logkiln(t *testing.T, args ...string) []string {
	t.Helper()
	var out, errs strings.Builder
	if code := cli.Run(t.Context(), args, cli.Streams{Out: &out, Err: &errs}); code != 0 {
		t.Fatalf("%q: exit %d: %s", args, code, &errs)
	}
	return strings.FieldsFunc(out.String(), func(r rune) bool { return r == '\t' || r == '\n' })
}

// top returns the cells that `top` prints.
func top(t *testing.T, file string, args ...string) []string {
	t.Helper()
	return logkiln(t, append([]string{"top", file, "--no-header"}, args...)...)
}

func openDashboard(t *testing.T, args ...string) *tab {
	t.Helper()
	from, to := io.Pipe()
	var errs strings.Builder
	ended := make(chan int, 1)
	go func() {
		ended <- cli.Run(t.Context(), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), cli.Streams{Out: to, Err: &errs})
		to.Close()
	}()
	t.Cleanup(func() {
		if code := <-ended; code != 130 {
			t.Errorf("serve ended with %d: %s", code, &errs)
		}
	})
	url, err := bufio.NewReader(from).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return openTab(t, strings.TrimSpace(url))
}

const countFigure = "[data-panel=totals] .card:first-child dt + dd"

// expectTop waits until the page shows what `top` gives with some flags.
func (b *tab) expectTop(file string, flags ...string) {
	b.Helper()
	b.expect("[data-panel=totals] .card:nth-child(-n+2) dt + dd", top(b.T, file, append(flags, "--distinct", "visitor")...)...)
	b.expect("[data-panel=ip] td:nth-child(-n+2)", top(b.T, file, append(flags, "--by", "ip")...)...)
}

func (b *tab) typeWhere(text string) {
	b.Helper()
	evaluate[bool](b, "document.querySelector('[name=where]').select(), true")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=where]"), text+kb.Enter))
}

func TestFiltersGiveWhatTopGives(t *testing.T) {
	file := writeLog(t, 1)
	b := openDashboard(t, file, "--token", "a secret; & more")
	b.expectTop(file)

	b.click("[data-panel=status] tbody tr:first-child td:last-child")
	b.expect(".chip", "status = 200")
	b.expectTop(file, "--where", "status = 200")
	b.click(`.tile[title^="广东省"]`)
	b.expectTop(file, "--where", "status = 200 AND province = '广东省'")
	b.typeWhere("bytes > 20000 OR path = '/'")
	b.expectTop(file, "--where", "status = 200 AND province = '广东省' AND (bytes > 20000 OR path = '/')")
	b.do(chromedp.Reload())
	b.expectTop(file, "--where", "status = 200 AND province = '广东省' AND (bytes > 20000 OR path = '/')")

	evaluate[bool](b, "history.go(-2), true")
	b.expectTop(file, "--where", "status = 200")
	download := evaluate[string](b, "document.querySelector('[data-panel=status] a').href")
	csv, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("fetch(`"+download+"`).then(r => r.text())", chromedp.EvalAwaitPromise))
	if want := "status,count\n200," + top(t, file, "--where", "status = 200")[0] + "\n"; csv != want {
		t.Errorf("downloaded %q, %v; want %q", csv, err, want)
	}

	b.typeWhere("staus = 1")
	b.do(chromedp.WaitVisible(chromedp.CSS(".error")))
	if got := b.texts(".error")[0]; !strings.Contains(got, `did you mean "status"?`) {
		t.Errorf("got %q", got)
	}
	b.click(".chips .more")
	b.expect(".error")
	b.expectTop(file)
}

func TestTimelineSelectsAndCompares(t *testing.T) {
	file := writeLog(t, 2)
	b := openDashboard(t, file)
	slots := evaluate[[][]float64](b, `[...document.querySelectorAll(".timeline .slot")].map(e => e.getBoundingClientRect()).map(r => [r.x + r.width / 2, r.y + 50])`)
	b.do(chromedp.DragAndDropXY(slots[35][0], slots[35][1], slots[24][0], slots[24][1], 4))
	b.expect(".chip", "2025-03-11 00:00 – 12:00")
	b.expectTop(file, "--since", "2025-03-11", "--until", "2025-03-11 12:00")

	b.click("[name=compare]")
	b.expect(".chips .aside", "Previous period: 2025-03-10 12:00 – 2025-03-11 00:00")
	before := top(t, file, "--since", "2025-03-10 12:00", "--until", "2025-03-11")[0]
	if got := b.texts(countFigure + " + dd")[0]; !strings.HasSuffix(got, " from "+before) {
		t.Errorf("got %q, want a change from %s", got, before)
	}

	b.do(chromedp.Focus(chromedp.CSS(".timeline .plot")), chromedp.KeyEvent(kb.Home))
	b.do(chromedp.KeyEvent(kb.ArrowRight, chromedp.KeyModifiers(chromedp.ModifierShift)))
	b.expect(".timeline .marked:nth-child(2)", "")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.expect(".chip", "2025-03-11 00:00 – 00:30")
}

func TestClickKeepsVideosAndArticlesApart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "result.txt")
	line := func(kind string) string { return "192.0.2.1,10/Nov/2016:00:01:02 +0800,10,54 ," + kind + ",7\n" }
	if err := os.WriteFile(file, []byte(line("video")+line("video")+line("article")), 0o600); err != nil {
		t.Fatal(err)
	}
	b := openDashboard(t, file)
	b.click("[data-panel=city] tbody tr")
	b.expect(".chip", "city IS NULL AND type = 'video' AND id = 7")
	b.click(".chip")
	b.expect(countFigure, "3")
	b.click("[data-panel=article] tbody button")
	b.expect(countFigure, "1")
}

func TestNewLinesShowAsText(t *testing.T) {
	file := writeLog(t, 3)
	b := openDashboard(t, file)
	b.click("[name=rows]")
	const path = "/it's</script><b>bold</b>"
	log, err := os.OpenFile(file, os.O_APPEND|os.O_WRONLY, 0)
	if err == nil {
		_, err = log.WriteString(strings.Repeat(`192.0.2.9 - - [11/Mar/2025:10:00:00 +0800] "GET `+path+` HTTP/1.1" 404 1 "-" "curl/8"`+"\n", 50))
		err = errors.Join(err, log.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	b.expect(countFigure, "950")
	b.click("[data-panel=not_found] tbody button")
	b.expect(countFigure, "50")
	b.expect(".rows .more", "Show 35 more")
	if cells := b.texts(".rows tbody tr:first-child td"); !slices.Contains(cells, path) {
		t.Errorf("the first row is %q", cells)
	}
	b.expect("td b, .chip b")
}

func TestTableIsFollowedAsItIsLoaded(t *testing.T) {
	first, second, table := writeLog(t, 4), writeLog(t, 5), filepath.Join(t.TempDir(), "table")
	logkiln(t, "load", first, "--into", table)
	b := openDashboard(t, table)
	b.expectTop(first)
	logkiln(t, "load", second, "--into", table)
	b.expect(countFigure, "1,800")
	logkiln(t, "compact", table, "--drop-before", "2025-03-11")
	b.click("[data-panel=status] tbody tr:first-child button")
	b.expectTop(table, "--where", "status = 200")
}

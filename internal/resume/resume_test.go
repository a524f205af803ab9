package resume

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"logkiln/internal/source"
)

// reader follows a folder as a loader would. Its state is the number of whole lines.
type reader struct {
	*testing.T
	dir               string
	stored            []byte
	whole, unfinished map[int64]string
	plan              *Plan[int]
}

func newReader(t *testing.T) *reader {
	return &reader{T: t, dir: t.TempDir(), stored: []byte("null"), whole: map[int64]string{}, unfinished: map[int64]string{}}
}

func (r *reader) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *reader) write(name, content string) {
	data := []byte(content)
	if strings.HasSuffix(name, ".gz") {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		_, _ = w.Write(data)
		r.check(w.Close())
		data = packed.Bytes()
	}
	r.check(os.WriteFile(filepath.Join(r.dir, name), data, 0o600))
	// One old time for all, which is the worst case for stamps.
	r.check(os.Chtimes(filepath.Join(r.dir, name), time.Unix(1e9, 0), time.Unix(1e9, 0)))
}

func (r *reader) remove(name string) { r.check(os.RemoveAll(filepath.Join(r.dir, name))) }

// try returns the text that was new.
func (r *reader) try(options Options) (string, error) {
	var ledger Ledger[int]
	r.check(json.Unmarshal(r.stored, &ledger))
	files, err := source.Expand(r.Context(), []string{r.dir}, nil)
	r.check(err)
	if r.plan, err = ledger.Plan(r.Context(), files, options); err != nil {
		return "", err
	}
	var all strings.Builder
	r.stored, err = json.Marshal(r.plan.Done(func(i int) (int64, int) {
		step := r.plan.Steps[i]
		content, err := files[step.File].OpenRange(r.Context(), step.Start, step.End, nil)
		r.check(err)
		defer content.Close()
		text, err := io.ReadAll(content)
		r.check(err)
		all.Write(text)
		if step.ReplacesAll {
			r.whole[step.Log], r.unfinished[step.Log] = "", ""
		}
		if step.State != strings.Count(r.whole[step.Log], "\n") || step.ReplacesUnfinished != (r.unfinished[step.Log] != "") {
			r.Errorf("wrong step %+v", step)
		}
		end := bytes.LastIndexByte(text, '\n') + 1
		r.whole[step.Log] += string(text[:end])
		r.unfinished[step.Log] = string(text[end:])
		return step.Start + int64(end), step.State + bytes.Count(text, []byte("\n"))
	}))
	return all.String(), err
}

func (r *reader) wantNew(options Options, want string) {
	r.Helper()
	got, err := r.try(options)
	if r.check(err); got != want {
		r.Fatalf("read %d bytes %.60q, want %d bytes %.60q", len(got), got, len(want), want)
	}
}

func (r *reader) wantLogs(want ...string) {
	r.Helper()
	var got []string
	for id := range maps.Keys(r.whole) {
		got = append(got, r.whole[id]+r.unfinished[id])
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		r.Fatalf("has %.60q, want %.60q", got, want)
	}
}

func lines(name string, from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "10.0.0.1,10/Nov/2016:00:01:02 +0800,10,54,%s,%d\n", name, i)
	}
	return text.String()
}

func TestGrowthCopiesAndRotation(t *testing.T) {
	// The largest goes past what is hashed in full.
	for _, n := range []int{2, 40, 3000, 330_000} {
		r, none := newReader(t), Options{}
		first, second, third := lines("a", 0, n), lines("a", n, n+7), lines("a", n+7, 2*n+9)
		r.write("log", first+second[:20])
		r.wantNew(none, first+second[:20])
		r.wantNew(none, "")
		r.write("log", first+second)
		r.wantNew(none, second)

		r.write("copy", first+second)
		r.write("cut", first+second[:70])
		r.write("holed", strings.Repeat("\x00", 300_000)+first)
		if r.wantNew(none, ""); len(r.plan.Copies) != 3 || r.plan.Unchanged != 1 {
			t.Errorf("copies %v, unchanged %d", r.plan.Copies, r.plan.Unchanged)
		}
		r.write("log.1.gz", first+second+third)
		r.write("log", strings.Repeat("\x00", len(first))+lines("b", 0, 3))
		r.wantNew(none, lines("b", 0, 3)+third)
		r.wantNew(none, "")
		r.wantLogs(first+second+third, lines("b", 0, 3))
	}
}

func TestLogsThatBeginAlikeAreReadInFull(t *testing.T) {
	for _, shared := range []int{1, 5, 200} {
		for _, rest := range []string{lines("b", 0, 1+shared/8), lines("b", 0, 50), lines("b", 0, 500), "10.9.9.9," + strings.Repeat("x", 20*shared*4)} {
			r := newReader(t)
			a, b := lines("h", 0, shared)+lines("a", 0, 50), lines("h", 0, shared)+rest
			r.write("a", a)
			r.wantNew(Options{}, a)
			r.write("b", b)
			r.wantNew(Options{}, b)
		}
	}
}

func TestAShorterLogThatDiffersOnlyAtItsEndIsNoCopy(t *testing.T) {
	for _, shared := range []int{1, 1000, 30_000} {
		r, head := newReader(t), lines("h", 0, shared)
		a, b, c := head+lines("a", 0, 9), head+lines("b", 0, 2), head+strings.TrimSpace(lines("a", 10, 11))
		r.write("a.gz", a)
		r.write("b", b)
		r.wantNew(Options{}, a+b)
		r.write("c", c)
		r.write("copy", head+lines("b", 0, 1))
		r.wantNew(Options{}, c)
		r.wantNew(Options{}, "")
	}
}

func TestSourcesKeepEqualLogsApart(t *testing.T) {
	r, text := newReader(t), lines("a", 0, 30)
	r.write("log", text)
	r.wantNew(Options{Source: "web1"}, text)
	r.wantNew(Options{Source: "web2"}, text)
	r.wantNew(Options{Source: "web1"}, "")
}

func TestAnEditedLogIsRefusedOrReplaced(t *testing.T) {
	text := lines("a", 0, 100)
	for _, edited := range []string{strings.Replace(text, "a,50", "a,fifty", 1), "# title\n" + text, lines("a", 1, 120)} {
		r := newReader(t)
		r.write("log", text)
		r.wantNew(Options{}, text)
		r.write("log", edited)
		if _, err := r.try(Options{}); err == nil || !strings.Contains(err.Error(), "--reload") {
			t.Errorf("got %v", err)
		}
		r.wantNew(Options{Reload: true}, edited)
		r.wantLogs(edited)
	}
}

func TestReloadLeavesTheRotatedLogOfTheSameName(t *testing.T) {
	r, header := newReader(t), "#Fields: a b\n"
	r.write("log", header+lines("a", 0, 9))
	r.wantNew(Options{}, header+lines("a", 0, 9))
	r.write("log", header)
	r.wantNew(Options{Reload: true}, "")
	r.write("log", header+lines("b", 0, 9))
	r.wantNew(Options{Reload: true}, header+lines("b", 0, 9))
	r.wantLogs(header+lines("a", 0, 9), header+lines("b", 0, 9))
}

func TestVerifySeesRotationButNotGrowth(t *testing.T) {
	r := newReader(t)
	r.write("log", lines("a", 0, 500))
	r.wantNew(Options{}, lines("a", 0, 500))
	r.write("log", lines("a", 0, 600))
	r.check(r.plan.Verify(t.Context()))
	for _, now := range []string{lines("b", 0, 600), ""} {
		if r.write("log", now); !errors.Is(r.plan.Verify(t.Context()), ErrChanged) {
			t.Errorf("%.20q passed for the old log", now)
		}
	}
}

func TestAnyHistoryOfALogGivesEachLineOnce(t *testing.T) {
	for seed := range uint64(60) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newReader(t)
		var finished []string
		future, written, hole := lines("g0", 0, 2000), 0, ""
		for range 25 {
			switch random.IntN(6) {
			case 0: // rotation, by renaming or by copying and truncating
				if written < 60 {
					continue
				}
				finished = append(finished, future[:written])
				r.write(fmt.Sprint("log.", len(finished), []string{"", ".gz"}[random.IntN(2)]), hole+future[:written])
				hole = strings.Repeat("\x00", written*random.IntN(2))
				future, written = lines(fmt.Sprint("g", len(finished)), 0, 2000), 0
				r.remove("log")
			case 1:
				if written >= 60 {
					r.write("backup", future[:written])
				}
			case 2, 3:
				// Every generation's first line begins alike, so less than a line could be any of them.
				written += 60 + random.IntN(1<<random.IntN(12))
				r.write("log", hole+future[:written])
			default:
				_, err := r.try(Options{Reload: random.IntN(5) == 0})
				r.check(err)
			}
		}
		_, err := r.try(Options{})
		if r.check(err); written > 0 {
			finished = append(finished, future[:written])
		}
		r.wantLogs(finished...)
	}
}

// Tables store fingerprints, so one that changed would have every log loaded again.
func TestFingerprintsNeverChange(t *testing.T) {
	r := newReader(t)
	r.write("log", lines("a", 0, 700_000))
	_, err := r.try(Options{Source: "web1"})
	r.check(err)
	log := r.plan.logs[0]
	if got := fmt.Sprintf("%s %08x", log.Hash, crc32.ChecksumIEEE(slices.Concat(log.Marks, log.Sketch))); got != "30c1be77001d1e06 37d89741" {
		t.Errorf("got %s", got)
	}
}

package scan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/loggen"
)

func generate(t *testing.T, name string, options loggen.Options) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := loggen.Write(&text, name, options); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func writeLog(t *testing.T, path string, text []byte, compress bool) string {
	t.Helper()
	if compress {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write(text); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		text = packed.Bytes()
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// outcome is all that a scan gives.
type outcome struct {
	rows    *batch.Batch
	rejects []account.Reject
	summary account.Summary
	tallies []Tally
}

func scanAll(t *testing.T, in *Input, request Request) (all outcome) {
	t.Helper()
	request.OnReject = func(reject account.Reject) error {
		reject.Origin = batch.Origin{}
		all.rejects = append(all.rejects, reject)
		return nil
	}
	s, err := in.Select(request)
	if err == nil {
		all.rows, err = batch.Collect(t.Context(), s)
	}
	if err != nil {
		t.Fatal(err)
	}
	all.summary, all.tallies = s.Summary(), s.Tallies()
	for i := range all.tallies {
		all.tallies[i].Undeclared = nil
	}
	return all
}

func openLogs(t *testing.T, options Options, paths ...string) *Input {
	t.Helper()
	in, err := Open(t.Context(), paths, options)
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestEveryFormatIsDetectedAndReadAlikeHoweverTheWorkIsCut(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	random := rand.New(rand.NewPCG(11, 12))
	variants := map[string]string{"combined-forwarded": "combined", "combined-timed": "combined", "syslog-5424": "syslog"}
	for _, name := range loggen.Names() {
		t.Run(name, func(t *testing.T) {
			text := generate(t, name, loggen.Options{Seed: 1, Lines: 300, NonASCII: true, BadPercent: 3})
			folder := t.TempDir()
			paths := []string{filepath.Join(folder, "a"), filepath.Join(folder, "b"), filepath.Join(folder, "c")}
			var want outcome
			for round := range 4 {
				options := Options{Threads: 1}
				if round > 0 {
					options = Options{Threads: 1 + random.IntN(5), ChunkBytes: 1 + random.IntN(3000), SplitBytes: 1 + random.IntN(20000)}
				}
				for _, path := range paths {
					writeLog(t, path, text, round > 0 && random.IntN(2) == 0)
				}
				in := openLogs(t, options, paths...)
				got := scanAll(t, in, Request{Fields: in.Schema().Names()})
				if round > 0 {
					if !reflect.DeepEqual(got, want) {
						t.Fatalf("%+v gave another result: %+v, not %+v", options, got.summary, want.summary)
					}
					continue
				}
				want = got
				counts := got.summary.Counts
				if detected := got.summary.Format; detected != name && detected != variants[name] {
					t.Errorf("detected as %s", detected)
				}
				if counts.Read != int64(3*bytes.Count(text, []byte("\n"))) || counts.Read != counts.Kept+counts.Rejected+counts.Skipped || counts.Kept < 3*270 {
					t.Errorf("the counts are %+v", counts)
				}
				if bare := scanAll(t, in, Request{}).summary; bare.Kept != counts.Kept || bare.Rejected != counts.Rejected {
					t.Errorf("without fields the counts are %+v, not %+v", bare.Counts, counts)
				}
			}
		})
	}
}

func TestRangesOfAShippedPlanAddUpToTheWhole(t *testing.T) {
	text := generate(t, "combined", loggen.Options{Seed: 2, Lines: 500, BadPercent: 5})
	in := openLogs(t, Options{}, writeLog(t, filepath.Join(t.TempDir(), "log"), text[:len(text)-1], false))
	request := Request{Fields: []string{"time", "path", "province"}, Partial: true}
	want := scanAll(t, in, request)

	var plan Plan
	if shipped, err := json.Marshal(in.Plan()); err != nil || json.Unmarshal(shipped, &plan) != nil {
		t.Fatal(err)
	}
	remote, err := FromPlan(plan)
	if err != nil {
		t.Fatal(err)
	}
	var rows *batch.Batch
	var tally Tally
	for start := int64(0); start < int64(len(text)); start += 7001 {
		request.Ranges = []Range{{Start: start, End: start + 7001}}
		part := scanAll(t, remote, request)
		if tally.Append(part.tallies[0]); start == 0 {
			rows = part.rows
		} else {
			rows.Append(part.rows)
		}
	}
	if !reflect.DeepEqual(rows, want.rows) || !reflect.DeepEqual(tally, want.tallies[0]) {
		t.Errorf("got %+v, want %+v", tally, want.tallies[0])
	}
	if lastLine := int64(bytes.LastIndexByte(text[:len(text)-1], '\n') + 1); tally.End != lastLine || tally.Unfinished.Read != 1 || tally.State.Read != 499 {
		t.Errorf("the unfinished line, at %d, is not kept apart: %+v", lastLine, tally)
	}
}

func TestLongLines(t *testing.T) {
	line := func(pathBytes int) string {
		return fmt.Sprintf(`192.0.2.1 - - [10/Nov/2016:00:01:02 +0800] "GET /%s HTTP/1.1" 200 5`+"\n", strings.Repeat("x", pathBytes-1))
	}
	text := []byte(line(1) + line(2<<20) + line(17<<20) + line(2))
	for _, compress := range []bool{false, true} {
		in := openLogs(t, Options{}, writeLog(t, filepath.Join(t.TempDir(), "log"), text, compress))
		got := scanAll(t, in, Request{Fields: []string{"path"}})
		var lengths []int
		for _, path := range got.rows.Columns[0].Text {
			lengths = append(lengths, len(path))
		}
		if !slices.Equal(lengths, []int{1, 2 << 20, 2}) || len(got.rejects) != 1 || got.rejects[0].Line != 3 || !strings.Contains(got.rejects[0].Reason, "16 MiB") {
			t.Errorf("paths of %d bytes, and %d rejects", lengths, len(got.rejects))
		}
	}
}

func TestAKeyFirstSeenLateIsNamedAndKept(t *testing.T) {
	const usual = `{"n":1,"pad":"` + "0123456789012345678901234567890123456789x" + `"}` + "\n"
	text := strings.Repeat(usual, 25000) + `{"n":"many","late":{"x":1}}` + "\n" + strings.Repeat(usual, 50000)
	in := openLogs(t, Options{}, writeLog(t, filepath.Join(t.TempDir(), "log"), []byte(text), false))
	got := scanAll(t, in, Request{Fields: []string{"extra"}})
	if extra := got.rows.Columns[0].Text[25000]; extra != `{"late.x":1,"n":"many"}` {
		t.Errorf("extra is %s", extra)
	}
	if notes := scanAll(t, in, Request{}).summary.Notes; len(notes) != 1 || !strings.Contains(notes[0], "extra: late.x.") {
		t.Errorf("the notes are %q", notes)
	}
}

package follow_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/filter"
	"logkiln/internal/follow"
	"logkiln/internal/scan"
)

// lines returns log lines whose field bytes runs from first to last.
func lines(first, last int) (text string) {
	for n := first; n <= last; n++ {
		text += fmt.Sprintf("192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] \"GET /%d HTTP/1.1\" 200 %d\n", n, n)
	}
	return text
}

func packed(text string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	fmt.Fprint(w, text)
	w.Close()
	return buffer.String()
}

type folder struct {
	*testing.T
	dir      string
	follower *follow.Follower
}

func newFolder(t *testing.T) *folder {
	t.Parallel()
	return &folder{T: t, dir: t.TempDir()}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *folder) add(name, text string) {
	f.Helper()
	file, err := os.OpenFile(f.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	f.check(err)
	_, err = file.WriteString(text)
	f.check(errors.Join(err, file.Close()))
}

func (f *folder) open(input string, stdin io.Reader) {
	f.Helper()
	var err error
	f.follower, err = follow.Open(f.Context(), follow.Options{
		Inputs: []string{input}, Scan: scan.Options{Stdin: stdin}, Memory: 1 << 20,
		Where: func(*scan.Input) (*filter.Expr, error) { return nil, nil },
	})
	f.check(err)
	f.Cleanup(func() { f.check(f.follower.Close()) })
}

func (f *folder) follow(input string, stdin io.Reader) {
	f.Helper()
	f.open(input, stdin)
	ended := make(chan error)
	go func() { ended <- f.follower.Run(f.Context(), func(string) {}) }()
	f.Cleanup(func() {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			f.Errorf("following ended with %v", err)
		}
	})
}

func (f *folder) await(holds func(*follow.State) (ok bool, got any)) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		state := f.follower.State()
		ok, got := holds(state)
		if ok {
			return
		}
		if time.Now().After(deadline) {
			f.Fatalf("got %v, with %+v and the problem %q", got, state.Summary.Counts, state.Problem)
		}
	}
}

// expect waits until each of the lines from first to last is there once, and no other was counted.
func (f *folder) expect(first, last int) {
	f.Helper()
	var want []int64
	for n := first; n <= last; n++ {
		want = append(want, int64(n))
	}
	f.await(func(state *follow.State) (bool, any) {
		selection, err := state.Rows.Select([]string{"bytes"}, nil, 1)
		if err != nil {
			return false, err
		}
		rows, err := batch.Collect(f.Context(), selection)
		f.check(err)
		got, counts := slices.Sorted(slices.Values(rows.Columns[0].Int)), state.Summary.Counts
		return slices.Equal(got, want) && counts.Read == int64(len(want)) && counts.Kept == counts.Read && state.Summary.Notes == nil, got
	})
}

func TestGrowthAndHalfWrittenLines(t *testing.T) {
	f := newFolder(t)
	f.add("a.log", strings.TrimSuffix(lines(1, 10), "\n"))
	f.follow(f.path("a.log"), nil)
	f.expect(1, 10)
	next := lines(11, 11)
	f.add("a.log", "\n"+next[:30])
	f.await(func(s *follow.State) (bool, any) { return s.Summary.Rejected == 1, nil })
	f.add("a.log", next[30:len(next)-2]) // a row already, of 1 byte
	f.await(func(s *follow.State) (bool, any) { return s.Summary.Kept == 11, nil })
	f.add("a.log", next[len(next)-2:]+lines(12, 12))
	f.expect(1, 12)
	if got := f.follower.State().Summary.Bytes; got != int64(len(lines(1, 12))) {
		t.Errorf("got %d bytes, want %d", got, len(lines(1, 12)))
	}
}

// Each rotation has lines that only the old log got, before or after it was moved.
func TestRotation(t *testing.T) {
	rotations := map[string]func(f *folder){
		"rename": func(f *folder) {
			f.check(os.Rename(f.path("a.log"), f.path("a.log.1")))
			f.add("a.log.1", lines(6, 8))
		},
		"rename to anything": func(f *folder) {
			f.check(os.Rename(f.path("a.log"), f.path("old")))
			f.add("old", lines(6, 8))
		},
		"copy and truncate": func(f *folder) {
			f.add("a.log-20260301", lines(1, 8))
			f.check(os.Truncate(f.path("a.log"), 0))
		},
		"compress": func(f *folder) {
			f.add("a.log.1.gz", packed(lines(1, 8)))
			f.check(os.Remove(f.path("a.log")))
		},
	}
	for name, rotate := range rotations {
		for _, input := range []string{"a.log", "*.log", "."} {
			t.Run(name+" "+input, func(t *testing.T) {
				f := newFolder(t)
				f.add("a.log", lines(1, 5))
				f.follow(f.path(input), nil)
				f.expect(1, 5)
				if input != "." {
					f.add("a.log.2", lines(100, 105)) // named like a rotation, and no input
				}
				rotate(f)
				f.add("a.log", lines(9, 10))
				f.expect(1, 10)
				f.add("a.log", lines(11, 11))
				f.expect(1, 11)
			})
		}
	}
}

func TestCopyIsReadOnceAndNamed(t *testing.T) {
	f := newFolder(t)
	f.add("a.log", lines(1, 5))
	f.add("b.log", lines(1, 3))
	f.follow(f.dir, nil)
	<-f.follower.Loaded()
	if got := f.follower.State().Summary; got.Kept != 5 || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "b.log") {
		t.Errorf("got %+v", got)
	}
}

func TestEmptyAtFirst(t *testing.T) {
	f := newFolder(t)
	f.add("a.log", "")
	f.follow(f.path("a.log"), nil)
	<-f.follower.Loaded()
	f.add("a.log", lines(1, 3))
	f.expect(1, 3)
}

func TestEditedLogIsReadAfresh(t *testing.T) {
	f := newFolder(t)
	f.add("a.log", lines(1, 100))
	f.follow(f.path("a.log"), nil)
	f.expect(1, 100)
	f.add(".edited", lines(2, 100))
	f.check(os.Rename(f.path(".edited"), f.path("a.log")))
	f.expect(2, 100)
}

func TestBadFileIsNamedAndHoldsNothingUp(t *testing.T) {
	f := newFolder(t)
	f.add("a.log", lines(1, 3))
	f.follow(f.dir, nil)
	f.expect(1, 3)
	archive := packed(lines(5, 500))
	f.add("b.log.gz", archive[:len(archive)/2])
	f.add("a.log", lines(4, 4))
	f.expect(1, 4)
	f.await(func(s *follow.State) (bool, any) { return strings.Contains(s.Problem, "b.log.gz"), nil })
	f.add("b.log.gz", archive[len(archive)/2:])
	f.expect(1, 500)
	f.await(func(s *follow.State) (bool, any) { return s.Problem == "", nil })
}

func TestPipeShowsLinesAsTheyCome(t *testing.T) {
	f := newFolder(t)
	from, to := io.Pipe()
	defer to.Close()
	f.follow("-", from)
	fmt.Fprint(to, lines(1, 2))
	f.expect(1, 2)
	fmt.Fprint(to, lines(3, 3))
	f.expect(1, 3)
}

func TestMostlyUnreadableLogFailsTheStart(t *testing.T) {
	f := newFolder(t)
	f.add("a.log", lines(1, 100)+strings.Repeat("junk\n", 20))
	f.open(f.path("a.log"), nil)
	if err := f.follower.Run(t.Context(), nil); !errors.As(err, new(*scan.UnreadableError)) {
		t.Errorf("got %v", err)
	}
}

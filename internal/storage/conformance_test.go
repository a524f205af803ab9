package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"logkiln/internal/testenv"
)

// onEveryStore runs a test in a new folder, which does not exist yet, of each store.
func onEveryStore(t *testing.T, test func(t *testing.T, dir string)) {
	t.Run("local", func(t *testing.T) { test(t, Join(t.TempDir(), "new")) })
	t.Run("hdfs", func(t *testing.T) { test(t, remoteFolder(t, "LOGKILN_TEST_HDFS")) })
	t.Run("s3", func(t *testing.T) { test(t, remoteFolder(t, "LOGKILN_TEST_S3")) })
}

func remoteFolder(t *testing.T, variable string) string {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	dir := Join(testenv.Require(t, variable), fmt.Sprint("storage-", rand.Uint64()))
	t.Cleanup(func() { check(RemoveAll(context.WithoutCancel(t.Context()), dir)) })
	return Join(dir, "new")
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func put(t *testing.T, location, content string) {
	t.Helper()
	pending := must(Create(t.Context(), location))
	must(io.WriteString(pending, content))
	check(pending.Commit())
}

func wantContent(t *testing.T, location, want string) {
	t.Helper()
	if got, err := ReadFile(t.Context(), location); err != nil || string(got) != want {
		t.Fatalf("%s holds %.40q (%v), want %.40q", location, got, err, want)
	}
}

func wantMissing(t *testing.T, location string) {
	t.Helper()
	if _, err := Stat(t.Context(), location); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("%s: got %v, want it missing", location, err)
	}
}

// below lists locations as they are within dir, with a slash after folders.
func below(dir string, infos []Info) string {
	var names []string
	for _, info := range infos {
		name := strings.TrimPrefix(info.Location, dir+"/")
		if info.IsDir {
			name += "/"
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestAFileAppearsOnlyAtItsCommit(t *testing.T) {
	onEveryStore(t, func(t *testing.T, dir string) {
		location := Join(dir, "a b", "date=1", "日志 100%+?.txt")
		pending := must(Create(t.Context(), location))
		must(io.WriteString(pending, "old"))
		check(pending.Sync())
		wantMissing(t, location)
		check(pending.Commit())
		pending.Abort()
		wantContent(t, location, "old")

		pending = must(Create(t.Context(), location))
		must(io.WriteString(pending, "abandoned"))
		wantContent(t, location, "old")
		pending.Abort()
		if pending.Commit() == nil {
			t.Error("an abandoned file was committed")
		}
		wantContent(t, location, "old")

		put(t, location, "")
		wantContent(t, location, "")
		if got := must(List(t.Context(), Join(dir, "a b", "date=1"))); len(got) != 1 || got[0].Location != location {
			t.Errorf("the folder holds %v", got)
		}
	})
}

func TestMissingThingsAreNamed(t *testing.T) {
	onEveryStore(t, func(t *testing.T, dir string) {
		ctx, location := t.Context(), Join(dir, "absent")
		put(t, location+"-not", "x")
		_, statErr := Stat(ctx, location)
		_, listErr := List(ctx, location)
		_, openErr := Open(ctx, location)
		for _, err := range []error{statErr, listErr, openErr, Move(ctx, location, location+"2")} {
			if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), location+": ") {
				t.Errorf("got %v", err)
			}
		}
		check(RemoveAll(ctx, location))
		check(RemoveIfEmpty(ctx, location))
		wantContent(t, location+"-not", "x")
	})
}

func TestRangesAreReadInParallel(t *testing.T) {
	// More than one HDFS block of the test server, and several parts of an S3 upload.
	data := make([]byte, 35<<20)
	must(rand.NewChaCha8([32]byte{}).Read(data))
	size := int64(len(data))
	onEveryStore(t, func(t *testing.T, dir string) {
		put(t, Join(dir, "big"), string(data))
		file := must(Open(t.Context(), Join(dir, "big")))
		defer file.Close()
		if file.Size() != size {
			t.Errorf("size %d", file.Size())
		}
		var readers sync.WaitGroup
		for _, r := range [][2]int64{{0, 1}, {0, 0}, {5, 1000}, {31 << 20, 2 << 20}, {size - 7, 7}, {size - 7, 99}, {size, 5}, {size + 9, 5}, {513, -1}} {
			readers.Go(func() {
				want := data[min(r[0], size):]
				if r[1] >= 0 {
					want = want[:min(r[1], int64(len(want)))]
					into := make([]byte, r[1])
					n, err := file.ReadAt(into, r[0])
					if !bytes.Equal(into[:n], want) || (n < len(into)) != errors.Is(err, io.EOF) {
						t.Errorf("ReadAt %v: %d bytes, %v", r, n, err)
					}
				}
				reader := file.ReadRange(r[0], r[1])
				defer reader.Close()
				if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, want) {
					t.Errorf("ReadRange %v: %d bytes, %v", r, len(got), err)
				}
			})
		}
		readers.Wait()
	})
}

func TestCreateNewHasOneWinnerAndIsNeverSeenInPart(t *testing.T) {
	onEveryStore(t, func(t *testing.T, dir string) {
		const size = 200_000
		for round := range 3 {
			location := Join(dir, fmt.Sprint(round))
			errs := make([]error, 6)
			var racers sync.WaitGroup
			for i := range errs {
				racers.Go(func() { errs[i] = CreateNew(t.Context(), location, bytes.Repeat([]byte{byte(i)}, size)) })
				racers.Go(func() {
					if got, err := ReadFile(t.Context(), location); err == nil && len(got) != size {
						t.Errorf("saw %d bytes", len(got))
					}
				})
			}
			racers.Wait()
			winner := slices.Index(errs, nil)
			for i, err := range errs {
				if i != winner && !errors.Is(err, fs.ErrExist) {
					t.Fatalf("results: %v", errs)
				}
			}
			wantContent(t, location, strings.Repeat(string(rune(winner)), size))
		}
		if got := below(dir, must(List(t.Context(), dir))); got != "0 1 2" {
			t.Errorf("the folder holds %s", got)
		}
	})
}

func TestMoveAndRemove(t *testing.T) {
	onEveryStore(t, func(t *testing.T, dir string) {
		ctx, from, to := t.Context(), Join(dir, "a", "x"), Join(dir, "b", "c", "y")
		for _, content := range []string{"first", "second"} {
			put(t, from, content)
			check(Move(ctx, from, to))
			wantMissing(t, from)
			wantContent(t, to, content)
		}
		if !Same(ctx, to, dir+"/b/c/y") || Same(ctx, to, from) || Same(ctx, from, from) {
			t.Error("Same is wrong")
		}
		put(t, Join(dir, "b2"), "kept")
		check(RemoveIfEmpty(ctx, Join(dir, "a")))
		check(RemoveIfEmpty(ctx, Join(dir, "b")))
		if got := below(dir, must(List(ctx, dir))); got != "b/ b2" {
			t.Errorf("the folder holds %s", got)
		}
		if _, err := Create(ctx, Join(dir, "b")); !errors.Is(err, errIsFolder) {
			t.Errorf("writing over a folder: %v", err)
		}
		check(RemoveAll(ctx, Join(dir, "b")))
		wantMissing(t, to)
		if info := must(Stat(ctx, Join(dir, "b2"))); info.Size != 4 || info.IsDir || info.ModTime.IsZero() {
			t.Errorf("got %+v", info)
		}
	})
}

func TestGlob(t *testing.T) {
	onEveryStore(t, func(t *testing.T, dir string) {
		for name := range strings.FieldsSeq("a.log b.log _.log [a].log .a.log.crc _SUCCESS d1/a.log d1/e/c.gz d2/a.log _temporary/0/a.log") {
			put(t, Join(dir, name), name)
		}
		for pattern, want := range map[string]string{
			"*":                 "[a].log _.log a.log b.log d1/ d2/",
			"?.log":             "_.log a.log b.log",
			"[ab].log":          "a.log b.log",
			"[a].log":           "[a].log",
			"d*/a.log":          "d1/a.log d2/a.log",
			"**/a.log":          "a.log d1/a.log d2/a.log",
			"d1/**":             "d1/a.log d1/e/c.gz",
			"{d1/e,d{2,3}}/*":   "d1/e/c.gz d2/a.log",
			"{a,a,b}.log":       "a.log b.log",
			".*":                ".a.log.crc",
			"_temporary/*/a.l*": "_temporary/0/a.log",
			"d1":                "d1/",
			"*.txt":             "",
			"a.log/*":           "",
			"absent/*":          "",
			"absent":            "",
		} {
			if got := below(dir, must(Glob(t.Context(), dir+"/"+pattern))); got != want {
				t.Errorf("%s matches %q, want %q", pattern, got, want)
			}
		}
		for _, pattern := range []string{"[a", strings.Repeat("{a,b}", 40)} {
			if _, err := Glob(t.Context(), dir+"/"+pattern); err == nil {
				t.Errorf("%s was accepted", pattern)
			}
		}
	})
}

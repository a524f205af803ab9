package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/clock"
	"logkiln/internal/parquet"
	"logkiln/internal/storage"
	"logkiln/internal/testenv"
)

var testFields = []batch.Field{{Name: "time", Type: batch.Time}, {Name: "text", Type: batch.Text}}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func onEveryStore(t *testing.T, test func(t *testing.T, dir string)) {
	t.Run("local", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "table")) })
	for _, store := range []string{"HDFS", "S3"} {
		t.Run(store, func(t *testing.T) {
			dir := storage.Join(testenv.Require(t, "LOGKILN_TEST_"+store), fmt.Sprint("warehouse-", rand.Uint64()))
			t.Cleanup(func() { check(storage.RemoveAll(context.WithoutCancel(t.Context()), dir)) })
			test(t, dir)
		})
	}
}

// rows are words such as 3a: the row "3a" on the third day of 1970. A word without a digit has no time.
func rows(origin Origin, words string) *batch.Batch {
	b := batch.New(testFields)
	b.Origin.Range = int(origin)
	for word := range strings.FieldsSeq(words) {
		hasTime := word[0] <= '9'
		b.Rows++
		b.Columns[0].Int, b.Columns[0].Null = append(b.Columns[0].Int, int64(word[0]-'1')*clock.Day), append(b.Columns[0].Null, !hasTime)
		b.Columns[1].Text, b.Columns[1].Null = append(b.Columns[1].Text, word), append(b.Columns[1].Null, false)
	}
	return b
}

func stage(ctx context.Context, c *Change, batches ...*batch.Batch) error {
	c.Zone, c.TimeField = "UTC", "time"
	check(c.AddFields(testFields))
	return stageAll(ctx, c, batches...)
}

func stageAll(ctx context.Context, c *Change, batches ...*batch.Batch) error {
	if err := c.Begin(ctx); err != nil {
		return err
	}
	schema := must(c.Schema())
	stager := c.Staging.NewStager(ctx, schema, c.DayRule(), 2, func(b *batch.Batch) Origin { return Origin(b.Origin.Range) })
	defer stager.Close()
	if err := batch.Of(schema, batches...).Run(ctx, stager); err != nil {
		return err
	}
	staged, err := stager.Finish()
	c.Add(staged)
	return err
}

func add(ctx context.Context, dir string, batches ...*batch.Batch) *Table {
	return must(Update(ctx, dir, OpenOrNew, func(c *Change) error { return stage(ctx, c, batches...) }))
}

func wordsOf(ctx context.Context, file storage.File) []string {
	defer file.Close()
	stream := must(parquet.Open(file, file.Size())).Stream(batch.Schema{Fields: testFields[1:], Zone: clock.FixedZone(0)})
	return must(batch.Collect(ctx, stream)).Columns[0].Text
}

// content is what logkiln sees in a version.
func content(ctx context.Context, table *Table) string {
	var words []string
	for _, file := range table.Files {
		words = append(words, wordsOf(ctx, must(table.Address(file).Open(ctx)))...)
	}
	return strings.Join(words, " ")
}

// outside is what a reader of **/*.parquet sees, sorted.
func outside(ctx context.Context, dir string) (words []string) {
	for _, folder := range must(listIfThere(ctx, dir)) {
		for _, file := range must(storage.Glob(ctx, folder.Location+"/**/*.parquet")) {
			words = append(words, wordsOf(ctx, must(storage.Open(ctx, file.Location)))...)
		}
	}
	slices.Sort(words)
	return words
}

func wantRows(t *testing.T, dir, want string) {
	t.Helper()
	if got := content(t.Context(), must(Open(t.Context(), dir))); got != want {
		t.Fatalf("the table has %q, want %q", got, want)
	}
	if got := outside(t.Context(), dir); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
		t.Fatalf("outside readers see %q, want %q", got, want)
	}
	if left := must(storage.Glob(t.Context(), dir+"/_staging/*/*")); len(left) > 0 {
		t.Fatalf("left in staging: %v", left)
	}
}

func TestATableThroughItsLife(t *testing.T) {
	onEveryStore(t, func(t *testing.T, dir string) {
		ctx := t.Context()
		update := func(edit func(*Change) error) *Table { return must(Update(ctx, dir, Open, edit)) }
		add(ctx, dir, rows(1, "2a none 1a 2b"), rows(-1, "2half"), rows(2, "2c 3a"))
		early := add(ctx, dir, rows(1, "2d 1b"))
		const all = "1a 1b 2a 2b 2half 2c 2d 3a none"
		wantRows(t, dir, all)

		merged := update(func(c *Change) error { return c.Merge(ctx, 2) })
		if wantRows(t, dir, all); len(merged.Files) != 4 || merged.Rows() != 9 {
			t.Errorf("after merging: %+v", merged.Files)
		}
		if again := update(func(c *Change) error { return c.Merge(ctx, 2) }); again.Version != merged.Version {
			t.Error("merging nothing made a version")
		}
		update(func(c *Change) error { return c.Remove(ctx, map[Origin]bool{-1: true, 2: true}, 2) })
		wantRows(t, dir, "1a 1b 2a 2b 2d none")
		if got := content(ctx, early); got != all {
			t.Errorf("a read that began earlier finds %q", got)
		}

		update(func(c *Change) error { return c.DropBefore(ctx, 1) })
		last := add(ctx, dir, rows(3, "1late 4a"))
		wantRows(t, dir, "2a 2b 2d 4a none")
		var folders []string
		for _, folder := range must(storage.Glob(ctx, dir+"/date=*")) {
			folders = append(folders, strings.TrimPrefix(storage.Base(folder.Location), "date="))
		}
		if want := []string{"1970-01-02", "1970-01-04", NoDay}; !slices.Equal(folders, want) || !slices.Equal(last.Days(), want) {
			t.Errorf("folders %v, days %v", folders, last.Days())
		}
	})
}

// bigChange uses every kind of step.
func bigChange(ctx context.Context, dir string) error {
	_, err := Update(ctx, dir, OpenOrNew, func(c *Change) error {
		if c.FirstDay != "" {
			return nil
		}
		if err := errors.Join(c.DropBefore(ctx, 1), c.Remove(ctx, map[Origin]bool{-1: true, 2: true}, 1)); err != nil {
			return err
		}
		rejects := c.Staging.NewRejectWriter(ctx)
		defer rejects.Close()
		err := errors.Join(stage(ctx, c, rows(1, "2whole 4a")), rejects.Write(1, account.Reject{Text: "bad"}))
		files, finishErr := rejects.Finish()
		c.Add(Staged{Rejects: files})
		return errors.Join(err, finishErr)
	})
	return err
}

func TestAFailureAtAnyStepLeavesBeforeOrAfter(t *testing.T) {
	defer func(original func() error) { beforeStep = original }(beforeStep)
	const before, after = "1a 2a 2b 2half 3a", "2a 2whole 4a"
	onEveryStore(t, func(t *testing.T, root string) {
		// After a kill no later step happens, not even tidying up. After a full disk they may.
		for _, isKill := range []bool{true, false} {
			outcomes := map[string]int{}
			for failAt, ctx := int64(1), t.Context(); ; failAt++ {
				dir := storage.Join(root, fmt.Sprint(isKill, failAt))
				add(ctx, dir, rows(1, "1a 2a"), rows(2, "2b 3a"), rows(-1, "2half"))
				var steps atomic.Int64
				beforeStep = func() error {
					if n := steps.Add(1); n == failAt || isKill && n > failAt {
						return syscall.ENOSPC
					}
					return nil
				}
				err := bigChange(ctx, dir)
				beforeStep = func() error { return nil }
				got := content(ctx, must(Open(ctx, dir)))
				if outcomes[got]++; got != after && (got != before || err == nil) {
					t.Fatalf("step %d: %q after %v", failAt, got, err)
				}
				if words := outside(ctx, dir); len(slices.Compact(slices.Clone(words))) < len(words) {
					t.Fatalf("step %d: outside readers see %q", failAt, words)
				}
				check(bigChange(ctx, dir))
				wantRows(t, dir, after)
				if rejects := must(storage.List(ctx, storage.Join(dir, rejectsFolder))); len(rejects) != 1 {
					t.Fatalf("step %d: rejects %v", failAt, rejects)
				}
				if steps.Load() < failAt {
					break
				}
			}
			if outcomes[before] < 5 || outcomes[after] < 5 {
				t.Errorf("outcomes: %v", outcomes)
			}
		}
	})
}

func TestRacingChangesAllLandOnce(t *testing.T) {
	onEveryStore(t, func(t *testing.T, dir string) {
		ctx := t.Context()
		var racers sync.WaitGroup
		var want []string
		for racer := range 3 {
			word := fmt.Sprint("1r", racer)
			want = append(want, word+"a", word+"b")
			racers.Go(func() {
				add(ctx, dir, rows(1, word+"a"))
				must(Update(ctx, dir, Open, func(c *Change) error { return c.Merge(ctx, 1) }))
				if got := content(ctx, add(ctx, dir, rows(1, word+"b"))); !strings.Contains(got, word+"a") {
					t.Errorf("%s is lost from %q", word, got)
				}
			})
		}
		racers.Wait()
		got := content(ctx, must(Update(ctx, dir, Open, func(*Change) error { return nil })))
		if wantRows(t, dir, got); !slices.Equal(slices.Sorted(strings.FieldsSeq(got)), want) {
			t.Errorf("the table has %q", got)
		}
	})
}

func TestARunThatFallsFarBehindCannotTakeAPrunedNumber(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	add(ctx, dir, rows(1, "1a"))
	var sleeps sync.Once
	must(Update(ctx, dir, Open, func(c *Change) error {
		sleeps.Do(func() {
			for range keptManifests + 2 {
				add(ctx, dir)
			}
		})
		return stage(ctx, c, rows(1, "1b"))
	}))
	wantRows(t, dir, "1a 1b")
	if manifests := must(filepath.Glob(filepath.Join(dir, ManifestFolder, "*.json"))); len(manifests) != keptManifests {
		t.Errorf("%d manifests", len(manifests))
	}
}

func TestARunThatHasLostOnceIsWaitedFor(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	add(ctx, dir, rows(1, "1a"))
	tries := 0
	must(Update(ctx, dir, Open, func(c *Change) error {
		if tries++; tries == 1 {
			add(ctx, dir, rows(1, "1b"))
			return stage(ctx, c, rows(1, "1c"))
		}
		impatient, cancel := context.WithTimeout(ctx, 5*turnPoll)
		defer cancel()
		if _, err := Update(impatient, dir, Open, func(c *Change) error { return stage(impatient, c, rows(1, "1x")) }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a later run did not wait: %v", err)
		}
		return stage(ctx, c, rows(1, "1c"))
	}))
	wantRows(t, dir, "1a 1b 1c")
}

func TestRefusals(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	wantError := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	check(os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o600))
	_, err := OpenOrNew(ctx, dir)
	wantError(err, "not a table and already holds notes.txt")
	_, err = OpenOrNew(ctx, filepath.Join(dir, "notes.txt"))
	wantError(err, "is a file")

	table := add(ctx, filepath.Join(dir, "t"), rows(1, "1a"))
	wantError(table.AddFields([]batch.Field{{Name: "text", Type: batch.Int}}), "text is text in the table but int in this load")
	wantError(table.AddFields([]batch.Field{{Name: "Text"}}), "differ only in case")
	check(os.Remove(table.Location(table.Files[0])))
	_, err = table.Address(table.Files[0]).Open(ctx)
	if wantError(err, "is missing from its table"); errors.Is(err, fs.ErrNotExist) {
		t.Error("a missing file could pass for a missing table")
	}
	for manifest, want := range map[string]string{
		`{"layout": 2}`: "use a newer logkiln",
		`{"layout": 1, "run": "2-a", "dropped": ["../notes.txt"]}`: "not a file of the table",
		`{"layout": 1, "ru`: "0000000002.json",
	} {
		check(os.WriteFile(table.manifestLocation(2), []byte(manifest), 0o600))
		_, err = Open(ctx, table.Dir)
		wantError(err, want)
	}
}

package warehouse

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/storage"
)

// stepsAtOnce overlaps the waits for a disk's syncs and a server's answers.
const stepsAtOnce = 16

// beforeStep is called ahead of every change to a table's folder. Tests make it fail.
var beforeStep = func() error { return nil }

func step(do func() error) error {
	if err := beforeStep(); err != nil {
		return err
	}
	return do()
}

func writeFile(ctx context.Context, location string, fill func(io.Writer) error) error {
	pending, err := storage.Create(ctx, location)
	if err != nil {
		return err
	}
	defer pending.Abort()
	if err := fill(pending); err != nil {
		return err
	}
	return commitFile(pending)
}

func commitFile(pending storage.Pending) error {
	if err := pending.Sync(); err != nil {
		return err
	}
	return step(pending.Commit)
}

// moveOnce moves a file unless it has gone already, since several runs may finish one commit.
func moveOnce(ctx context.Context, from, to string) error {
	err := step(func() error { return storage.Move(ctx, from, to) })
	if err == nil {
		return nil
	}
	if _, statErr := storage.Stat(ctx, from); errors.Is(statErr, fs.ErrNotExist) {
		return nil
	}
	return err
}

func removeAll(ctx context.Context, location string) error {
	return step(func() error { return storage.RemoveAll(ctx, location) })
}

func removeIfEmpty(ctx context.Context, dir string) error {
	return step(func() error { return storage.RemoveIfEmpty(ctx, dir) })
}

// inParallel calls do for each item, with at most limit calls at once, until one fails.
func inParallel[T any](limit int, items []T, do func(T) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(limit)
	for _, item := range items {
		if failed.Err() == nil {
			group.Go(func() error { return do(item) })
		}
	}
	return group.Wait()
}

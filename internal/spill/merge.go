package spill

import (
	"bytes"
	"context"
)

// Narrow merges runs until Merge can read the rest at once in about the given memory.
func (s *Store) Narrow(ctx context.Context, runs []Chain, memory int) ([]Chain, error) {
	width := max(memory/extentBytes, 8)
	var inMemory, onDisk []Chain
	for _, run := range runs {
		if len(run.extents) == 0 {
			inMemory = append(inMemory, run)
		} else {
			onDisk = append(onDisk, run)
		}
	}
	for len(onDisk) > width {
		n := min(width, len(onDisk)-width+1)
		merged := s.NewChains(1)
		err := merge(ctx, onDisk[:n], func(record []byte) error { return appendRecord(merged, record, true) })
		if err == nil {
			err = merged.Spill()
		}
		if err != nil {
			return nil, err
		}
		onDisk = append(onDisk[n:], merged.Take(0))
	}
	return append(inMemory, onDisk...), nil
}

// Merge visits the records of sorted runs in the order of their keys. Key and value are valid
// during the call. The runs stay as they are, and may be merged again.
func Merge(ctx context.Context, runs []Chain, visit func(key, value []byte) error) error {
	return merge(ctx, runs, func(record []byte) error { return visit(split(record)) })
}

// cursor is a place in a run.
type cursor struct {
	digits [2]uint64 // the start of the key, which decides most comparisons
	record []byte    // nil at the end
	rest   []byte
	run    Chain
	next   int // piece
	buffer []byte
}

func (c *cursor) advance(ctx context.Context) (err error) {
	if len(c.rest) == 0 {
		if c.next == c.run.pieces() {
			c.record, c.digits = nil, [2]uint64{^uint64(0), ^uint64(0)}
			return nil
		}
		if err = ctx.Err(); err != nil {
			return err
		}
		if c.rest, err = c.run.piece(c.next, &c.buffer); err != nil {
			return err
		}
		c.next++
	}
	c.record = firstRecord(c.rest)
	c.rest = c.rest[len(c.record):]
	key := keyOf(c.record)
	c.digits = [2]uint64{digitsAt(key, 0), digitsAt(key, 8)}
	return nil
}

func (c *cursor) before(other *cursor) bool {
	switch {
	case c.digits[0] != other.digits[0]:
		return c.digits[0] < other.digits[0]
	case c.digits[1] != other.digits[1]:
		return c.digits[1] < other.digits[1]
	case c.record == nil || other.record == nil:
		return c.record != nil
	}
	return bytes.Compare(keyOf(c.record), keyOf(other.record)) < 0
}

// merge plays a tournament: each inner node of a tree over the runs keeps the loser of its match.
func merge(ctx context.Context, runs []Chain, visit func(record []byte) error) error {
	if len(runs) == 0 {
		return nil
	}
	cursors := make([]cursor, len(runs))
	for i, run := range runs {
		cursors[i].run = run
		if err := cursors[i].advance(ctx); err != nil {
			return err
		}
	}
	losers := make([]int, len(runs))
	var play func(node int) (winner int)
	play = func(node int) int {
		if node >= len(runs) {
			return node - len(runs)
		}
		winner, loser := play(2*node), play(2*node+1)
		if cursors[loser].before(&cursors[winner]) {
			winner, loser = loser, winner
		}
		losers[node] = loser
		return winner
	}
	for winner := play(1); cursors[winner].record != nil; {
		if err := visit(cursors[winner].record); err != nil {
			return err
		}
		if err := cursors[winner].advance(ctx); err != nil {
			return err
		}
		for node := (winner + len(runs)) / 2; node > 0; node /= 2 {
			if cursors[losers[node]].before(&cursors[winner]) {
				winner, losers[node] = losers[node], winner
			}
		}
	}
	return nil
}

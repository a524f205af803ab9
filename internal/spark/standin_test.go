package spark

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
)

// standIn does in this process what Spark does: it runs some tasks twice and keeps one attempt,
// and shuffles lines into any order.
type standIn struct {
	dir  string
	dice *rand.Rand
	// spoil, if set, changes what a worker printed.
	spoil func(role string, printed []line) []line

	kept        []line
	mostFetched int
}

func (s *standIn) launch(_ context.Context, _ Options, dir string) (engine, error) {
	s.dir, s.kept = dir, nil
	return s, nil
}

func (s *standIn) attempt(ctx context.Context, role, input string) (printed []line, err error) {
	var out bytes.Buffer
	for range 1 + s.dice.IntN(4)/3 {
		out.Reset()
		if err := work(ctx, s.dir, role, strings.NewReader(input), &out); err != nil {
			return nil, err
		}
	}
	for text := range bytes.Lines(out.Bytes()) {
		l, ok := parseLine(text)
		if !ok {
			return nil, fmt.Errorf("a worker printed %q", text)
		}
		printed = append(printed, l)
	}
	if s.spoil != nil {
		printed = s.spoil(role, printed)
	}
	return printed, nil
}

func (s *standIn) keep(lines []line) {
	s.dice.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	s.kept = lines
}

func (s *standIn) run(ctx context.Context, tasks, reducers int, each func(line) error) error {
	var all []line
	for task := range tasks {
		printed, err := s.attempt(ctx, roleMap, fmt.Sprintln(task))
		if err != nil {
			return err
		}
		all = append(all, printed...)
	}
	if s.keep(all); reducers > 0 {
		inputs := map[int]*lineBuffer{}
		for _, l := range s.kept {
			reducer := l.route * l.route % reducers
			if inputs[reducer] == nil {
				inputs[reducer] = newLineBuffer()
			}
			_ = inputs[reducer].write(l)
		}
		all = nil
		for _, input := range inputs {
			_ = input.out.Flush()
			printed, err := s.attempt(ctx, roleReduce, input.all.String())
			if err != nil {
				return err
			}
			all = append(all, printed...)
		}
		s.keep(all)
	}
	return s.fetch(ctx, manifestLine, manifestLine, each)
}

type lineBuffer struct {
	lineWriter
	all strings.Builder
}

func newLineBuffer() *lineBuffer {
	b := new(lineBuffer)
	b.out = bufio.NewWriter(&b.all)
	return b
}

func (s *standIn) fetch(_ context.Context, first, last int64, each func(line) error) error {
	fetched := 0
	for _, l := range s.kept {
		if l.position >= first && l.position <= last {
			if err := each(l); err != nil {
				return err
			}
			fetched++
		}
	}
	if first >= 0 {
		s.mostFetched = max(s.mostFetched, fetched)
	}
	return nil
}

func (s *standIn) progress() float64 { return 0 }
func (s *standIn) close()            {}

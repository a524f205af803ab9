package scan

import (
	"context"
	"slices"
	"sync"

	"logkiln/internal/batch"
)

// lane is consecutive parts that must be begun one after another, as those of a compressed file.
// Different lanes go on at once, and so do the jobs of one.
type lane interface {
	// next does what must be done in order, and returns the rest of a part's work, or nil at
	// the lane's end. One goroutine at a time calls it.
	next(ctx context.Context, w *worker) (job func() error, err error)
	// close may be called more than once.
	close()
}

// partsPerThread bounds the parts that wait for earlier ones, and so the memory of their output.
const partsPerThread = 2

// pool runs lanes on several goroutines and emits their parts in order.
type pool struct {
	scan   *Scan
	window int

	mutex   sync.Mutex
	changed sync.Cond
	// unemitted are the lanes with parts still to emit, and open those with parts still to begin.
	unemitted, open []*laneState
	held            int // by all lanes
	emitting        bool
}

type laneState struct {
	lane
	busy, ended bool
	parts       []*part
	// held counts the parts that are being made, or hold output that is not yet emitted.
	held int
}

type part struct {
	done, held bool
	emit       func() error
	pieces     []piece
}

func runLanes(ctx context.Context, cancel context.CancelCauseFunc, s *Scan, lanes []lane, to batch.Consumer) error {
	threads := s.input.plan.Options.threads()
	p := &pool{scan: s, window: partsPerThread * threads}
	p.changed.L = &p.mutex
	for _, l := range lanes {
		p.open = append(p.open, &laneState{lane: l})
		defer l.close()
	}
	p.unemitted = slices.Clone(p.open)
	defer context.AfterFunc(ctx, func() { p.update(func() {}) })()
	var workers sync.WaitGroup
	for range threads {
		workers.Go(func() {
			if err := p.work(ctx, &worker{scan: s, consumer: to}); err != nil {
				cancel(err)
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

func (p *pool) update(change func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	change()
	p.changed.Broadcast()
}

func (p *pool) work(ctx context.Context, w *worker) error {
	for {
		l, made := p.take(ctx)
		if l == nil {
			return nil
		}
		job, err := l.next(ctx, w)
		if err != nil {
			return err
		}
		p.update(func() {
			if l.busy, l.ended = false, job == nil; l.ended {
				i := slices.Index(p.open, l)
				copy(p.open[1:], p.open[:i])
				p.open = p.open[1:]
			}
		})
		if job != nil {
			if err = job(); err == nil {
				made.emit, made.pieces, err = w.cut()
			}
			if err != nil {
				return err
			}
		}
		p.update(func() {
			made.done = true
			if made.emit == nil && !slices.ContainsFunc(made.pieces, func(each piece) bool { return len(each.rejects) > 0 }) {
				p.release(l, made)
			}
		})
		if err := p.emitReady(ctx); err != nil {
			return err
		}
	}
}

// take waits for the earliest lane in which a part may begin. The first lane has a window of its
// own, so that parts which wait for it can never stop it.
func (p *pool) take(ctx context.Context) (*laneState, *part) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for ; len(p.open) > 0 && ctx.Err() == nil; p.changed.Wait() {
		first := p.unemitted[0]
		for _, l := range p.open {
			if l != first && p.held-first.held >= p.window {
				break
			}
			if !l.busy && l.held < p.window {
				begun := &part{held: true}
				l.busy, l.parts = true, append(l.parts, begun)
				l.held++
				p.held++
				return l, begun
			}
		}
	}
	return nil, nil
}

func (p *pool) release(l *laneState, made *part) {
	if made.held {
		made.held = false
		l.held--
		p.held--
	}
}

// emitReady emits the parts whose turn has come, unless another goroutine is doing so.
func (p *pool) emitReady(ctx context.Context) (err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for !p.emitting && len(p.unemitted) > 0 && ctx.Err() == nil {
		l := p.unemitted[0]
		switch {
		case len(l.parts) == 0 && l.ended:
			p.unemitted = p.unemitted[1:]
		case len(l.parts) == 0 || !l.parts[0].done:
			return nil
		default:
			ready := l.parts[0]
			l.parts[0], l.parts, p.emitting = nil, l.parts[1:], true
			p.mutex.Unlock()
			if err = p.scan.account(ready.pieces); err == nil && ready.emit != nil {
				err = ready.emit()
			}
			p.mutex.Lock()
			if err != nil {
				return err // emitting stays set, so that nothing later is emitted
			}
			p.emitting = false
			p.release(l, ready)
		}
		p.changed.Broadcast()
	}
	return nil
}

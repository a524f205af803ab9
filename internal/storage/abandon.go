package storage

import "context"

// Abandonable makes a call that may wait for ever on the other end of a pipe, and stops waiting
// when the context ends. The call then goes on, so its buffer must not be used again.
func Abandonable[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	if ctx.Err() == nil {
		go func() {
			value, err := call()
			done <- result{value, err}
		}()
	}
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

// Package usage marks the errors that mean "wrong usage", exit code 2, rather than "failed".
package usage

import (
	"errors"
	"fmt"

	"logkiln/internal/suggest"
)

type wrongError struct{ error }

func (e wrongError) Unwrap() error { return e.error }

// Errorf is fmt.Errorf for a mistake in the command line.
func Errorf(format string, args ...any) error {
	return wrongError{fmt.Errorf(format, args...)}
}

// Is reports whether err came from Errorf or is about an unknown name.
func Is(err error) bool {
	return errors.As(err, new(wrongError)) || errors.As(err, new(*suggest.UnknownError))
}

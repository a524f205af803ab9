//go:build !cgo

package query

import (
	"context"
	"errors"
)

// Available says why this build cannot run SQL.
func Available() error {
	return errors.New("this build has no SQL engine, because DuckDB needs cgo; use a full build, or build with CGO_ENABLED=1 and a C++ compiler")
}

// Prepare fails in this build.
func Prepare(context.Context, string, []Table, Options) (Result, error) { return nil, Available() }

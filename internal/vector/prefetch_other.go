//go:build !amd64

package vector

import "unsafe"

// Go has no way to prefetch, and results do not depend on it.

func prefetch([]uintptr) {}

func prefetchShares(unsafe.Pointer, uintptr, []uint64) {}

//go:build !amd64

package vector

import "unsafe"

// supported lists the kernels that this processor can run, fastest first.
func supported() []kernels { return []kernels{plain} }

func fastestStrings() stringKernels { return plainStrings }

func fastestKeys() keyKernels { return plainKeys }

func fastestSearches() searchKernels { return plainSearches }

// Go has no way to prefetch, and no result depends on it.

func prefetch([]uintptr) {}

func prefetchShares(unsafe.Pointer, uintptr, []uint64) {}

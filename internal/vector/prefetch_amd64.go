package vector

import "unsafe"

//go:noescape
func prefetch(addresses []uintptr)

// prefetchShares takes each hash for a fraction of size.
//
//go:noescape
func prefetchShares(base unsafe.Pointer, size uintptr, hashes []uint64)

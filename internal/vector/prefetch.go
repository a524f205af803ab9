package vector

import "unsafe"

// Prefetch asks for the memory at some addresses, which need not be valid. A load would hold up the
// instructions after it, so that only a few cache misses could overlap; these overlap by the dozen.
func Prefetch(addresses []uintptr) { prefetch(addresses) }

// PrefetchSlots is Prefetch for the slots that the top bits of some hashes name.
func PrefetchSlots[T any](slots []T, hashes []uint64) {
	prefetchShares(unsafe.Pointer(unsafe.SliceData(slots)), uintptr(len(slots))*unsafe.Sizeof(*new(T)), hashes)
}

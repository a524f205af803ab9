package batch

// arenaBlock is the size to which blocks double, from just what the first value needs.
const arenaBlock = 64 << 10

// Arena holds the text that a worker builds for one batch, with no allocation a value.
type Arena struct {
	block []byte
	used  int // since the last Reset, over all blocks
}

// Reset makes the arena's earlier strings invalid and reuses their memory.
func (a *Arena) Reset() {
	if a.used > cap(a.block) {
		a.block = make([]byte, 0, a.used+a.used/4)
	}
	a.block, a.used = a.block[:0], 0
}

// Reserve returns an empty slice with room for n bytes. Append to it, then call Keep.
func (a *Arena) Reserve(n int) []byte {
	if cap(a.block)-len(a.block) < n {
		a.block = make([]byte, 0, max(n, min(2*cap(a.block), arenaBlock)))
	}
	return a.block[len(a.block):]
}

// Keep returns what was appended to the last Reserve as a string that is valid until Reset.
func (a *Arena) Keep(built []byte) string {
	a.used += len(built)
	// Text that outgrew the block was moved to memory of its own by append.
	if len(built) <= cap(a.block)-len(a.block) {
		a.block = a.block[:len(a.block)+len(built)]
	}
	return View(built)
}

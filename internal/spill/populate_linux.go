package spill

import "golang.org/x/sys/unix"

// populate saves a fault for each page; old kernels refuse, and fault as usual. Huge pages would save
// them too, but in a virtual machine tend to be ones that the host has taken back, at five times the cost.
func populate(memory []byte) { _ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE) }

package spill

import "golang.org/x/sys/unix"

// preferHugePages is only advice, which kernels without huge pages refuse.
func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

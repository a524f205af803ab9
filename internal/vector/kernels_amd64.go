package vector

import "golang.org/x/sys/cpu"

var hasAVX512 = cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2 &&
	cpu.X86.HasAVX512VPOPCNTDQ && cpu.X86.HasBMI2

// supported lists the kernels that this processor can run, fastest first.
func supported() []kernels {
	var all []kernels
	if hasAVX512 {
		all = append(all, kernels{"AVX-512", markAVX512, positionsAVX512, sparsePositionsAVX512, followAVX512})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 {
		all = append(all, kernels{"AVX2", markAVX2, positionsBMI, positionsBMI, followBMI})
	}
	return append(all, plain)
}

//go:noescape
func markAVX512(words []uint64, text []byte, set *Set) (count int)

//go:noescape
func markAVX2(words []uint64, text []byte, set *Set) (count int)

//go:noescape
func positionsAVX512(into []uint32, words []uint64)

//go:noescape
func positionsBMI(into []uint32, words []uint64)

//go:noescape
func followBMI(following []uint32, words []uint64)

//go:noescape
func sparsePositionsAVX512(into []uint32, words []uint64)

//go:noescape
func followAVX512(following []uint32, words []uint64)

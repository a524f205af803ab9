package vector

import "golang.org/x/sys/cpu"

func fastestStrings() stringKernels {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI2 {
		return stringKernels{joinAVX2, holdingAVX2}
	}
	return plainStrings
}

//go:noescape
func joinAVX2(dst []byte, strands []Strand, row, rows int) (size, next int)

//go:noescape
func holdingAVX2(into []int32, texts []string, set *Set) (count int)

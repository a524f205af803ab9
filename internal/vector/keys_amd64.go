package vector

import "golang.org/x/sys/cpu"

func fastestKeys() keyKernels {
	if hasAVX512 && cpu.X86.HasAVX512VAES {
		return keyKernels{packAVX512, hashAVX512, differingAVX512}
	}
	return plainKeys
}

//go:noescape
func packAVX512(into [][2]uint64, texts []string, rows, longer []int32) (count int)

//go:noescape
func hashAVX512(into []uint64, texts []string, rows []int32)

//go:noescape
func differingAVX512(into []int32, others, texts []string, rows []int32) (count int)

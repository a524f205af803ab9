package vector

import (
	"math/rand/v2"

	"golang.org/x/sys/cpu"
)

func fastestKeys() keyKernels {
	if !hasAVX512 || !cpu.X86.HasAVX512VAES {
		return plainKeys
	}
	var seed [8]uint64
	for i := range seed {
		seed[i] = rand.Uint64()
	}
	hash := func(into []uint64, texts []string, rows []int32) { hashAVX512(into, texts, rows, &seed) }
	return keyKernels{packAVX512, hash, differingAVX512}
}

//go:noescape
func packAVX512(into [][2]uint64, texts []string, rows, longer []int32) (count int)

//go:noescape
func hashAVX512(into []uint64, texts []string, rows []int32, seed *[8]uint64)

//go:noescape
func differingAVX512(into []int32, others, texts []string, rows []int32) (count int)

package vector

func fastestSearches() searchKernels {
	if hasAVX512 {
		return searchKernels{findAVX512, mayContainAVX512}
	}
	return plainSearches
}

//go:noescape
func findAVX512(into []int32, texts []string, c byte)

//go:noescape
func mayContainAVX512(into []int32, texts []string, rows []int32, literal string) (count int)

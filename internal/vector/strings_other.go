//go:build !amd64

package vector

func fastestStrings() stringKernels { return plainStrings }

//go:build !amd64

package vector

func fastestKeys() keyKernels { return plainKeys }

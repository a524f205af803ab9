//go:build !amd64

package vector

// supported lists the kernels that this processor can run, fastest first.
func supported() []kernels { return []kernels{plain} }

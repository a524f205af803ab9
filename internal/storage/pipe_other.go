//go:build !linux

package storage

import "os"

// WidenPipe does nothing where pipes have one size.
func WidenPipe(*os.File) {}

//go:build unix && !linux

package spill

func preferHugePages([]byte) {}

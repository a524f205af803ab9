//go:build !linux

package spill

func populate([]byte) {}

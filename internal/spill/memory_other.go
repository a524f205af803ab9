//go:build unix && !linux

package spill

const mapAtOnce = 0

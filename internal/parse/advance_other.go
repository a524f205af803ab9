//go:build !amd64

package parse

var advance = advancePlain

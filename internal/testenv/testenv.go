// Package testenv tells tests where the real servers that they need are.
package testenv

import (
	"os"
	"testing"
)

// Require returns the value of a variable that a script in .ci/servers exports. Without it the
// test is skipped, or fails if CI=true, so that CI cannot pass by running nothing.
func Require(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value != "" {
		return value
	}
	stop := t.Skipf
	if os.Getenv("CI") == "true" {
		stop = t.Fatalf
	}
	stop("%s is not set; start the server with its script in .ci/servers", variable)
	return ""
}

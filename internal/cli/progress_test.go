package cli

import (
	"testing"
	"time"

	"logkiln/internal/display"
)

func TestProgressLine(t *testing.T) {
	check := func(width int, done int64, want string) {
		t.Helper()
		if got := progressLine(display.Screen{Width: width}, done, 5e9, 2*time.Second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check(63, 0, "──────────   0%  0 B of 5.0 GB")
	check(63, 1.5e9, "━━━───────  30%  1.5 GB of 5.0 GB, 750.0 MB/s, 5s left")
	check(63, 5e9, "━━━━━━━━━━ 100%  5.0 GB of 5.0 GB, finishing")
	check(24, 1.5e9, " 30%  1.5 GB of 5.0 GB…")
}

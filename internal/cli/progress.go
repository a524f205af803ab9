package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"logkiln/internal/display"
)

const (
	// progressDelay keeps a quick run from flashing a bar.
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	progressBarWidth = 30

	eraseLine = "\r\x1b[K"
)

// showProgress keeps one line up to date on a terminal, with the bytes that read reports. Stop
// erases the line.
func showProgress(stderr io.Writer, read func() (done, total int64)) (stop func()) {
	if !display.ScreenOf(stderr).IsTerminal() || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	started, stopped := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait, erase := progressDelay, ""; ; wait = progressInterval {
			select {
			case <-stopped:
				fmt.Fprint(stderr, erase)
				return
			case <-time.After(wait):
			}
			// A pipe has no length to measure against.
			if done, total := read(); total > 0 {
				erase = eraseLine
				fmt.Fprint(stderr, erase+progressLine(display.ScreenOf(stderr), min(done, total), total, time.Since(started)))
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
	}
}

// progressLine leaves the last column free, since a line that wraps could not be erased.
func progressLine(screen display.Screen, done, total int64, elapsed time.Duration) string {
	text := fmt.Sprintf("%3d%%  %s of %s", done*100/total, display.Size(float64(done)), display.Size(float64(total)))
	if rate := float64(done) / elapsed.Seconds(); done == total {
		text += ", finishing"
	} else if done > 0 {
		left := time.Duration(float64(total-done)/rate+1) * time.Second
		text += fmt.Sprintf(", %s/s, %s left", display.Size(rate), left)
	}
	const longestText = len(" 99%  999.9 MB of 999.9 MB, 999.9 MB/s, 59m59s left")
	width := min(screen.Width-longestText-len("  "), progressBarWidth)
	if width <= 0 {
		return display.Cut(text, screen.Width-1)
	}
	full := int(int64(width) * done / total)
	return screen.Paint(display.Accent, strings.Repeat("━", full)) + screen.Paint(display.Faint, strings.Repeat("─", width-full)) +
		" " + display.Cut(text, longestText)
}

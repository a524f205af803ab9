package display

import (
	"io"
	"os"
	"runtime"

	"golang.org/x/term"
)

// usualWidth is assumed of a terminal that reports no size.
const usualWidth = 80

// Screen is where output is shown. The zero value is a file or pipe: plain, and of any width.
type Screen struct {
	Width int
	Color bool
}

// ScreenOf describes a writer. It asks the system, never the terminal, so it cannot hang.
func ScreenOf(w io.Writer) Screen {
	file, ok := w.(interface{ Fd() uintptr })
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return Screen{}
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || width <= 0 {
		width = usualWidth
	}
	// The old Windows console would print the codes of colours.
	knowsColor := os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	return Screen{Width: width, Color: knowsColor && os.Getenv("NO_COLOR") == ""}
}

// IsTerminal reports whether a person is watching.
func (s Screen) IsTerminal() bool { return s.Width > 0 }

// Style is a way to show text that suits both light and dark terminals.
type Style string

// The styles.
const (
	Plain  Style = ""
	Strong Style = "1"
	Faint  Style = "2"
	Accent Style = "36"
)

// Paint returns text in a style, if the screen shows styles.
func (s Screen) Paint(style Style, text string) string {
	if !s.Color || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

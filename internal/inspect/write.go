package inspect

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"logkiln/internal/display"
)

// plainWidth is the width of output that does not go to a terminal.
const plainWidth = 160

// Write writes the findings for people.
func (f *Findings) Write(out io.Writer, screen display.Screen) error {
	page := &page{screen: screen, width: cmp.Or(screen.Width, plainWidth)}
	page.fact("Format", strings.TrimSuffix(f.Format+": "+f.Description, ": "))
	page.fact("Zone", f.Zone)
	lines := fmt.Sprintf("%s read: %s kept, %s rejected, %s skipped", display.Count(f.Read), display.Count(f.Kept), display.Count(f.Rejected), display.Count(f.Skipped))
	if !f.Whole {
		lines += " (--lines 0 reads all)"
	}
	page.fact("Lines", lines)
	if f.Verdict != "" {
		page.fact("Fails", f.Verdict)
	}
	page.fields(f.Fields, true, "Fields, with their values in the first rows")
	page.fields(f.Fields, false, "More fields, for --fields, --by and --where")
	if len(f.Faults) > 0 {
		page.heading("Rejected lines and bad values, with the first of each kind")
	}
	for _, fault := range f.Faults {
		page.line(display.Plain, fmt.Sprintf("  %s × %s", display.Count(fault.Count), fault.Reason))
		page.line(display.Faint, fmt.Sprintf("    %s:%d: %s", fault.File, fault.Line, fault.Text[:min(len(fault.Text), 4*page.width)]))
	}
	for _, note := range f.Notes {
		// The faults above say more than the notes that name their first.
		if !slices.ContainsFunc(f.Faults, func(fault Fault) bool { return strings.Contains(note, fault.Reason) }) {
			fmt.Fprintf(page, "\n%s\n", display.Printable(note))
		}
	}
	_, err := io.WriteString(out, page.String())
	return err
}

type page struct {
	strings.Builder
	screen display.Screen
	width  int
}

func (p *page) fact(name, text string) {
	fmt.Fprintf(p, "%s  %s\n", p.screen.Paint(display.Strong, display.PadRight(name, len("Format"))), display.Printable(text))
}

func (p *page) heading(text string) { fmt.Fprintf(p, "\n%s\n", p.screen.Paint(display.Strong, text)) }

func (p *page) line(style display.Style, text string) {
	fmt.Fprintln(p, p.screen.Paint(style, display.Cut(display.Printable(text), p.width)))
}

// fields writes a line for each field that is, or is not, among the default ones.
func (p *page) fields(fields []Field, defaults bool, title string) {
	nameWidth := 0
	for _, field := range fields {
		nameWidth = max(nameWidth, display.Width(display.Printable(field.Name)))
	}
	const typeWidth, gap, narrowest = len("duration"), 2, 19
	room := p.width - nameWidth - typeWidth - 2*gap
	shown := min(max(room/(narrowest+gap), 1), sampleRows)
	valueWidth := max(room/shown-gap, narrowest)
	p.heading(title)
	for _, field := range fields {
		if field.Default != defaults {
			continue
		}
		line := "  " + p.screen.Paint(display.Accent, display.PadRight(display.Printable(field.Name), nameWidth)) + "  " + display.PadRight(field.Type.String(), typeWidth)
		for _, value := range field.Values[:min(shown, len(field.Values))] {
			if value == `\N` {
				line += "  " + p.screen.Paint(display.Faint, "NULL") + display.Spaces(valueWidth-len("NULL"))
			} else {
				line += "  " + display.PadRight(display.Cut(display.Printable(value), valueWidth), valueWidth)
			}
		}
		fmt.Fprintln(p, strings.TrimRight(line, " "))
	}
}

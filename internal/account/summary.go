// Package account says what became of every line of a run.
package account

import "logkiln/internal/batch"

// Counts add up: Read = Kept + Filtered + Rejected + Skipped.
type Counts struct {
	Read     int64 `json:"read"`
	Kept     int64 `json:"kept"`
	Filtered int64 `json:"filtered"`
	Rejected int64 `json:"rejected"`
	Skipped  int64 `json:"skipped"`
	// BadValues counts values that did not fit their type and became NULL.
	BadValues int64 `json:"bad_values"`
	// NotUTF8 counts values in which bytes that are not UTF-8 became the text \xNN.
	NotUTF8 int64 `json:"not_utf8"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Read += other.Read
	c.Kept += other.Kept
	c.Filtered += other.Filtered
	c.Rejected += other.Rejected
	c.Skipped += other.Skipped
	c.BadValues += other.BadValues
	c.NotUTF8 += other.NotUTF8
}

// Summary is what --summary writes, and what reports say about their input.
type Summary struct {
	Format string `json:"format"`
	Counts
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"` // of input, after decompression
	Zone  string `json:"zone"`
	// Places names the place data, where places were looked up.
	Places []PlaceData `json:"places,omitempty"`
	// GuardedFormulas counts CSV cells that got a leading apostrophe.
	GuardedFormulas int64 `json:"guarded_formulas,omitempty"`
	// EscapedNULs counts values in which NUL became the text \x00 for PostgreSQL.
	EscapedNULs int64 `json:"escaped_nuls,omitempty"`
	// Unchanged counts the files in which a load found nothing new, and Copies names those that it
	// passed over because it has their lines under another name.
	Unchanged int      `json:"unchanged_files,omitempty"`
	Copies    []string `json:"copies,omitempty"`
	// Notes are sentences for the user, such as the advice to give --encoding.
	Notes []string `json:"notes,omitempty"`
}

// PlaceData names a source of places. A page that shows places must show Credit, linked to URL.
type PlaceData struct {
	Name   string `json:"name"`
	Date   string `json:"date,omitempty"`
	Credit string `json:"credit,omitempty"`
	URL    string `json:"url,omitempty"`
}

// Reject is a rejected line, or a bad value in a line that was kept: one line of --rejects.
type Reject struct {
	File   string `json:"file"`
	Line   int64  `json:"line"`
	Field  string `json:"field,omitempty"` // set for a bad value
	Reason string `json:"reason"`
	Text   string `json:"text"`

	Origin batch.Origin `json:"-"`
}

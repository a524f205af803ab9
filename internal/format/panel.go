package format

import (
	"cmp"
	"slices"
)

// Panel is one ranking of a format's report: a stored `top` command.
type Panel struct {
	Name    string `yaml:"name"`
	Title   string `yaml:"title,omitempty"`
	TitleZH string `yaml:"title_zh,omitempty"`

	Where    string    `yaml:"where,omitempty"`
	Per      []string  `yaml:"per,omitempty,flow"`
	By       []string  `yaml:"by,omitempty,flow"`
	Measures []Measure `yaml:"measures,omitempty,flow"`
	// Sort is the column to rank by: the first measure if empty, else count.
	Sort string `yaml:"sort,omitempty"`
	// All shows every group, where otherwise -n says how many.
	All bool `yaml:"all,omitempty"`
}

// Measure is a column of a panel. One of Sum, Avg, Max, Min and Distinct names its field.
type Measure struct {
	Sum      string `yaml:"sum,omitempty"`
	Avg      string `yaml:"avg,omitempty"`
	Max      string `yaml:"max,omitempty"`
	Min      string `yaml:"min,omitempty"`
	Distinct string `yaml:"distinct,omitempty"`
	// As names the column, which is otherwise sum_F, avg_F and so on.
	As string `yaml:"as,omitempty"`
}

// Roles say which fields mean what, so that shared features work on any format. Each may be empty.
type Roles struct {
	Time      string `yaml:"time,omitempty"`
	Address   string `yaml:"address,omitempty"`
	URL       string `yaml:"url,omitempty"`
	Referer   string `yaml:"referer,omitempty"`
	UserAgent string `yaml:"user_agent,omitempty"`
	// Visitor lists the fields that tell visitors apart. Together they are the text field `visitor`.
	Visitor []string `yaml:"visitor,omitempty,flow"`
	// PageView is a bool field that marks the rows that are page views. If empty, all are.
	PageView string `yaml:"page_view,omitempty"`
}

// Report is the part of a format that says what `report` shows.
type Report struct {
	// Counts says what a row is, for headings: requests, views or events.
	Counts string `yaml:"counts,omitempty"`
	// Totals are the measures of the panel `totals`, after count and visitors.
	Totals []Measure `yaml:"totals,omitempty,flow"`
	Panels []Panel   `yaml:"panels,omitempty"`
}

// Fields lists the fields that the panel groups by or measures.
func (p *Panel) Fields() []string {
	fields := slices.Concat(p.Per, p.By)
	for _, m := range p.Measures {
		fields = append(fields, cmp.Or(m.Sum, m.Avg, m.Max, m.Min, m.Distinct))
	}
	return fields
}

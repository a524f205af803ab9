// Package derive computes a format's fields from a parser's text, or from stored columns.
//
// A Catalog knows how each field is made from others. A Plan holds only the steps that some
// fields need, and an Evaluator runs them a column at a time.
package derive

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"logkiln/internal/batch"
	"logkiln/internal/format"
	"logkiln/internal/geo"
	"logkiln/internal/suggest"
	"logkiln/internal/usage"
)

// Options are what fields depend on besides their format.
type Options struct {
	// Zone is the zone shown, and LogZone that of times without an offset.
	Zone, LogZone *time.Location
	Places        *geo.Places
	// Stored lists the columns of rows that are typed already. If nil, rows come from a parser.
	// A stored column is taken as it is, and other fields are offered if they follow from those.
	Stored []batch.Field
	// TrustedProxies are peers whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
	Anonymize      bool
}

// node is a column that can be computed.
type node struct {
	batch.Field
	// input is the parser's key or the stored column's name, where recipe is nil.
	input  string
	recipe *recipe
	// absent marks a column that is NULL in every row of this format.
	absent bool
}

// recipe makes some columns from others.
type recipe struct {
	inputs, outputs []*node
	// newStep is called once for each goroutine.
	newStep func(e *Evaluator) step
}

// step fills the columns of out that are not nil.
type step func(in, out []*batch.Column, rows int) error

// Catalog is the fields of one format. It does not change, so goroutines may share it.
type Catalog struct {
	format  *format.Format
	options Options

	// nodes has the fields as other fields see them, and offered as users do.
	nodes, offered map[string]*node
	inputs         map[string]*node
	lookups        map[string]*recipe
	fields         []batch.Field
	// ExtraField and FileField are extra and file, unless the log has keys of those names.
	ExtraField, FileField string
}

// NewBareCatalog returns a catalog that offers nothing, and defines only what PlanWithin needs.
// It serves one goroutine.
func NewBareCatalog(f *format.Format, options Options) *Catalog {
	c := &Catalog{format: f, options: options}
	c.nodes, c.offered, c.inputs, c.lookups = map[string]*node{}, map[string]*node{}, map[string]*node{}, map[string]*recipe{}
	c.ExtraField, c.FileField = c.freeName("extra"), c.freeName("file")
	return c
}

// NewCatalog checks how the format's fields are defined.
func NewCatalog(f *format.Format, options Options) (*Catalog, error) {
	c := NewBareCatalog(f, options)
	var names []string
	for _, field := range f.Fields {
		if !field.Internal {
			names = append(names, field.Name)
		}
	}
	names = append(names, c.standardNames()...)
	for _, field := range options.Stored {
		names = append(names, field.Name)
	}
	for _, name := range names {
		n, err := c.node(name)
		if err != nil {
			return nil, usage.Errorf("format %s: %w", f.Name, err)
		}
		if c.offered[name] == nil && !n.absent {
			c.offered[name] = c.anonymized(name, n)
			c.fields = append(c.fields, batch.Field{Name: name, Type: n.Type, Bytes: n.Bytes})
		}
	}
	return c, nil
}

func (c *Catalog) freeName(name string) string {
	for c.format.Field(name) != nil {
		name = "log_" + name
	}
	return name
}

// Fields lists the fields on offer: the format's own, and then those that every format derives.
func (c *Catalog) Fields() []batch.Field { return c.fields }

var errCycle = errors.New("is made from itself")

// node returns the column of a field, which it defines on first use.
func (c *Catalog) node(name string) (*node, error) {
	if n, seen := c.nodes[name]; seen {
		if n == nil {
			return nil, fmt.Errorf("%s %w", name, errCycle)
		}
		return n, nil
	}
	c.nodes[name] = nil
	n, err := c.define(name)
	c.nodes[name] = n
	return n, err
}

func (c *Catalog) define(name string) (*node, error) {
	own := c.format.Field(name)
	var n *node
	var err error
	switch i := slices.IndexFunc(c.options.Stored, func(f batch.Field) bool { return f.Name == name }); {
	case i >= 0:
		n = &node{Field: c.options.Stored[i], input: name}
		n.Bytes = n.Bytes || own != nil && own.Bytes
	case own != nil:
		if n, err = c.defineOwn(own); err != nil {
			return nil, fmt.Errorf("field %s: %w", name, err)
		}
	case slices.Contains(c.standardNames(), name):
		return c.defineStandard(name)
	default:
		known := c.standardNames()
		for _, field := range c.format.Fields {
			known = append(known, field.Name)
		}
		return nil, &suggest.UnknownError{Kind: "field", Name: name, Known: known}
	}
	if name == c.format.Roles.Address && len(c.options.TrustedProxies) > 0 {
		return c.behindProxies(n)
	}
	return n, nil
}

// keyNode returns the text of one of the parser's keys.
func (c *Catalog) keyNode(key string) *node {
	if c.options.Stored != nil {
		return nullNode(batch.Text)
	}
	if c.inputs[key] == nil {
		c.inputs[key] = &node{input: key}
	}
	return c.inputs[key]
}

// computed returns a column that a step makes from others. It is absent if they all are.
func computed(as batch.Type, newStep func(e *Evaluator) step, inputs ...*node) *node {
	if len(inputs) > 0 && !slices.ContainsFunc(inputs, func(n *node) bool { return !n.absent }) {
		return nullNode(as)
	}
	n := &node{Field: batch.Field{Type: as}}
	n.recipe = &recipe{inputs: inputs, outputs: []*node{n}, newStep: newStep}
	return n
}

// stateless returns a newStep for a function that keeps nothing and cannot fail.
func stateless(run func(in []*batch.Column, out *batch.Column, rows int)) func(*Evaluator) step {
	return func(*Evaluator) step {
		return func(in, out []*batch.Column, rows int) error {
			out[0].Resize(rows)
			run(in, out[0], rows)
			return nil
		}
	}
}

func nullNode(as batch.Type) *node {
	n := computed(as, stateless(func(_ []*batch.Column, out *batch.Column, rows int) {
		for row := range rows {
			out.SetNull(row)
		}
	}))
	n.absent = true
	return n
}

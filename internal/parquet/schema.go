package parquet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"logkiln/internal/batch"
)

// deepestSchema keeps a damaged schema from overflowing the stack. Real ones nest a few levels.
const deepestSchema = 200

// node is an element of a file's schema: a group, or a leaf that has a column chunk.
type node struct {
	*format.SchemaElement
	path     string
	children []*node
	leaves   []*node // at or below this node
	// firstLeaf is the place of the first leaf's chunk in a row group; the others follow it.
	firstLeaf int
	// definition and repetition are the levels at which this node is present and repeats.
	definition, repetition uint32

	// meaning is a leaf's own; any other node is text.
	meaning
}

func (n *node) isLeaf() bool     { return len(n.children) == 0 }
func (n *node) isFlat() bool     { return n.isLeaf() && n.repetition == 0 }
func (n *node) isRepeated() bool { return n.RepetitionType.V == format.Repeated }

// wraps reports whether the node only marks its one repeated child as a list or a map.
func (n *node) wraps() bool {
	_, isList := n.LogicalType.Value.(*format.ListType)
	isList = isList || n.ConvertedType.V == deprecated.List
	return (isList || n.isMap()) && len(n.children) == 1 && n.children[0].isRepeated()
}

func (n *node) isMap() bool {
	_, isMap := n.LogicalType.Value.(*format.MapType)
	return isMap || n.ConvertedType.V == deprecated.Map || n.ConvertedType.V == deprecated.MapKeyValue
}

type schemaReader struct {
	footer *format.FileMetaData
	rest   []format.SchemaElement
	leaves int
}

// readSchema returns the node behind each field.
func readSchema(footer *format.FileMetaData) ([]*node, error) {
	r := schemaReader{footer: footer, rest: footer.Schema}
	root, err := r.read(&node{}, 0)
	if err != nil {
		return nil, err
	}
	var rows int64
	for i := range footer.RowGroups {
		group := &footer.RowGroups[i]
		if rows += group.NumRows; len(group.Columns) != r.leaves || group.NumRows < 0 {
			return nil, damaged("row group %d does not match the schema", i+1)
		}
	}
	// Some writers leave the total at 0.
	if rows < footer.NumRows {
		return nil, damaged("its row groups hold %d of its %d rows", rows, footer.NumRows)
	}
	for _, leaf := range root.leaves {
		leaf.meaning = meaningOf(leaf, footer.RowGroups)
	}
	return flatten(nil, root), nil
}

func (r *schemaReader) read(parent *node, depth int) (*node, error) {
	if len(r.rest) == 0 || depth > deepestSchema {
		return nil, damaged("its schema is incomplete")
	}
	n := &node{SchemaElement: &r.rest[0], firstLeaf: r.leaves, definition: parent.definition, repetition: parent.repetition}
	r.rest = r.rest[1:]
	if depth > 0 {
		n.path = strings.ToValidUTF8(n.Name, "?")
		if depth > 1 {
			n.path = parent.path + "." + n.path
		}
		if n.RepetitionType.V != format.Required {
			n.definition++
		}
		if n.isRepeated() {
			n.repetition++
		}
		if n.NumChildren.V <= 0 && n.Type.Valid {
			r.leaves++
			n.leaves = []*node{n}
		}
	}
	for range n.NumChildren.V {
		child, err := r.read(n, depth+1)
		if err != nil {
			return nil, err
		}
		// A group without members has no values.
		if len(child.leaves) > 0 {
			n.children, n.leaves = append(n.children, child), append(n.leaves, child.leaves...)
		}
	}
	return n, nil
}

func flatten(columns []*node, group *node) []*node {
	for _, child := range group.children {
		if !child.isLeaf() && !child.isRepeated() && !child.wraps() {
			columns = flatten(columns, child)
			continue
		}
		column := *child
		if !column.isFlat() {
			column.meaning = meaning{typ: batch.Text}
		}
		for n := 2; slices.ContainsFunc(columns, func(c *node) bool { return c.path == column.path }); n++ {
			column.path = fmt.Sprintf("%s_%d", child.path, n)
		}
		columns = append(columns, &column)
	}
	return columns
}

package derive

import (
	"cmp"
	"slices"

	"logkiln/internal/batch"
	"logkiln/internal/parse"
)

// extra returns the JSON object of all that a line holds and no field does: the keys that the
// format does not declare, the fields that it sends there, and values that did not fit their type.
func (c *Catalog) extra() (*node, error) {
	if c.options.Stored != nil {
		return nullNode(batch.Text), nil
	}
	inputs, keys := []*node{c.keyNode(parse.ExtraKey)}, []string{""}
	var typed []*node
	for _, field := range c.format.Fields {
		if field.Extra == "" && field.Type == batch.Text {
			continue
		}
		n, err := c.node(field.Name)
		switch {
		case err != nil:
			return nil, err
		case n.absent:
		case n.Type == batch.Text:
			inputs, keys = append(inputs, n), append(keys, field.Extra)
		default:
			typed = append(typed, n)
		}
	}
	// The typed columns are inputs only so that their bad values are known by then.
	return computed(batch.Text, func(e *Evaluator) step {
		return (&extraBuilder{Evaluator: e, keys: keys}).fill
	}, append(inputs, typed...)...), nil
}

type extraBuilder struct {
	*Evaluator
	keys   []string
	object []byte
}

func (b *extraBuilder) fill(in, out []*batch.Column, rows int) error {
	out[0].Resize(rows)
	slices.SortStableFunc(b.BadValues, func(x, y BadValue) int { return cmp.Or(x.Row-y.Row, cmp.Compare(x.Field, y.Field)) })
	bad := b.BadValues
	for row := range rows {
		undeclared := in[0].Text[row]
		b.object = b.object[:0]
		for i := 1; i < len(b.keys); i++ {
			if !in[i].Null[row] {
				b.add(b.keys[i], in[i].Text[row])
			}
		}
		for original := b.originalRow(row); len(bad) > 0 && bad[0].Row <= original; bad = bad[1:] {
			if bad[0].Row == original {
				b.add(bad[0].Field, bad[0].Text)
			}
		}
		if len(b.object) == 0 {
			out[0].Text[row], out[0].Null[row] = undeclared, in[0].Null[row]
			continue
		}
		whole := b.arena.Reserve(len(undeclared) + len(b.object) + 1)
		if undeclared == "" {
			b.object[0] = '{'
		} else {
			whole = append(whole, undeclared[:len(undeclared)-1]...)
		}
		out[0].Text[row] = b.arena.Keep(append(append(whole, b.object...), '}'))
	}
	return nil
}

func (b *extraBuilder) add(key, value string) {
	b.object = parse.AppendJSONString(append(parse.AppendJSONString(append(b.object, ','), key), ':'), value)
}

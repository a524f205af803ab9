package parse

import (
	"encoding/json"
	"slices"
	"unicode/utf8"

	"logkiln/internal/batch"
)

// maxUndeclared is how many undeclared keys are listed; a summary has room for fewer.
const maxUndeclared = 100

// other is the value of an undeclared key in a syntax whose keys are found as lines are read.
type other struct {
	row   int
	key   *foundKey
	value span
}

// foundKey is a key that a line of JSON or logfmt had.
type foundKey struct {
	// spans takes its values, unless they are to go among the others.
	spans                      []span
	name                       string
	declared, listed, observed bool
}

func (p *Parser) newFoundKey(name string) foundKey {
	key := foundKey{name: name, declared: true}
	if wanted := p.wantedCell(name); wanted != nil {
		key.spans = wanted.spans
	} else if key.declared = slices.Contains(p.options.Declared, name); key.declared {
		key.spans = p.discard.spans
	}
	return key
}

func (p *Parser) setFound(key *foundKey, row int, value span) {
	if row < len(key.spans) {
		key.spans[row] = value
	} else {
		p.others = append(p.others, other{row, key, value})
	}
}

// listUndeclared notes the new keys of the batch's rows.
func (p *Parser) listUndeclared() {
	for _, o := range p.others {
		if o.key.listed {
			continue
		}
		if o.key.listed = true; len(p.Undeclared) < maxUndeclared {
			p.Undeclared = append(p.Undeclared, o.key.name)
		}
		if !p.keepsUndeclared() {
			o.key.spans = p.discard.spans
		}
	}
}

// eachUndeclared visits the undeclared values that are not NULL, row by row.
func (p *Parser) eachUndeclared(visit func(row int, key, value string, s span)) {
	others := p.others
	try := func(row int, key string, s span) {
		if value, null := p.value(s); !null {
			visit(row, key, value, s)
		}
	}
	for row := range p.rows {
		for _, c := range p.extras {
			try(row, c.key, c.spans[row])
		}
		for ; len(others) > 0 && others[0].row == row; others = others[1:] {
			try(row, others[0].key.name, others[0].value)
		}
	}
}

func (p *Parser) observe() {
	// A key that is always null is still a key, and has its place among the others.
	for _, o := range p.others {
		if !o.key.observed {
			o.key.observed = true
			p.options.Observe(o.key.name, "", false)
		}
	}
	p.eachUndeclared(func(_ int, key, value string, s span) {
		p.options.Observe(key, value, p.spec.Syntax == JSON && p.isString(s))
	})
}

func (p *Parser) fillExtra(column *batch.Column) {
	column.Resize(len(p.rows))
	for row := range p.rows {
		column.SetNull(row)
	}
	object, last := p.object[:0], -1
	finish := func() {
		if last >= 0 {
			object = append(object, '}')
			column.Text[last], column.Null[last] = p.arena.Keep(append(p.arena.Reserve(len(object)), object...)), false
		}
	}
	p.eachUndeclared(func(row int, key, value string, s span) {
		if row == last {
			object = append(object, ',')
		} else {
			finish()
			object, last = append(object[:0], '{'), row
		}
		object = append(AppendJSONString(object, key), ':')
		if p.spec.Syntax == JSON && !p.isString(s) && json.Valid(batch.Bytes(value)) {
			object = append(object, value...)
		} else {
			object = AppendJSONString(object, value)
		}
	})
	finish()
	p.object = object
}

// AppendJSONString appends text as a JSON string.
func AppendJSONString(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	if !utf8.ValidString(text) {
		text = string(batch.AppendValid(nil, text))
	}
	dst = append(dst, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

package parse

import (
	"slices"
	"strings"

	"logkiln/internal/batch"
)

// member is a key of an object, with what tends to come after it and within it.
type member struct {
	foundKey
	// next has the keys that last followed this one, and first those that last came first in it.
	next, first guesses
	lastLead    lead
	children    map[string]*member
	// whole is set where an object is one value, and not a key for each of its members.
	whole bool
	// element is the key of its first element, where that is declared.
	element *foundKey
}

// guess is a key with the text that led to its value, from the value or the brace before.
type guess struct {
	lead
	member *member
}

// guesses has the latest first. The others serve keys that only some lines have.
type guesses [4]guess

// earlier returns the guess other than the latest that holds at a position, or nil.
func (g *guesses) earlier(text string, at uint32) *guess {
	for i := 1; i < len(g) && g[i].member != nil; i++ {
		if g[i].begins(text, at) && g[i].goesOn(text, at) {
			return &g[i]
		}
	}
	return nil
}

func (g *guesses) remember(text string, m *member) {
	if text != m.lastLead.text {
		m.lastLead = newLead(strings.Clone(text))
	}
	copy(g[1:], g[:])
	g[0] = guess{m.lastLead, m}
}

func (j *jsonLines) child(parent *member, key string) *member {
	if m := parent.children[key]; m != nil {
		return m
	}
	if len(parent.name)+len(key) > maxKeyBytes {
		j.failPast("a key is longer than the limit of %d bytes", maxKeyBytes)
		return nil
	}
	path := string(batch.AppendValid(nil, batch.View(appendUnescaped(nil, key, EscapesJSON, 0))))
	if parent != j.root {
		path = parent.name + "." + path
	}
	m := &member{foundKey: j.newFoundKey(path)}
	m.whole = m.declared && !slices.ContainsFunc(j.options.Declared, func(key string) bool { return strings.HasPrefix(key, path+".") })
	if element := path + ".0"; slices.Contains(j.options.Declared, element) {
		found := j.newFoundKey(element)
		m.element = &found
	}
	if parent.children == nil {
		parent.children = map[string]*member{}
	}
	parent.children[strings.Clone(key)] = m
	j.remembered++
	return m
}

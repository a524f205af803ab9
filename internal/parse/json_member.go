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
	lastLead    string
	children    map[string]*member
	// whole is set where an object is one value, and not a key for each of its members.
	whole bool
	// element is the key of its first element, where that is declared.
	element *foundKey
}

// guess is a key with the text that led to its value, from the value or the brace before.
type guess struct {
	words, masks [2]uint64 // the lead's first bytes
	lead         string
	member       *member
}

// guesses has the latest first. Two serve a key that only some lines have.
type guesses [2]guess

func (g *guess) begins(text string, at uint32) bool {
	return (wordAt(text, at)^g.words[0])&g.masks[0]|(wordAt(text, at+wordBytes)^g.words[1])&g.masks[1] == 0
}

func (g *guess) holds(text string, at uint32) bool {
	return g.member != nil && strings.HasPrefix(text[at:], g.lead)
}

func (g *guesses) remember(lead string, m *member) {
	if lead != m.lastLead {
		m.lastLead = strings.Clone(lead)
	}
	g[1], g[0] = g[0], guess{lead: m.lastLead, member: m}
	g[0].words[0], g[0].masks[0] = wordOf(lead)
	g[0].words[1], g[0].masks[1] = wordOf(lead[min(len(lead), wordBytes):])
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

package parse

import (
	"slices"
	"strings"

	"logkiln/internal/batch"
)

// member is a key of an object, with what tends to come after it and within it.
type member struct {
	foundKey
	// next is the key that last followed this one, and first the one that last came first in it.
	next, first *guess
	// leads has the last guess of this key, by its place.
	leads [2]*guess
	// recent has guesses of the keys within it, by a hash and by their place.
	recent   *[1 << recentBits][2]*guess
	children map[string]*member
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

// The places of a key in its object. A later one has a comma in its lead.
const firstKey, laterKey = 0, 1

const recentBits = 5

// guessKey reads the key at a position, and returns its guess, or nil on failure. Keys that come in
// no fixed order are mostly among the parent's recent ones.
func (j *jsonLines) guessKey(from uint32, parent *member, place int) *guess {
	if parent.recent == nil {
		parent.recent = new([1 << recentBits][2]*guess)
	}
	open := j.quotes.Next(from)
	length := j.quotes.Next(open+1) - open
	hash := (wordAt(j.text, open)&(1<<(8*min(length, wordBytes-1))-1) + uint64(length)) * 0x9e3779b97f4a7c15
	slot := &parent.recent[hash>>(64-recentBits)][place]
	if g := *slot; g != nil && g.begins(j.text, from) && g.goesOn(j.text, from) {
		return g
	}
	key, at := j.key(from, place)
	if j.failed.why != "" {
		return nil
	}
	m := j.child(parent, key)
	if m == nil {
		return nil
	}
	if g := m.leads[place]; g == nil || g.text != j.text[from:at] {
		m.leads[place] = &guess{newLead(j.text[from:at]), m}
	}
	*slot = m.leads[place]
	return *slot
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

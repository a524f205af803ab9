// Package useragent tells the browser, system and device of a user agent, and whether it is a
// robot, by the ordered table of tokens in tokens.txt.
package useragent

import (
	"strings"

	"logkiln/internal/batch"
)

// Fields describes the columns that Classify fills, in order.
var Fields = []batch.Field{{Name: "browser"}, {Name: "os"}, {Name: "device"}, {Name: "bot", Type: batch.Bool}}

const (
	// maxAgent is how much of an agent is read. Real ones stay under half of it.
	maxAgent = 2 << 10
	// cacheBytes holds some 10,000 agents. A full cache is emptied, so common agents soon return.
	cacheBytes = 2 << 20
	// entryBytes is about what the map spends on an agent, besides its text.
	entryBytes = 64
)

// Classifier serves one goroutine, and remembers the agents that it has seen.
type Classifier struct {
	cache  map[string][questions]answer
	keys   batch.Arena
	cached int // bytes

	lower []byte
	rows  [][questions]answer
}

// NewClassifier returns a Classifier for one goroutine.
func NewClassifier() *Classifier {
	return &Classifier{cache: map[string][questions]answer{}}
}

// Classify makes each column of out that is not nil the field of that position in Fields.
// All four are NULL where the agent is NULL or empty. Text columns get a Dict, and their strings stay valid.
func (c *Classifier) Classify(agents *batch.Column, out [4]*batch.Column) {
	t := tokens()
	c.rows = batch.Resized(c.rows, len(agents.Text))
	for row, agent := range agents.Text {
		c.rows[row] = c.answers(t, agent)
	}
	for question, column := range out[:questions] {
		if column == nil {
			continue
		}
		column.Type = batch.Text
		column.Resize(len(c.rows))
		column.Dict, column.Codes = &t.values[question], batch.Resized(column.Codes, len(c.rows))
		for row := range c.rows {
			code := c.rows[row][question]
			column.Codes[row], column.Null[row], column.Text[row] = code, code == 0, column.Dict.Values[code]
		}
	}
	if bot := out[questions]; bot != nil {
		bot.Type = batch.Bool
		bot.Resize(len(c.rows))
		for row := range c.rows {
			code := c.rows[row][browser]
			bot.Null[row], bot.Int[row] = code == 0, 0
			if t.isBot[code] {
				bot.Int[row] = 1
			}
		}
	}
}

func (c *Classifier) answers(t *table, agent string) [questions]answer {
	agent = agent[:min(len(agent), maxAgent)]
	answers, seen := c.cache[agent]
	if seen || agent == "" {
		return answers
	}
	answers = t.classify(c.plain(agent))
	if c.cached += len(agent) + entryBytes; c.cached > cacheBytes {
		clear(c.cache)
		c.keys.Reset()
		c.cached = 0
	}
	c.cache[c.keys.Keep(append(c.keys.Reserve(len(agent)), agent...))] = answers
	return answers
}

// plain returns the agent in lower case, and with spaces where IIS writes + for them.
func (c *Classifier) plain(agent string) string {
	plusIsSpace := !strings.Contains(agent, " ")
	c.lower = append(c.lower[:0], agent...)
	for i, b := range c.lower {
		switch {
		case b-'A' < 26:
			c.lower[i] = b + 'a' - 'A'
		case b == '+' && plusIsSpace:
			c.lower[i] = ' '
		}
	}
	return batch.View(c.lower)
}

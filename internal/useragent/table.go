package useragent

import (
	_ "embed"
	"strings"
	"sync"

	"logkiln/internal/batch"
)

//go:embed tokens.txt
var tokensFile string

// The questions that the table answers, each with a list of values.
const (
	browser = iota
	system
	device
	questions
	ignore = questions
)

// answer is a line of the table, by its place among the lines for its question. The zero answer is none.
type answer = uint32

type token struct {
	text                      string
	startsAgent, starts, ends bool
	question                  int
	answer                    answer
}

type table struct {
	// byStart holds tokens by a hash of their first three bytes, so an agent is read once.
	byStart [1 << 12][]token
	values  [questions]batch.Dict // by answer
	isBot   []bool                // by the answer for browser
}

var tokens = sync.OnceValue(func() *table {
	t := &table{isBot: []bool{false}}
	for question := range t.values {
		t.values[question].Values = []string{""}
	}
	for line := range strings.Lines(tokensFile) {
		if cells := strings.Split(line, "|"); len(cells) == 3 && line[0] != '#' {
			t.add(strings.TrimSpace(cells[0]), strings.TrimSpace(cells[1]), cells[2])
		}
	}
	// The answers that no token gives, for robots, come last.
	t.add("bot", "Other bot", "")
	t.add("device", "bot", "")
	return t
})

func (t *table) add(kind, value, list string) {
	next := token{question: map[string]int{"bot": browser, "browser": browser, "os": system, "device": device, "ignore": ignore}[kind]}
	if next.question != ignore {
		values := &t.values[next.question].Values
		next.answer, *values = answer(len(*values)), append(*values, value)
	}
	if next.question == browser {
		t.isBot = append(t.isBot, kind == "bot")
	}
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		text, next.startsAgent = strings.CutPrefix(strings.TrimSpace(text), "^")
		text, next.starts = strings.CutPrefix(text, "<")
		next.text, next.ends = strings.CutSuffix(text, ">")
		bucket := &t.byStart[hashStart(next.text)]
		*bucket = append(*bucket, next)
	}
}

func hashStart(text string) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16) * 0x9e3779b1 >> 20
}

func (k *token) isAt(agent string, at int) bool {
	letterAt := func(i int) bool { return i >= 0 && i < len(agent) && agent[i]-'a' < 26 }
	return strings.HasPrefix(agent[at:], k.text) &&
		(!k.startsAgent || at == 0) && (!k.starts || !letterAt(at-1)) && (!k.ends || !letterAt(at+len(k.text)))
}

// classify reads an agent in lower case.
func (t *table) classify(agent string) (answers [questions]answer) {
	for at := 0; at+3 <= len(agent); at++ {
		bucket := t.byStart[hashStart(agent[at:])]
		for i := range bucket {
			switch k := &bucket[i]; {
			case !k.isAt(agent, at):
			case k.question == ignore:
				at += len(k.text) - 1
			case answers[k.question] == 0 || k.answer < answers[k.question]:
				answers[k.question] = k.answer
			}
		}
	}
	last := func(question int) answer { return answer(len(t.values[question].Values) - 1) }
	if answers[browser] == 0 {
		answers[browser] = last(browser)
	}
	// The system that a robot claims is a disguise.
	if t.isBot[answers[browser]] {
		answers[system], answers[device] = 0, last(device)
	}
	return answers
}

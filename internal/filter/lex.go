package filter

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a value or a symbol. The last token of every condition is the zero symbol.
type token struct {
	value
	isValue bool
	symbol  string // a keyword in capitals, or an operator
	bare    bool   // a name without quotes
	at      int
}

var (
	keywords = []string{"AND", "OR", "NOT", "IN", "BETWEEN", "LIKE", "ILIKE", "ESCAPE", "IS"}
	// Longer operators come before their prefixes.
	operators = []string{"!~*", "<<=", "!~", "~*", "<<", "<=", ">=", "<>", "!=", "==", "=", "<", ">", "~", "(", ")", ","}
	synonyms  = map[string]string{"<>": "!=", "==": "=", "<<=": "<<"}
)

func (p *parser) lex() error {
	for at := 0; ; {
		rest := strings.TrimLeftFunc(p.text[at:], unicode.IsSpace)
		at = len(p.text) - len(rest)
		if rest == "" {
			p.tokens = append(p.tokens, token{at: at})
			return nil
		}
		next, length, problem := readToken(rest)
		if problem != "" {
			return p.errorAt(at, problem)
		}
		next.at = at
		p.tokens = append(p.tokens, next)
		at += length
	}
}

func readToken(text string) (t token, length int, problem string) {
	if strings.IndexByte("'\"`", text[0]) >= 0 {
		return readQuoted(text)
	}
	if length = numberLength(text); length > 0 {
		if after, _ := utf8.DecodeRuneInString(text[length:]); inName(after) {
			return t, 0, "this is not a number; put text, addresses, times and durations in single quotes"
		}
		return token{value: value{numberValue, text[:length]}, isValue: true}, length, ""
	}
	if length = nameLength(text); length > 0 {
		return wordToken(text[:length]), length, ""
	}
	for _, op := range operators {
		if strings.HasPrefix(text, op) {
			if t.symbol = synonyms[op]; t.symbol == "" {
				t.symbol = op
			}
			return t, len(op), ""
		}
	}
	switch first, _ := utf8.DecodeRuneInString(text); first {
	case '&', '|', '!':
		return t, 0, "write AND, OR and NOT as words"
	case '‘', '’', '“', '”':
		return t, 0, "this is a curly quote; put text in straight single quotes"
	}
	return t, 0, "unexpected character; put text in single quotes, and use logkiln sql for arithmetic"
}

func wordToken(word string) token {
	switch upper := strings.ToUpper(word); {
	case upper == "NULL":
		return token{value: value{nullValue, upper}, isValue: true}
	case upper == "TRUE" || upper == "FALSE":
		return token{value: value{boolValue, upper}, isValue: true}
	case slices.Contains(keywords, upper):
		return token{symbol: upper}
	}
	return token{value: value{fieldValue, word}, isValue: true, bare: true}
}

// readQuoted reads 'text', "field" or `field`, in which a doubled quote stands for itself.
func readQuoted(text string) (t token, length int, problem string) {
	mark := text[:1]
	for length = 1; ; length++ {
		end := strings.Index(text[length:], mark)
		if end < 0 {
			return t, 0, "this quote is never closed"
		}
		if length += end + 1; !strings.HasPrefix(text[length:], mark) {
			break
		}
	}
	t.isValue, t.text = true, strings.ReplaceAll(text[1:length-1], mark+mark, mark)
	if mark == "'" {
		t.kind = textValue
	}
	return t, length, ""
}

// numberLength returns the length of the number that text begins with, or 0.
func numberLength(text string) int {
	at := 0
	skip := func(set string, most int) int {
		start := at
		for at < len(text) && at-start < most && strings.IndexByte(set, text[at]) >= 0 {
			at++
		}
		return at - start
	}
	const digits = "0123456789"
	skip("+-", 1)
	whole := skip(digits, len(text))
	skip(".", 1)
	if whole+skip(digits, len(text)) == 0 {
		return 0
	}
	mantissa := at
	if skip("eE", 1) > 0 {
		// Three digits reach past any float, and keep exact arithmetic on the number cheap.
		if skip("+-", 1); skip(digits, 3) == 0 {
			return mantissa
		}
	}
	return at
}

// inName allows dots, as in the flattened keys of JSON logs.
func inName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.@$", r)
}

func nameLength(text string) int { return len(text) - len(strings.TrimLeftFunc(text, inName)) }

func isBareName(name string) bool {
	return name != "" && numberLength(name) == 0 && nameLength(name) == len(name) && wordToken(name).bare
}

package filter

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"logkiln/internal/batch"
)

// piece is a stretch of a LIKE pattern between two %: literals, with one _ between each two.
type piece []string

// likeMatcher compiles a pattern to literal searches. Escape is "" or one character.
// Needs is text that every match contains, or "".
func likeMatcher(pattern, escape string, anyCase bool) (match matcher, needs string, err error) {
	pieces, err := splitPattern(pattern, escape, anyCase)
	if err != nil {
		return nil, "", err
	}
	first, last := pieces[0], pieces[len(pieces)-1]
	exact := func(text string) bool {
		text, ok := first.cutPrefix(text)
		if !ok || len(pieces) == 1 {
			return ok && text == ""
		}
		// The earliest place for each piece leaves the most room for the rest.
		for _, p := range pieces[1 : len(pieces)-1] {
			if text, ok = p.cutThrough(text); !ok {
				return false
			}
		}
		return last.ends(text)
	}
	if !anyCase {
		// Only what may stand anywhere is slow to look for.
		for _, literal := range slices.Concat(pieces[1:max(len(pieces)-1, 1)]...) {
			if len(literal) > len(needs) {
				needs = literal
			}
		}
		return exact, needs, nil
	}
	var lower []byte
	return func(text string) bool {
		lower = appendLower(lower[:0], text)
		return exact(batch.View(lower))
	}, "", nil
}

func splitPattern(pattern, escape string, lower bool) ([]piece, error) {
	var pieces []piece
	var current piece
	var literal []byte
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
		case !escaped && r == '_':
			current, literal = append(current, string(literal)), nil
		case !escaped && r == '%':
			pieces, current, literal = append(pieces, append(current, string(literal))), nil, nil
		case lower:
			literal, escaped = utf8.AppendRune(literal, unicode.ToLower(r)), false
		default:
			literal, escaped = utf8.AppendRune(literal, r), false
		}
	}
	if escaped {
		return nil, errors.New("the pattern ends with its escape character; double it to match itself")
	}
	return append(pieces, append(current, string(literal))), nil
}

func (p piece) cutPrefix(text string) (rest string, ok bool) {
	for i, literal := range p {
		if i > 0 {
			if text == "" {
				return "", false
			}
			_, size := utf8.DecodeRuneInString(text)
			text = text[size:]
		}
		if text, ok = strings.CutPrefix(text, literal); !ok {
			return "", false
		}
	}
	return text, true
}

func (p piece) ends(text string) (ok bool) {
	for i := len(p) - 1; ; i-- {
		if text, ok = strings.CutSuffix(text, p[i]); !ok || i == 0 {
			return ok
		}
		if text == "" {
			return false
		}
		_, size := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-size]
	}
}

// cutThrough returns what follows the piece's first occurrence.
func (p piece) cutThrough(text string) (rest string, ok bool) {
	for {
		at := strings.Index(text, p[0])
		if at < 0 {
			return "", false
		}
		if rest, ok = p.cutPrefix(text[at:]); ok || at == len(text) {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		text = text[at+size:]
	}
}

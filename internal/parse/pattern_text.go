package parse

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Variable matches $key or ${key} in a pattern.
var Variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\w+|\$\{\w+\}`) })

// cutPattern returns a pattern's keys and the literals around them, which are one more.
func cutPattern(pattern string) (keys, literals []string, err error) {
	at := 0
	for _, found := range Variable().FindAllStringIndex(pattern, -1) {
		key := strings.Trim(pattern[found[0]:found[1]], "${}")
		if found[0] == at && at > 0 {
			return nil, nil, fmt.Errorf("nothing separates $%s from $%s in the pattern", keys[len(keys)-1], key)
		}
		keys, literals, at = append(keys, key), append(literals, pattern[at:found[0]]), found[1]
	}
	if len(keys) == 0 || strings.Contains(pattern, "\n") {
		return nil, nil, fmt.Errorf("the pattern %q is not one line with a $key in it", pattern)
	}
	return keys, append(literals, pattern[at:]), nil
}

func (s *Spec) patternKeys() ([]string, error) {
	if len(s.Patterns) == 0 {
		return nil, errors.New("the syntax pattern needs patterns")
	}
	if _, err := regexp.Compile(s.Shifted.Regex); err != nil {
		return nil, err
	}
	all := []string{s.Tail, s.Otherwise}
	if s.Prefix == Syslog {
		all = append(all, prefixTimeKey, prefixHostKey)
	}
	for _, pattern := range s.Patterns {
		keys, _, err := cutPattern(pattern)
		if err != nil {
			return nil, err
		}
		all = append(all, keys...)
	}
	return all, nil
}

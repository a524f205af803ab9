package filter

import "regexp"

func regexpMatcher(pattern string, anyCase bool) (matcher, error) {
	if anyCase {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return re.MatchString, nil
}

package main

import (
	"fmt"
	"os"
	"regexp"

	"logkiln/internal/loggen"
)

func reportSuite() suite {
	html := logkiln("report {in}")
	html.answer = figureIn(`"kept":(\d+)`)
	goAccess := shell("GoAccess", "exec goaccess {in} --log-format COMBINED --no-global-config --no-progress -o {out}")
	goAccess.answer = figureIn(`"valid_requests": *(\d+)`)

	return suite{name: "report", jobs: []job{
		{
			name: "html", title: "the whole HTML report of a combined log", output: ".html", goals: []goal{faster(30)},
			input:   generated("combined-500000.log", "combined", loggen.Options{Lines: 500_000}),
			logkiln: html, rivals: []contender{goAccess},
		},
	}}
}

// figureIn takes as a report's answer the number of requests that it says it counted.
func figureIn(pattern string) func(*trial) (string, error) {
	return func(t *trial) (string, error) {
		page, err := os.ReadFile(t.out)
		if err != nil {
			return "", err
		}
		match := regexp.MustCompile(pattern).FindSubmatch(page)
		if match == nil {
			return "", fmt.Errorf("%s has nothing like %s", t.out, pattern)
		}
		return string(match[1]) + " requests", nil
	}
}

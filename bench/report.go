package main

import (
	"fmt"
	"os"
	"regexp"
	"time"
)

func reportSuite() suite {
	html := logkiln("report {in}")
	html.answer = keptRows
	goAccess := shell("GoAccess", "exec goaccess {in} --log-format COMBINED --no-global-config --no-progress -o {out}")
	goAccess.answer = figureIn(`"valid_requests": *(\d+)`)

	return suite{name: "report", budget: 10 * time.Second, jobs: []job{
		{
			name: "html", title: "the whole HTML report of a combined log", output: ".html", goals: []goal{faster(30)},
			input:   combinedLog,
			logkiln: html, rivals: []contender{goAccess},
		},
		clickJob("click-wide", "status = 200"),
		clickJob("click-narrow", "province = '浙江省'"),
	}}
}

var keptRows = figureIn(`"kept": *(\d+)`)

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

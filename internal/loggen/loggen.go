// Package loggen writes made-up logs that look like real ones, for tests, examples and benchmarks.
//
// A log follows visits: a few visitors and pages take much of the traffic, days have busy and quiet hours, and
// some lines are a little out of order. The same name and options give the same bytes on every machine.
package loggen

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// Options choose a log's size and character. Exactly one of Lines and Bytes must be set.
type Options struct {
	Seed  uint64
	Lines int64 // records, not counting header lines
	Bytes int64 // the log ends with the line that reaches this size

	Start time.Time // its zone is the log's; default: 2025-03-10 00:00 +08:00
	Days  int       // the time that the log spans; default: 3

	Shuffled        bool // times are in no order at all
	UniqueAddresses bool // every line has another client address
	LongURLs        bool // URLs carry some 200 to 2,000 bytes of tracking parameters
	NonASCII        bool // URLs and messages hold unescaped Chinese, Cyrillic and emoji
	BadPercent      int  // this share of the lines is cut short, as by a crash or a full disk
}

// layout is how one format is written.
type layout struct {
	header string
	line   func(out []byte, w *world) []byte // appends one record, without its newline
}

func layouts() map[string]layout {
	return map[string]layout{
		"course":             {line: appendCourse},
		"track":              {line: appendTrack},
		"audit":              {line: appendAudit},
		"common":             {line: served(appendCommon)},
		"combined":           {line: served(appendCombined)},
		"combined-forwarded": {line: served(appendForwarded)},
		"combined-timed":     {line: served(appendTimed)},
		"vhost":              {line: served(appendVirtualHost)},
		"ingress-nginx":      {line: served(appendIngress)},
		"course-nginx":       {line: appendCourseNginx},
		"w3c":                {header: w3cHeader, line: served(appendW3C)},
		"haproxy":            {line: served(appendHAProxy)},
		"cloudfront":         {header: cloudFrontHeader, line: served(appendCloudFront)},
		"alb":                {line: served(appendALB)},
		"elb":                {line: served(appendELB)},
		"s3":                 {line: served(appendS3)},
		"caddy":              {line: served(appendCaddy)},
		"traefik":            {line: served(appendTraefik)},
		"syslog":             {line: appendSyslog3164},
		"syslog-5424":        {line: appendSyslog5424},
		"logfmt":             {line: served(appendLogfmt)},
		"jsonl":              {line: served(appendJSONLine)},
		"csv":                {header: csvHeader, line: served(appendCSV)},
	}
}

// Names lists the logs that Write knows, sorted.
func Names() []string {
	return slices.Sorted(maps.Keys(layouts()))
}

// Write writes the named log to out.
func Write(out io.Writer, name string, options Options) error {
	layout, ok := layouts()[name]
	if !ok {
		return fmt.Errorf("no log is called %q; there are %s", name, strings.Join(Names(), ", "))
	}
	if (options.Lines > 0) == (options.Bytes > 0) {
		return errors.New("give the log's size either in lines or in bytes")
	}
	if options.Start.IsZero() {
		options.Start = time.Date(2025, time.March, 10, 0, 0, 0, 0, time.FixedZone("", 8*60*60))
	}
	if options.Days <= 0 {
		options.Days = 3
	}

	size := max(options.Lines, options.Bytes)
	expectedLines := options.Lines
	if options.Bytes > 0 {
		expectedLines = 1 + options.Bytes/averageWidth(layout, options)
	}
	w := newWorld(options, expectedLines)
	buffered := bufio.NewWriterSize(out, 256<<10)
	if _, err := buffered.WriteString(layout.header); err != nil {
		return err
	}
	var line []byte
	for done := int64(0); done < size; {
		w.moveClock(done, size)
		line = layout.line(line[:0], w)
		if w.percent(options.BadPercent) {
			line = line[:1+w.IntN(min(len(line), cutWithin))]
		}
		line = append(line, '\n')
		if _, err := buffered.Write(line); err != nil {
			return err
		}
		if options.Bytes > 0 {
			done += int64(len(line))
		} else {
			done++
		}
	}
	return buffered.Flush()
}

func averageWidth(layout layout, options Options) int64 {
	const sampleLines = 200
	w := newWorld(options, sampleLines)
	var sample []byte
	for range sampleLines {
		sample = append(layout.line(sample, w), '\n')
	}
	return int64(len(sample) / sampleLines)
}

// cutWithin is the most that a bad line keeps: too little to be a whole record of any format with a fixed shape.
const cutWithin = 12

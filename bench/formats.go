package main

import (
	"fmt"
	"time"
)

var (
	commonLog = plainLog("common")
	gzipLog   = derived("common.log.gz", commonLog, "gzip -c {in} > {out}")
	gzipLogs  = derived("common-gzip-parts", commonLog, "mkdir {out} && split -n l/8 --filter 'gzip > $FILE.gz' {in} {out}/access-")
)

// formatsSuite gives the engines a reading that is right for any log of the format. Where ClickHouse has a faster one
// that happens to suit these files, that is shown too.
func formatsSuite() suite {
	afterRequest := quotedRequest("tail", 2)
	words := func(url, status int) query {
		return delimited(" ", map[int]string{url: "url", status: "status"})
	}
	// A load balancer logs a whole URL.
	hostless := query{
		`SELECT status, regexp_replace(url, '^[a-z]+://[^/]*', '') AS url FROM ROWS`,
		`ROWS.with_columns(col('url').str.replace('^[a-z]+://[^/]*', ''))`,
		`SELECT status, pathFull(url) AS url FROM ROWS`,
	}
	caddy := query{
		`SELECT status, request.uri AS url FROM read_ndjson('{in}', columns={status: 'INT', request: 'STRUCT(uri VARCHAR)'})`,
		`pl.scan_ndjson('{in}', schema={'status': pl.Int32, 'request': pl.Struct({'uri': pl.String})}).select('status', url=col('request').struct[0])`,
		`SELECT status, request.uri AS url FROM file('{in}', JSONEachRow, 'status UInt16, request Tuple(uri String)')`,
	}
	csvRows := query{
		`FROM read_csv('{in}', auto_detect=false, header=true, quote='"', escape='"', columns={time: 'VARCHAR', ip: 'VARCHAR', method: 'VARCHAR',
			path: 'VARCHAR', status: 'INT', bytes: 'INT', duration: 'DOUBLE', referer: 'VARCHAR', user_agent: 'VARCHAR'})`,
		`pl.scan_csv('{in}', infer_schema=False)`,
		`SELECT * FROM file('{in}', CSVWithNames, 'path String, status UInt16')`,
	}
	combined := func(format string) job { return webJob(format, afterRequest.then(paths), words(6, 8).then(paths)) }

	return suite{name: "formats", budget: 8 * time.Second, jobs: []job{
		combined("common"), combined("combined-forwarded"), combined("combined-timed"), combined("ingress-nginx"), combined("course-nginx"),
		webJob("vhost", afterRequest.then(paths), words(7, 9).then(paths)),
		webJob("w3c", delimitedAfter(3, " ", map[int]string{4: "path", 11: "status"}), query{}),
		webJob("cloudfront", delimitedAfter(2, "\t", map[int]string{7: "path", 8: "status"}), query{}),
		webJob("alb", quotedRequest("head", 9).then(hostless).then(paths), words(13, 8).then(hostless).then(paths)),
		webJob("elb", quotedRequest("head", 8).then(hostless).then(paths), words(12, 7).then(hostless).then(paths)),
		webJob("s3", afterRequest.then(paths), words(10, 12).then(paths)),
		// The status is counted back from the request, as a padded day would shift a count from the line's start.
		webJob("haproxy", quotedRequest("head", -8).then(paths), words(18, 10).then(paths)),
		webJob("caddy", caddy.then(paths), searchedKeys("status", "uri", "url").then(paths)),
		webJob("traefik", jsonKeys("DownstreamStatus", "RequestPath", "url").then(paths), searchedKeys("DownstreamStatus", "RequestPath", "url").then(paths)),
		webJob("jsonl", jsonKeys("status", "path", "path"), searchedKeys("status", "path", "path")),
		webJob("logfmt", logfmtRows, query{}),
		webJob("csv", csvRows, query{}),
		formatJob("syslog", "top (host, app)", "host,app", syslogRows.top("host", "app")),
		formatJob("syslog-5424", "top (host, app)", "host,app", delimited(" ", map[int]string{2: "host", 3: "app"}).top("host", "app")),
		{
			name: "gzip", title: "top paths of `common` as one gzip file", input: gzipLog, output: ".tsv", goals: []goal{within(1.2)},
			logkiln: logkiln(topPaths),
			rivals:  reading("unpacking alone", "{in}").beside(combinedPaths.top("path").rivals()),
		},
		{
			name: "gzip-files", title: "the same as 8 gzip files", input: gzipLogs, output: ".tsv", goals: []goal{noSlower},
			logkiln: logkiln(topPaths),
			rivals:  append(combinedPaths.top("path").inFolder().rivals(), reading("unpacking alone", "{in}/*").aside()),
		},
	}}
}

func formatJob(format, title, fields string, ranked query) job {
	return job{
		name: format, title: title, input: plainLog(format), output: ".tsv", goals: []goal{faster(2), gigabyteASecond},
		logkiln: logkiln("top {in} --by " + fields), rivals: ranked.rivals(),
	}
}

func webJob(format string, rows, shortcut query) job {
	j := formatJob(format, "top (status, path)", "status,path", rows.top("status", "path"))
	for _, c := range (query{clickHouse: shortcut.clickHouse}).top("status", "path").rivals() {
		j.rivals = append(j.rivals, c.called("ClickHouse's shortcut").aside())
	}
	return j
}

// quotedRequest reads the URL, which may hold spaces, from a line's first quoted field. The status is a word of the
// text before the field ("head") or after it ("tail"), counted from 1, or back from -1.
func quotedRequest(side string, word int) query {
	index := word
	if word > 0 {
		index--
	}
	return delimited(`"`, map[int]string{0: "head", 1: "request", 2: "tail"}).then(query{
		fmt.Sprintf(`SELECT split_part(%s, ' ', %d) AS status, split_part(request[instr(request, ' ') + 1:], ' HTTP/', 1) AS url FROM ROWS`, side, word),
		fmt.Sprintf(`ROWS.select(status=col('%s').str.split(' ').list.get(%d),
			url=col('request').str.splitn(' ', 2).struct[1].str.split_exact(' HTTP/', 0).struct[0])`, side, index),
		fmt.Sprintf(`WITH position(request, ' ') + 1 AS start
			SELECT splitByChar(' ', %s, %d)[%d] AS status, substring(request, start, position(request, ' HTTP/') - start) AS url FROM ROWS`, side, max(word, 0), word),
	})
}

// jsonKeys reads the status and one text of JSON Lines.
func jsonKeys(status, key, column string) query {
	return query{
		fmt.Sprintf(`SELECT %s AS status, %s AS %s FROM read_ndjson('{in}', columns={%[1]s: 'INT', %[2]s: 'VARCHAR'})`, status, key, column),
		fmt.Sprintf(`pl.scan_ndjson('{in}', schema={'%s': pl.Int32, '%s': pl.String}).select(status=col('%[1]s'), %[3]s=col('%[2]s'))`, status, key, column),
		fmt.Sprintf(`SELECT %s AS status, %s AS %s FROM file('{in}', JSONEachRow, '%[1]s UInt16, %[2]s String')`, status, key, column),
	}
}

// searchedKeys is jsonKeys without parsing: it takes a key's first occurrence at any depth.
func searchedKeys(status, key, column string) query {
	return lines.then(query{clickHouse: fmt.Sprintf(
		`SELECT simpleJSONExtractUInt(line, '%s') AS status, simpleJSONExtractString(line, '%s') AS %s FROM ROWS`, status, key, column)})
}

// logfmtRows finds keys in any order, with values quoted or not.
var logfmtRows = lines.then(query{
	`SELECT regexp_extract(line, ' status=(\d+)', 1) AS status, trim(regexp_extract(line, ' path=("[^"]*"|[^ ]*)', 1), '"') AS path FROM ROWS`,
	`ROWS.select(status=col('line').str.extract(r' status=(\d+)'), path=col('line').str.extract(' path=("[^"]*"|[^ ]*)').str.strip_chars('"'))`,
	`WITH substring(line, position(line, ' path=') + 6) AS rest
	SELECT splitByChar(' ', substring(line, position(line, ' status=') + 8), 1)[1] AS status,
		if(startsWith(rest, '"'), splitByChar('"', rest, 2)[2], splitByChar(' ', rest, 1)[1]) AS path FROM ROWS`,
})

// syslogRows starts after the time, which has a fixed width.
var syslogRows = lines.then(query{
	`SELECT split_part(rest, ' ', 1) AS host, split_part(rtrim(split_part(rest, ' ', 2), ':'), '[', 1) AS app FROM (SELECT line[17:] AS rest FROM ROWS)`,
	`ROWS.select(col('line').str.slice(16).str.split_exact(' ', 1).struct.rename_fields(['host', 'app'])).unnest('line')
		.with_columns(col('app').str.strip_suffix(':').str.split_exact('[', 0).struct[0].alias('app'))`,
	`WITH splitByChar(' ', substring(line, 17), 2) AS parts SELECT parts[1] AS host, splitByChar('[', trimRight(parts[2], ':'), 1)[1] AS app FROM ROWS`,
})

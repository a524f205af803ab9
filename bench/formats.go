package main

import (
	"fmt"
	"time"
)

const formatSize = 200 * megabyte

var (
	commonLog = plainLog("common", formatSize)
	gzipLog   = derived("common.log.gz", commonLog, "gzip -c {in} > {out}")
	gzipLogs  = derived("common-gzip-parts", commonLog, "mkdir {out} && split -n l/8 --filter 'gzip > $FILE.gz' {in} {out}/access-")
)

func formatsSuite() suite {
	// A load balancer logs a whole URL, with the port that every line has.
	afterPort := query{
		`SELECT split_part(url, ':443', 2) AS url FROM ROWS`,
		`ROWS.select(col('url').str.splitn(':443', 2).struct[1].alias('url'))`,
		`SELECT pathFull(url) AS url FROM ROWS`,
	}
	syslogApp := delimited(" ", map[int]string{4: "tag"}).then(query{
		`SELECT split_part(rtrim(tag, ':'), '[', 1) AS app FROM ROWS`,
		`ROWS.select(app=col('tag').str.strip_suffix(':').str.split_exact('[', 0).struct[0])`,
		`SELECT splitByChar('[', trimRight(tag, ':'), 1)[1] AS app FROM ROWS`,
	})
	logfmtPath := lines.then(query{
		`SELECT split_part(split_part(line, ' path=', 2), ' ', 1) AS path FROM ROWS`,
		`ROWS.select(path=col('line').str.splitn(' path=', 2).struct[1].str.split_exact(' ', 0).struct[0])`,
		`SELECT splitByChar(' ', substring(line, position(line, ' path=') + 6), 1)[1] AS path FROM ROWS`,
	})
	caddyURL := query{
		`SELECT request.uri AS url FROM read_ndjson('{in}', columns={request: 'STRUCT(uri VARCHAR)'})`,
		`pl.scan_ndjson('{in}', schema={'request': pl.Struct({'uri': pl.String})}).select(url=col('request').struct[0])`,
		jsonKey("uri", "url").clickHouse,
	}
	// Any cell of a CSV file may be quoted, so splitting at commas will not do.
	csvRows := query{
		`FROM read_csv('{in}', auto_detect=false, header=true, quote='"', escape='"', columns={time: 'VARCHAR', ip: 'VARCHAR', method: 'VARCHAR',
			path: 'VARCHAR', status: 'INT', bytes: 'INT', duration: 'DOUBLE', referer: 'VARCHAR', user_agent: 'VARCHAR'})`,
		`pl.scan_csv('{in}', infer_schema=False)`,
		`SELECT * FROM file('{in}', CSVWithNames, 'path String')`,
	}

	return suite{name: "formats", budget: 3 * time.Second, jobs: []job{
		formatJob("common", "path", combinedPaths),
		formatJob("combined-forwarded", "path", combinedPaths),
		formatJob("combined-timed", "path", combinedPaths),
		formatJob("vhost", "path", urlAt(7).then(paths)),
		formatJob("ingress-nginx", "path", combinedPaths),
		formatJob("course-nginx", "path", combinedPaths),
		formatJob("w3c", "path", delimitedAfter(3, " ", map[int]string{4: "path"})),
		formatJob("cloudfront", "path", delimitedAfter(2, "\t", map[int]string{7: "path"})),
		formatJob("alb", "path", urlAt(13).then(afterPort).then(paths)),
		formatJob("elb", "path", urlAt(12).then(afterPort).then(paths)),
		formatJob("s3", "path", urlAt(10).then(paths)),
		formatJob("haproxy", "path", requestURL.then(paths)),
		formatJob("caddy", "path", caddyURL.then(paths)),
		formatJob("traefik", "path", jsonKey("RequestPath", "url").then(paths)),
		formatJob("syslog", "app", syslogApp),
		formatJob("syslog-5424", "app", delimited(" ", map[int]string{3: "app"})),
		formatJob("logfmt", "path", logfmtPath),
		formatJob("jsonl", "path", jsonKey("path", "path")),
		formatJob("csv", "path", csvRows),
		{
			name: "gzip", title: "`common` as one gzip file", input: gzipLog, output: ".tsv", goals: []goal{within(1.2)},
			logkiln: logkiln(topPaths),
			rivals:  append(combinedPaths.top("path").rivals(), reading("unpacking alone", "{in}")),
		},
		{
			name: "gzip-files", title: "the same as 8 gzip files", input: gzipLogs, output: ".tsv", goals: []goal{noSlower},
			logkiln: logkiln(topPaths),
			rivals:  combinedPaths.top("path").inFolder().rivals(),
		},
	}}
}

func formatJob(format, field string, rows query) job {
	return job{
		name: format, title: "top " + field + "s", input: plainLog(format, formatSize), output: ".tsv",
		goals:   []goal{faster(2), gigabyteASecond},
		logkiln: logkiln("top {in} --by " + field),
		rivals:  rows.top(field).rivals(),
	}
}

// jsonKey reads one text value of JSON Lines. ClickHouse searches for the key, and parses nothing else.
func jsonKey(key, column string) query {
	return query{
		fmt.Sprintf(`SELECT %s AS %s FROM read_ndjson('{in}', columns={%[1]s: 'VARCHAR'})`, key, column),
		fmt.Sprintf(`pl.scan_ndjson('{in}', schema={'%s': pl.String}).select(%s=col('%[1]s'))`, key, column),
		fmt.Sprintf(`SELECT simpleJSONExtractString(line, '%s') AS %s FROM file('{in}', LineAsString)`, key, column),
	}
}

package main

import (
	"fmt"
	"strings"
)

// The readers here are the fastest of the forms tried for each engine. They may trust what an expert would know of
// the log: that it is in one zone, and that no URL holds a space.

// delimited reads chosen fields of {in}, each a name at a position from 0, as text. The rest of a line is passed over.
func delimited(separator string, fields map[int]string) query {
	return delimitedAfter(0, separator, fields)
}

// delimitedAfter is delimited for a log that opens with some lines of "#" comments.
func delimitedAfter(comments int, separator string, fields map[int]string) query {
	last := 0
	for position := range fields {
		last = max(last, position)
	}
	var names, picks, parts []string
	for position := range last + 1 {
		if name, wanted := fields[position]; wanted {
			names = append(names, fmt.Sprintf("c%d AS %s", position, name))
			picks = append(picks, fmt.Sprintf("%s=pl.nth(%d)", name, position))
			parts = append(parts, fmt.Sprintf("parts[%d] AS %s", position+1, name))
		}
	}
	escaped := fmt.Sprintf(`'\x%02x'`, separator)
	rows := query{
		fmt.Sprintf(`SELECT %s FROM read_csv('{in}', auto_detect=false, header=false, skip=%d, delim='%s', quote='', escape='', strict_mode=false, columns={%s})`,
			strings.Join(names, ", "), comments, separator, textColumns(last+1)),
		fmt.Sprintf(`pl.scan_csv('{in}', has_header=False, skip_lines=%d, separator=%s, quote_char=None, infer_schema=False, truncate_ragged_lines=True).select(%s)`,
			comments, escaped, strings.Join(picks, ", ")),
		fmt.Sprintf(`WITH splitByChar(%s, line, %d) AS parts SELECT %s FROM file('{in}', LineAsString)`, escaped, last+1, strings.Join(parts, ", ")),
	}
	if comments > 0 {
		rows.clickHouse += ` WHERE NOT startsWith(line, '#')`
	}
	return rows
}

// lines reads {in} as the one column line.
var lines = query{
	`FROM read_csv('{in}', auto_detect=false, header=false, delim=chr(1), quote='', escape='', columns={line: 'VARCHAR'})`,
	`pl.scan_lines('{in}')`,
	`SELECT line FROM file('{in}', LineAsString)`,
}

// paths cuts the query off the column url.
var paths = query{
	`SELECT *, split_part(url, '?', 1) AS path FROM ROWS`,
	`ROWS.with_columns(path=col('url').str.split_exact('?', 0).struct[0])`,
	`SELECT *, cutQueryString(url) AS path FROM ROWS`,
}

// requestURL reads the URL of a line's first quoted field, a request.
var requestURL = delimited(`"`, map[int]string{1: "request"}).then(query{
	`SELECT split_part(request, ' ', 2) AS url FROM ROWS`,
	`ROWS.select(url=col('request').str.split_exact(' ', 1).struct[1])`,
	`SELECT splitByChar(' ', request, 2)[2] AS url FROM ROWS`,
})

// urlAt is requestURL where the URL is always the same word of the line, which saves all but DuckDB a step.
func urlAt(position int) query {
	rows := delimited(" ", map[int]string{position: "url"})
	rows.duckDB = requestURL.duckDB
	return rows
}

// combinedPaths reads any log that begins as a common log does.
var combinedPaths = urlAt(6).then(paths)

const duckDBCourse = `FROM read_csv('{in}', auto_detect=false, header=false, quote='', escape='', timestampformat='%d/%b/%Y:%H:%M:%S +0800',
	columns={ip: 'VARCHAR', time: 'TIMESTAMP', day: 'TINYINT', traffic: 'INT', type: 'VARCHAR', id: 'INT'})`

// courseText reads a course log, leaving the time unparsed where that is faster.
var courseText = query{
	duckDBCourse,
	`pl.scan_csv('{in}', has_header=False, quote_char=None,
		schema={'ip': pl.String, 'time': pl.String, 'day': pl.Int8, 'traffic': pl.String, 'type': pl.String, 'id': pl.Int32})
		.with_columns(col('traffic').str.strip_chars_end().cast(pl.Int32))`,
	`WITH splitByChar(',', line) AS parts
	SELECT parts[1] AS ip, parts[2] AS time, toUInt8(parts[3]) AS day, toUInt32(trimRight(parts[4])) AS traffic, parts[5] AS type, toUInt32(parts[6]) AS id
	FROM file('{in}', LineAsString)`,
}

// courseClock has times as the log's clock showed them, for text.
var courseClock = courseText.then(query{
	`FROM ROWS`,
	`ROWS.with_columns(time=pl.concat_str(
		col('time').str.slice(0, 11).str.to_date('%d/%b/%Y').cast(pl.String), col('time').str.slice(12, 8), separator=' '))`,
	`SELECT * REPLACE (concat(substring(time, 8, 4), '-',
		transform(substring(time, 4, 3), ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'],
			['01', '02', '03', '04', '05', '06', '07', '08', '09', '10', '11', '12'], ''),
		'-', substring(time, 1, 2), ' ', substring(time, 13, 8)) AS time) FROM ROWS`,
})

// courseInstants has times as instants, for Parquet.
var courseInstants = query{duckDBCourse, courseText.polars, courseClock.clickHouse}.then(query{
	`SELECT * REPLACE ((time - INTERVAL 8 HOUR)::TIMESTAMPTZ AS time) FROM ROWS`,
	`ROWS.with_columns(col('time').str.to_datetime('%d/%b/%Y:%H:%M:%S %z'))`,
	`SELECT * REPLACE (toDateTime64(time, 3, 'Asia/Shanghai') AS time) FROM ROWS SETTINGS cast_string_to_date_time_mode = 'basic'`,
})

var videoIDs = query{
	`SELECT id FROM (` + duckDBCourse + `) WHERE type = 'video'`,
	`(` + courseText.polars + `).filter(col('type') == 'video')`,
	`SELECT toUInt32(substringIndex(line, ',', -1)) AS id FROM file('{in}', LineAsString) WHERE line LIKE '%,video,%'`,
}

// topPairs ranks (id, ip). ClickHouse halves its time by grouping on the address as a number.
var topPairs = query{
	courseText.top("id", "ip").duckDB,
	courseText.top("id", "ip").polars,
	`SELECT id, IPv4NumToString(address) AS ip, count() AS n FROM (SELECT id, IPv4StringToNum(ip) AS address FROM (` + courseText.clickHouse + `))
	GROUP BY id, address ORDER BY n DESC, id, ip LIMIT 10`,
}

// duckDBTrack names all 52 columns, which is faster than passing over the rest of a line.
var duckDBTrack = `read_csv('{in}', auto_detect=false, header=false, delim=chr(1), quote='', escape='', columns={` + textColumns(52) + `})`

// trackRows reads a track log's URL and address.
var trackRows = query{
	`SELECT c1 AS url, c13 AS ip FROM ` + duckDBTrack,
	trackFields.polars, trackFields.clickHouse,
}

var trackFields = delimited("\x01", map[int]string{1: "url", 13: "ip"})

func textColumns(count int) string {
	columns := make([]string, count)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d: 'VARCHAR'", i)
	}
	return strings.Join(columns, ", ")
}

var trackPages = trackRows.then(query{
	`SELECT *, CASE WHEN contains(url, 'topicId=') THEN try_cast(regexp_extract(url, 'topicId=(\d+)', 1) AS INT) END AS page_id FROM ROWS`,
	`ROWS.with_columns(page_id=col('url').str.extract(r'topicId=(\d+)').cast(pl.Int32))`,
	`SELECT *, toUInt32OrNull(extract(url, 'topicId=([0-9]+)')) AS page_id FROM ROWS`,
})

// auditExport reads the eight exported fields of an audit log. A line without JSON has only a message.
var auditExport = lines.then(query{
	`SELECT j.type, epoch_ms(j.time + 28800000) AS time, j.source.ip, j.source.port, j.source.mac, j.user, j.account,
		CASE WHEN j IS NULL THEN body ELSE j.message END
	FROM (SELECT body, from_json(CASE WHEN starts_with(body, '{') THEN body END,
		'{"type": "VARCHAR", "time": "BIGINT", "source": {"ip": "VARCHAR", "port": "INT", "mac": "VARCHAR"},
		"user": "VARCHAR", "account": "VARCHAR", "message": "VARCHAR"}') AS j
		FROM (SELECT substr(line, instr(line, ' : ') + 3) AS body FROM ROWS))`,
	`ROWS.select(body=col('line').str.splitn(' : ', 2).struct[1])
		.with_columns(j=pl.when(col('body').str.starts_with('{')).then(col('body')).str.json_decode(pl.Struct({
			'type': pl.String, 'time': pl.Int64, 'source': pl.Struct({'ip': pl.String, 'port': pl.Int32, 'mac': pl.String}),
			'user': pl.String, 'account': pl.String, 'message': pl.String})))
		.unnest('j').unnest('source')
		.with_columns((col('time') + 28800000).cast(pl.Datetime('ms')), pl.coalesce('message', 'body')).drop('body')`,
	`SELECT nullIf(simpleJSONExtractString(line, 'type'), '') AS type,
		fromUnixTimestamp64Milli(nullIf(simpleJSONExtractInt(line, 'time'), 0), 'Asia/Shanghai') AS time,
		nullIf(simpleJSONExtractString(line, 'ip'), '') AS ip, nullIf(simpleJSONExtractUInt(line, 'port'), 0) AS port,
		nullIf(simpleJSONExtractString(line, 'mac'), '') AS mac, nullIf(simpleJSONExtractString(line, 'user'), '') AS user,
		nullIf(simpleJSONExtractString(line, 'account'), '') AS account,
		if(type IS NULL, substring(line, position(line, ' : ') + 3), simpleJSONExtractString(line, 'message')) AS message
	FROM ROWS`,
})

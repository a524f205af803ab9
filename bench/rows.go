package main

import (
	"fmt"
	"strings"
)

// The readers here are the fastest of the forms tried for each engine. They may trust what an expert would know of
// the log: that it is in one zone, and that no URL holds a space.

// delimited reads chosen fields of {in}, each a name at a position from 0, as text. The rest of a line is passed over.
func delimited(separator string, fields map[int]string) query {
	last := 0
	for position := range fields {
		last = max(last, position)
	}
	var columns, names, picks, parts []string
	for position := range last + 1 {
		name, wanted := fields[position]
		if wanted {
			names = append(names, name)
			picks = append(picks, fmt.Sprintf("%s=pl.nth(%d)", name, position))
			parts = append(parts, fmt.Sprintf("parts[%d] AS %s", position+1, name))
		} else {
			name = fmt.Sprint("c", position)
		}
		columns = append(columns, name+": 'VARCHAR'")
	}
	escaped := fmt.Sprintf(`'\x%02x'`, separator)
	return query{
		fmt.Sprintf(`SELECT %s FROM read_csv('{in}', auto_detect=false, header=false, delim='%s', quote='', escape='', strict_mode=false, columns={%s})`,
			strings.Join(names, ", "), separator, strings.Join(columns, ", ")),
		fmt.Sprintf(`pl.scan_csv('{in}', has_header=False, separator=%s, quote_char=None, infer_schema=False, truncate_ragged_lines=True).select(%s)`,
			escaped, strings.Join(picks, ", ")),
		fmt.Sprintf(`WITH splitByChar(%s, line, %d) AS parts SELECT %s FROM file('{in}', LineAsString)`, escaped, last+1, strings.Join(parts, ", ")),
	}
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

// combinedPaths reads any log that begins as a common log does.
var combinedPaths = delimited(" ", map[int]string{6: "url"}).then(paths)

const duckDBCourse = `FROM read_csv('{in}', auto_detect=false, header=false, quote='', escape='', timestampformat='%d/%b/%Y:%H:%M:%S +0800',
	columns={ip: 'VARCHAR', time: 'TIMESTAMP', day: 'TINYINT', traffic: 'INT', type: 'VARCHAR', id: 'INT'})`

// courseText reads a course log, leaving the time unparsed where that is faster.
var courseText = query{
	duckDBCourse,
	`pl.scan_csv('{in}', has_header=False, quote_char=None,
		schema={'ip': pl.String, 'time': pl.String, 'day': pl.Int8, 'traffic': pl.String, 'type': pl.String, 'id': pl.Int32})
		.with_columns(col('traffic').str.strip_chars_end().cast(pl.Int32))`,
	`SELECT * FROM file('{in}', CSV, 'ip String, time String, day UInt8, traffic UInt32, type String, id UInt32')`,
}

// courseInstants has times as instants, for Parquet.
var courseInstants = courseText.then(query{
	`SELECT * REPLACE ((time - INTERVAL 8 HOUR)::TIMESTAMPTZ AS time) FROM ROWS`,
	`ROWS.with_columns(col('time').str.to_datetime('%d/%b/%Y:%H:%M:%S %z'))`,
	`SELECT * REPLACE (toDateTime64(parseDateTime(time, '%d/%b/%Y:%H:%i:%s %z', 'UTC'), 3) AS time) FROM ROWS`,
})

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

var onlyVideos = query{
	`SELECT * FROM ROWS WHERE type = 'video'`,
	`ROWS.filter(col('type') == 'video')`,
	`SELECT * FROM ROWS WHERE type = 'video'`,
}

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

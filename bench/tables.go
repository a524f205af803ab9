package main

import (
	"time"

	"logkiln/internal/loggen"
)

var (
	courseTable = derived("course.table", courseLog, "{logkiln} load {in} --into {out}")
	yearLog     = generated("course-shuffled.log", "course", loggen.Options{Bytes: 200 * megabyte, Days: 365, Shuffled: true})
)

func tablesSuite() suite {
	load := shell("logkiln", "exec {logkiln} load {in} --into {out}")
	loadedRows := query{duckDB: `SELECT * REPLACE ((time - INTERVAL 8 HOUR)::TIMESTAMPTZ AS time), time::DATE AS date FROM (` + duckDBCourse + `)`}.then(located)
	loadGoals := []goal{faster(2), underMemory(300 * megabyte)}

	table := query{duckDB: `FROM read_parquet('{in}/date=*/*.parquet')`}
	onTable := func(name, title, arguments string, rows query) job {
		return job{
			name: name, title: title, input: courseTable, output: ".tsv", goals: []goal{noSlower},
			logkiln: logkiln(arguments), rivals: rows.rivals(),
		}
	}
	inSQL := func(name, title, sql string, rows query, target goal) job {
		return job{
			name: name, title: title, input: courseLog, output: ".tsv", goals: []goal{target},
			logkiln: logkiln(`sql "` + query{duckDB: "FROM logs"}.then(query{duckDB: sql}).duckDB + `" {in}`),
			rivals:  rows.then(query{duckDB: sql}).rivals(),
		}
	}
	course := query{duckDB: duckDBCourse}

	return suite{name: "tables", budget: 6 * time.Second, jobs: []job{
		{
			name: "load", title: "3 days of a course log into a table, with places", input: courseLog, also: []input{placeTable},
			output: ".table", goals: loadGoals, logkiln: load, rivals: loadedRows.after(loadPlaces),
		},
		{
			name: "load-year", title: "the same for 365 days in no order", input: yearLog, also: []input{placeTable},
			output: ".table", goals: loadGoals, logkiln: load, rivals: loadedRows.after(loadPlaces),
		},
		{
			name: "load-again", title: "a rerun with nothing new", input: courseLog, also: []input{courseTable},
			logkiln: shell("logkiln", "exec {logkiln} load {in} --into {course.table}").unchecked(),
		},
		onTable("table-ids", "top ids of one type, from the table", topVideos, table.where("type = 'video'", "").top("id")),
		onTable("table-pairs", "top (id, ip), from the table", "top {in} --by id,ip", table.top("id", "ip")),
		onTable("table-day", "top cities of one day, from the table", "top {in} --by city --date 2025-03-11",
			table.where("date = '2025-03-11'", "").top("city")),
		inSQL("sql-plain", "`sql` on plain columns of a raw log",
			"SELECT id, count(*) AS n, sum(traffic) AS traffic FROM ROWS WHERE type = 'video' GROUP BY id ORDER BY n DESC, id LIMIT 10", course, within(1.5)),
		inSQL("sql-text", "`sql` on a text column of a raw log",
			"SELECT ip, count(*) AS n FROM ROWS GROUP BY ip ORDER BY n DESC, ip LIMIT 10", course, within(1.5)),
		inSQL("sql-time", "`sql` on the times of a raw log",
			"SELECT hour(time) AS hour, count(*) AS n FROM ROWS GROUP BY 1 ORDER BY 1", course, noSlower),
	}}
}

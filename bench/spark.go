package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// sparkSettings hold for both contenders. A session counts as started once it has both executors, and the JVM
// compiles as it does outside the tests.
var sparkSettings = []string{
	"spark.cores.max=2", "spark.scheduler.minRegisteredResourcesRatio=1", "spark.executor.memory=2g",
	"spark.driver.defaultJavaOptions=-XX:+UseParallelGC", "spark.executor.defaultJavaOptions=-XX:+UseParallelGC",
}

// hiveJob is a job as Spark SQL over a text table, and as logkiln's arguments.
type hiveJob struct {
	name, title string
	input       input
	arguments   string
	// columns and separator describe the text table raw, and rows is the view logs over it.
	columns, separator, rows string
	// as says how the results of the queries are stored.
	as      string
	queries []string
	answer  func(t *trial) (string, error)
}

const asText = `csv OPTIONS (sep '\t', nullValue '\\N', quote '')`

// placesOf looks up groups that each have an ip of their own, in one pass over the place table.
func placesOf(groups string) string {
	return `(SELECT /*+ BROADCAST(a) */ a.*, province, city FROM (SELECT *, ((part[0] * 256 + part[1]) * 256 + part[2]) * 256 + part[3] AS address
		FROM (SELECT *, CAST(split(ip, '[.]') AS ARRAY<BIGINT>) AS part FROM (` + groups + `))) a
		JOIN parquet.` + "`{places.parquet}`" + ` ON shiftright(address, 12) = block AND address BETWEEN low AND high)`
}

func topOfType(kind string) string {
	return `SELECT id, count(*) AS n, count(DISTINCT ip) FROM logs WHERE type = '` + kind + `' GROUP BY id ORDER BY n DESC, id LIMIT 10`
}

var hiveJobs = []hiveJob{
	{
		name: "course", title: "five rankings of a course log", input: courseLog, as: asText, answer: linesOfFiles,
		arguments: "report {in} --panel video,article,ip,city,traffic --no-header",
		columns:   "ip STRING, time STRING, day INT, traffic STRING, type STRING, id INT", separator: ",",
		rows: `SELECT ip, CAST(trim(traffic) AS BIGINT) AS traffic, type, id FROM raw`,
		queries: []string{
			topOfType("video"), topOfType("article"),
			`SELECT type, id, ip, count(*) AS n FROM logs GROUP BY type, id, ip ORDER BY n DESC, type, id, ip LIMIT 10`,
			`SELECT type, id, count(*), sum(traffic) AS n FROM logs GROUP BY type, id ORDER BY n DESC, type, id LIMIT 10`,
			`SELECT city, type, id, n FROM (SELECT *, row_number() OVER (PARTITION BY city ORDER BY n DESC, type, id) AS place FROM (
				SELECT /*+ BROADCAST(p) */ city, type, id, count(*) AS n FROM logs JOIN ` + placesOf(`SELECT DISTINCT ip FROM logs`) + ` p USING (ip)
				GROUP BY city, type, id)) WHERE place <= 10`,
		},
	},
	{
		name: "audit", title: "eight fields of an audit log to Parquet", input: auditLog, as: "parquet OPTIONS (compression 'zstd')",
		arguments: "clean {in} --fields type,time,source_ip,source_port,source_mac,user,account,message --as parquet",
		columns:   "line STRING", separator: `\001`,
		rows: `SELECT body, from_json(IF(startswith(body, '{'), body, NULL),
			'type STRING, time BIGINT, source STRUCT<ip: STRING, port: BIGINT, mac: STRING>, user STRING, account STRING, message STRING') AS j
			FROM (SELECT substr(line, instr(line, ' : ') + 3) AS body FROM raw)`,
		queries: []string{`SELECT j.type, timestamp_millis(j.time) AS time, j.source.ip, j.source.port, j.source.mac, j.user, j.account, IF(j IS NULL, body, j.message) AS message FROM logs`},
		answer:  func(t *trial) (string, error) { return t.digest(`read_parquet('{out}/**/*.parquet')`) },
	},
	{
		name: "track", title: "a shop's page views by province and by page", input: trackLog, as: asText, answer: linesOfFiles,
		arguments: "report {in} --panel province,page --no-header",
		columns:   "id STRING, url STRING, " + unreadColumns(2, 13) + "ip STRING", separator: `\001`,
		rows: `SELECT ip, try_cast(regexp_extract(url, 'topicId=([0-9]+)') AS BIGINT) AS page_id FROM raw`,
		queries: []string{
			`SELECT province, sum(n) FROM ` + placesOf(`SELECT ip, count(*) AS n FROM logs GROUP BY ip`) + ` GROUP BY province`,
			`SELECT page_id, count(*) AS n FROM logs WHERE page_id IS NOT NULL GROUP BY page_id ORDER BY n DESC, page_id LIMIT 10`,
		},
	},
}

func unreadColumns(from, to int) (columns string) {
	for i := from; i < to; i++ {
		columns += fmt.Sprintf("c%d STRING, ", i)
	}
	return columns
}

// sparkSuite runs each contender once. Spark SQL's one run serves both of a job's rows.
func sparkSuite() suite {
	s := suite{name: "spark"}
	for _, h := range hiveJobs {
		rival := h.sparkSQL().remembered()
		alone := shell("logkiln", "exec {logkiln} "+h.arguments+" -o {out}/")
		alone.answer = h.answer
		s.jobs = append(s.jobs,
			job{
				name: h.name + "-on-spark", title: h.title + ", on Spark", input: h.input, also: []input{placeTable},
				logkiln: h.onSpark(), rivals: []contender{rival}, goals: []goal{faster(2)},
			},
			job{
				name: h.name + "-alone", title: "the same, alone", input: h.input, also: []input{placeTable},
				logkiln: alone, rivals: []contender{rival}, goals: []goal{faster(10)},
			})
	}
	return s
}

// remembered runs a contender only the first time that it is asked to.
func (c contender) remembered() contender {
	var (
		spent  cost
		answer string
	)
	return contender{
		name:   c.name,
		answer: func(*trial) (string, error) { return answer, nil },
		run: func(t *trial) (_ cost, err error) {
			if answer == "" {
				if spent, err = c.run(t); err == nil {
					answer, err = c.answer(t)
				}
			}
			return spent, err
		},
	}
}

// timedOnSpark runs a command beside a new cluster, and adds up the last few times that it reports.
func (t *trial) timedOnSpark(command, settingFlag, timePattern string, times int) (spent cost, err error) {
	variables, stop, err := t.startServer("spark")
	if err != nil {
		return spent, err
	}
	defer stop()
	script, log := "", t.out+".log"
	for name, value := range variables {
		script += fmt.Sprintf("export %s=%s; ", name, value)
	}
	script += fmt.Sprintf("exec %s %s %s 2>%s", t.expand(command), settingFlag, strings.Join(sparkSettings, " "+settingFlag+" "), log)
	if _, _, err := t.execute("sh", "-c", script); err != nil {
		return spent, fmt.Errorf("%w see %s", err, log)
	}
	defer os.Remove(log)
	printed, err := os.ReadFile(log)
	if err != nil {
		return spent, err
	}
	reported := regexp.MustCompile(timePattern).FindAllSubmatch(printed, -1)
	if len(reported) < times {
		return spent, fmt.Errorf("it reported no time: %.2000s", printed)
	}
	for _, match := range reported[len(reported)-times:] {
		seconds, _ := strconv.ParseFloat(string(match[1]), 64)
		spent.Wall += seconds
	}
	return spent, nil
}

func (h hiveJob) onSpark() contender {
	return contender{name: "logkiln", answer: h.answer, run: func(t *trial) (cost, error) {
		return t.timedOnSpark("{logkiln} "+h.arguments+" -o {out}/ --on spark", "--spark-conf", `and ran in ([\d.]+) s`, 1)
	}}
}

// sparkSQL is charged for its queries alone, after a first query over a few lines has readied the session.
func (h hiveJob) sparkSQL() contender {
	return contender{name: "Spark SQL", answer: h.answer, run: func(t *trial) (cost, error) {
		script := fmt.Sprintf(`SET spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS;
			SET spark.sql.shuffle.partitions=4;
			CREATE TEMPORARY VIEW raw (%s) USING csv OPTIONS (path '{in}', sep '%s', quote '');
			CREATE TEMPORARY VIEW logs AS %s;
			SELECT count(*) FROM (SELECT * FROM logs LIMIT 1000);`, h.columns, h.separator, h.rows)
		for i, query := range h.queries {
			script += fmt.Sprintf("\nINSERT OVERWRITE DIRECTORY '{out}/%d' USING %s %s;", i, h.as, query)
		}
		file := t.out + ".sql"
		if err := os.WriteFile(file, []byte(t.expand(script)), 0o644); err != nil {
			return cost{}, err
		}
		defer os.Remove(file)
		return t.timedOnSpark(`"$SPARK_HOME/bin/spark-sql" -f `+file+" --conf spark.sql.catalogImplementation=in-memory", "--conf", `Time taken: ([\d.]+) seconds`, len(h.queries))
	}}
}

// linesOfFiles counts and hashes the lines of all part files, in any order.
func linesOfFiles(t *trial) (string, error) {
	var count, sum uint64
	err := eachFile(t.out, func(path string, _ fs.FileInfo) error {
		if strings.ContainsAny(filepath.Base(path)[:1], "._") {
			return nil
		}
		text, err := os.ReadFile(path)
		for line := range strings.Lines(string(text)) {
			count, sum = count+1, sum+xxh3.HashString(line)
		}
		return err
	})
	return fmt.Sprintf("%d lines, hash %d", count, sum), err
}

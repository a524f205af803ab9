package main

import (
	"time"

	"logkiln/internal/loggen"
)

// Every line of these logs has another address.
var (
	tenMillion     = generated("course-10m.log", "course", loggen.Options{Lines: 10_000_000, UniqueAddresses: true})
	hundredMillion = generated("course-100m.log", "course", loggen.Options{Lines: 100_000_000, UniqueAddresses: true})
)

// scaleSuite times logkiln against itself, and against reading alone.
func scaleSuite() suite {
	threads := func(name, title string, log input, arguments, output string) job {
		return job{
			name: "threads-" + name, title: title + " on 2 threads", input: log, output: output, goals: []goal{faster(1.8)},
			logkiln: logkiln(arguments + " --threads 2"),
			rivals:  []contender{logkiln(arguments + " --threads 1").called("1 thread")},
		}
	}
	bare := func(name, title string, log input, arguments string) job {
		return job{
			name: "read-" + name, title: title, input: log, output: ".tsv",
			logkiln: logkiln(arguments), rivals: []contender{reading("reading alone", "{in}")},
		}
	}
	tenfold := func(name, title, arguments string, goals ...goal) job {
		tenth := query{duckDB: arguments}.replace("{in}", "{course-10m.log}").duckDB
		return job{
			name: name, title: title, input: hundredMillion, also: []input{tenMillion}, output: ".tsv", goals: append(goals, within(11)),
			logkiln: logkiln(arguments), rivals: []contender{logkiln(tenth).called("a tenth of the log").unchecked()},
		}
	}
	allKeys := tenfold("many-keys", "top of 100 million different addresses, with `--memory 512MB`", "top {in} --by ip --memory 512MB", underMemory(700*megabyte))
	allKeys.rivals = append(allKeys.rivals, courseText.top("ip").after(query{duckDB: "SET memory_limit = '512MB'; SET temp_directory = '{out}.spill'"})[0])
	allKeys.distant = []string{duckDB}

	big := plainJob("big-ids", "top ids of one type in 100 million lines", hundredMillion, topVideos, videoIDs.top("id"))
	big.goals, big.distant = plainGoals(underMemory(steadyMemory)), []string{duckDB}

	return suite{name: "scale", budget: 4 * time.Second, jobs: []job{
		threads("ids", "top ids of one type", courseLog, topVideos, ".tsv"),
		threads("pairs", "top (id, ip)", courseLog, "top {in} --by id,ip", ".tsv"),
		threads("csv", "course log to CSV", courseLog, cleanCourse, ".csv"),
		threads("paths", "top paths", combinedLog, topPaths, ".tsv"),
		bare("course", "top ids of one type", courseLog, topVideos),
		bare("track", "top pages of a track log", trackLog, "top {in} --by page_id"),
		bare("combined", "top statuses of a combined log", combinedLog, "top {in} --by status"),
		big,
		tenfold("tenfold", "the same, beside 10 million lines", topVideos),
		allKeys,
	}}
}

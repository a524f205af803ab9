package main

import (
	"time"

	"logkiln/internal/loggen"
)

var (
	courseLog   = plainLog("course")
	trackLog    = plainLog("track")
	auditLog    = plainLog("audit")
	combinedLog = plainLog("combined")
)

const (
	topVideos    = `top {in} --by id --where "type = 'video'"`
	cleanCourse  = "clean {in} --fields ip,time,day,traffic,type,id"
	topPaths     = "top {in} --by path"
	steadyMemory = 100 * megabyte
)

// plainGoals are the targets of every job on a plain log file.
func plainGoals(more ...goal) []goal { return append([]goal{faster(2), quarterOfMemory}, more...) }

func coreSuite() suite {
	steady := plainGoals(underMemory(steadyMemory))
	return suite{name: "core", budget: 14 * time.Second, jobs: []job{
		{
			name: "top-ids", title: "top ids of one type", input: courseLog, output: ".tsv", goals: steady,
			logkiln: logkiln(topVideos),
			rivals:  videoIDs.top("id").rivals(),
		},
		{
			name: "top-pairs", title: "top (id, ip)", input: courseLog, output: ".tsv", goals: plainGoals(),
			logkiln: logkiln("top {in} --by id,ip"),
			rivals:  topPairs.rivals(),
		},
		{
			name: "to-csv", title: "course log to CSV", input: courseLog, output: ".csv", goals: steady,
			logkiln: logkiln(cleanCourse),
			rivals:  courseClock.rivals(),
		},
		{
			name: "to-parquet", title: "course log to Parquet", input: courseLog, output: ".parquet",
			goals:   plainGoals(underMemory(steadyMemory), compactOutput),
			logkiln: logkiln(cleanCourse),
			rivals:  courseInstants.rivals(),
		},
		{
			name: "provinces", title: "a track log's views by province", input: trackLog, also: []input{placeTable}, output: ".tsv", goals: steady,
			logkiln: logkiln("top {in} --by province -n 0"),
			rivals:  byProvince(trackRows).after(loadPlaces),
		},
		{
			name: "track-etl", title: "a track log's URLs, pages and places to TSV", input: trackLog, also: []input{placeTable}, output: ".tsv", goals: steady,
			logkiln: logkiln("clean {in} --fields ip,url,page_id,country,province,city"),
			rivals:  trackPages.then(located).then(columns("ip", "url", "page_id", "country", "province", "city")).after(loadPlaces),
		},
		{
			name: "audit-export", title: "eight fields of an audit log to TSV", input: auditLog, output: ".tsv", goals: steady,
			logkiln: logkiln("clean {in} --fields type,time,source_ip,source_port,source_mac,user,account,message"),
			rivals:  auditExport.rivals(),
		},
		{
			name: "top-paths", title: "top paths of a combined log", input: combinedLog, output: ".tsv", goals: plainGoals(),
			logkiln: logkiln(topPaths),
			rivals:  combinedPaths.top("path").rivals(),
		},
		smallReport("course"), smallReport("track"), smallReport("combined"),
	}}
}

func smallLog(format string) input {
	return generated(format+"-1000.log", format, loggen.Options{Lines: 1000})
}

func smallReport(format string) job {
	return job{
		name: "small-" + format, title: "the whole report of 1,000 lines", input: smallLog(format), goals: []goal{underSeconds(0.05)},
		logkiln: shell("logkiln", "exec {logkiln} report {in} --as table").unchecked(),
	}
}

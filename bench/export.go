package main

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/stdlib"

	"logkiln/internal/loggen"
)

const exportFields = "--fields ip,time,day,traffic,type,id"

var (
	millionRows = generated("course-million.log", "course", loggen.Options{Lines: 1_000_000})
	readyRows   = derived("ready.txt", millionRows, "{logkiln} clean {in} "+exportFields+" -o {out}")
)

// exportSuite has logkiln read a raw log into an empty table, and each server load the same rows from a ready file.
func exportSuite() suite {
	return suite{name: "export", budget: 15 * time.Second, jobs: []job{
		exportJob("mysql", "MySQL", "LOAD DATA", loadData),
		exportJob("mariadb", "MariaDB", "LOAD DATA", loadData),
		exportJob("postgres", "PostgreSQL", "COPY", copyFrom),
	}}
}

func exportJob(server, title, statement string, bulkLoad func(t *trial, db *sql.DB, file string) error) job {
	var db *sql.DB
	emptied := func(c contender) contender {
		run := c.run
		c.run = func(t *trial) (cost, error) {
			if _, err := db.Exec("TRUNCATE TABLE exported"); err != nil {
				return cost{}, err
			}
			return run(t)
		}
		c.answer = func(*trial) (answer string, err error) {
			err = db.QueryRow("SELECT CONCAT_WS(' ', COUNT(*), SUM(traffic), SUM(id * day), SUM(LENGTH(ip) * LENGTH(type)), MIN(time), MAX(time)) FROM exported").Scan(&answer)
			return answer, err
		}
		return c
	}
	return job{
		name: server, title: "a million rows to " + title, input: millionRows, also: []input{readyRows}, goals: []goal{within(1.2)},
		logkiln: emptied(shell("logkiln", "exec {logkiln} clean {in} "+exportFields+" -o {url} --table exported")),
		rivals: []contender{emptied(contender{name: statement, run: func(t *trial) (cost, error) {
			start := time.Now()
			err := bulkLoad(t, db, t.values[readyRows.name])
			return cost{Wall: time.Since(start).Seconds()}, err
		}})},
		start: func(b *bench, values map[string]string) (func(), error) {
			variables, stop, err := b.startServer(server)
			if err != nil {
				return nil, err
			}
			values["url"] = variables["LOGKILN_TEST_"+strings.ToUpper(server)]
			// Both contenders fill a table that logkiln made.
			err = b.do(b.binary, "clean", values["in"], "--fields", strings.Fields(exportFields)[1], "--where", "id < 0", "-o", values["url"], "--table", "exported", "--allow-empty")
			if err == nil {
				db, err = connect(values["url"])
			}
			if err != nil {
				stop()
				return nil, err
			}
			return func() { db.Close(); stop() }, nil
		},
	}
}

func connect(url string) (*sql.DB, error) {
	rest, isMySQL := strings.CutPrefix(url, "mysql://")
	if !isMySQL {
		return sql.Open("pgx", url)
	}
	db, err := sql.Open("mysql", strings.NewReplacer("@", "@tcp(", "/", ")/").Replace(rest))
	if err == nil {
		_, err = db.Exec("SET GLOBAL local_infile = 1")
	}
	return db, err
}

func loadData(t *trial, db *sql.DB, file string) error {
	mysql.RegisterLocalFile(file)
	_, err := db.ExecContext(t.ctx, fmt.Sprintf("LOAD DATA LOCAL INFILE '%s' INTO TABLE exported CHARACTER SET utf8mb4", file))
	return err
}

func copyFrom(t *trial, db *sql.DB, file string) error {
	rows, err := os.Open(file)
	if err != nil {
		return err
	}
	defer rows.Close()
	conn, err := db.Conn(t.ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		_, err := raw.(*stdlib.Conn).Conn().PgConn().CopyFrom(t.ctx, rows, "COPY exported FROM STDIN")
		return err
	})
}

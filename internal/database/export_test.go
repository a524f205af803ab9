package database

import (
	"errors"
	"math"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"logkiln/internal/account"
	"logkiln/internal/batch"
)

const (
	allHits  = "SELECT path, n FROM t ORDER BY n"
	november = 1478707262_000000 // 2016-11-10 00:01:02 at +08:00
)

func TestValuesRoundTrip(t *testing.T) {
	onEveryServer(t, func(s site) {
		texts := []string{"😀 广东", "a\nb\r", "a\tb", `\`, `\N`, `\0`, `\.`, "", "null", "NULL", `'); DROP TABLE t; -- \'`, `"`, "a\x00b", "\x1a\b", "x ", "?", strings.Repeat("é", 1<<20)}
		values := []any{nil, -1}
		for i, text := range texts {
			values = append(values, text, i)
		}
		var summary account.Summary
		s.succeeds(s.report(Options{}, &summary, panel{rows: hits(values...)}))
		want := "<nil>|" + strings.Join(texts, "|")
		if s.postgres {
			want = strings.ReplaceAll(want, "\x00", `\x00`)
		}
		s.holds("SELECT path FROM t ORDER BY n", want)
		if (summary.EscapedNULs == 1) != s.postgres {
			s.Errorf("counted %d NULs", summary.EscapedNULs)
		}

		s.succeeds(s.export(Options{}, hits("/a", 1000, "/A", 2, "/a", 300)))
		s.holds("SELECT path, MIN(n) FROM t GROUP BY path ORDER BY 2", "/A,2|/a,300")

		s.succeeds(s.export(Options{Table: "types"}, rowsOf("i:int f:float b:bool t:time d:date s:duration select`\"?:int",
			math.MinInt64, 0.1, 1, november+250000, 17115, 1_500_000, 1, nil, nil, nil, nil, nil, nil, nil)))
		s.holds("SELECT i, f, s FROM types WHERE b AND t = '2016-11-10 00:01:02.25' AND d = '2016-11-10'", "-9223372036854775808,0.1,0.0015")
		s.holds("SELECT * FROM types WHERE i IS NULL", strings.Repeat("<nil>,", 6)+"<nil>")
	})
}

func TestRerunReplacesAndKeepsTheDefinition(t *testing.T) {
	onEveryServer(t, func(s site) {
		s.succeeds(s.export(Options{}, hits("/a", 1)))
		s.exec("ALTER TABLE t ADD note varchar(9) DEFAULT 'kept'", "CREATE UNIQUE INDEX one_n ON t (n)")
		s.succeeds(s.export(Options{}, hits("/b", 1, "/c", 2)))
		s.holds("SELECT * FROM t ORDER BY n", "/b,1,kept|/c,2,kept")
		s.fails(s.export(Options{}, hits("/d", 3, "/e", 3)), "one_n")
		s.holds(allHits, "/b,1|/c,2")
	})
}

func TestOtherTablesNeedAMode(t *testing.T) {
	onEveryServer(t, func(s site) {
		s.exec("CREATE TABLE t (id serial PRIMARY KEY, N varchar(9), path varchar(9))")
		s.succeeds(s.export(Options{}, hits("/a", 1)))
		s.fails(s.export(Options{}, hits("/b", 2)), "before reading", "not created by logkiln", "--mode replace")
		s.succeeds(s.export(Options{Mode: "append"}, hits("/b", 2)))
		s.holds(allHits, "/a,1|/b,2")
		s.succeeds(s.export(Options{Mode: "replace"}, hits("/c", 3)))
		s.holds(allHits, "/c,3")

		s.succeeds(s.export(Options{Table: "own"}, hits("/a", 1)))
		s.fails(s.export(Options{Table: "own", Mode: "append"}, manyHits(func() error { return errors.New("cut off") })), "cut off")
		s.succeeds(s.export(Options{Table: "own"}, hits("/a", 1)))
		s.succeeds(s.export(Options{Table: "own", Mode: "append"}, hits("/a", 1)))
		s.fails(s.export(Options{Table: "own"}, hits("/a", 1)), "before reading", "several runs")
		s.holds("SELECT COUNT(*) FROM own", "2")
	})
}

func TestTablesThatDoNotFit(t *testing.T) {
	onEveryServer(t, func(s site) {
		s.exec("CREATE TABLE t (path text, total int)", "CREATE TABLE u (path text, n int, owner int NOT NULL)", "CREATE VIEW v AS SELECT path, n FROM u")
		s.fails(s.export(Options{}, hits()), "before reading", `no column "n"`, "(path, total)", "(path, n)", "--fields")
		s.fails(s.export(Options{Table: "u"}, hits()), "before reading", `needs a value for "owner"`)
		s.fails(s.export(Options{Table: "v"}, hits()), "before reading", "not an ordinary table")
		s.fails(s.export(Options{Table: strings.Repeat("t", 65)}, hits()), "before reading", "too long")
		if !s.postgres {
			s.exec("CREATE TABLE m (path text, n int) ENGINE=MyISAM")
			s.fails(s.export(Options{Table: "m"}, hits()), "before reading", "ENGINE=InnoDB")
		}
	})
}

func TestChangedValuesAreErrors(t *testing.T) {
	onEveryServer(t, func(s site) {
		for _, c := range []struct {
			column, kind string
			fits, cut    any
		}{
			{"varchar(3)", "text", "abc", "abcd"},
			{"varchar(3)", "text", "abc", "abc "},
			{"varchar(3)", "int", 999, 1000},
			{"smallint", "int", 1, 1 << 20},
			{"int", "text", "1", "one\x1b[2J\n"},
			{"int NOT NULL", "int", 1, nil},
			{"int", "float", 2.0, 2.5},
			{"decimal(9,2)", "duration", 250_000_000, 251_000_000},
			{s.pick("datetime", "timestamp(0)"), "time", november, november + 1},
			{"date", "time", november - 62_000000, november},
			{s.pick("text CHARACTER SET latin1", "varchar(1)"), "text", "é", "广东"},
		} {
			s.exec("DROP TABLE IF EXISTS t", "CREATE TABLE t (victim "+c.column+")")
			s.succeeds(s.export(Options{Mode: "replace"}, rowsOf("victim:"+c.kind, c.fits)))
			s.fails(s.export(Options{Mode: "replace"}, rowsOf("victim:"+c.kind, c.fits, c.cut)), "victim")
			s.holds("SELECT COUNT(*) FROM t", "1")
		}
	})
}

func TestEmptyInputDoesNotEmptyATable(t *testing.T) {
	onEveryServer(t, func(s site) {
		s.succeeds(s.export(Options{}, hits()))
		s.succeeds(s.export(Options{}, hits("/a", 1)))
		s.fails(s.export(Options{}, hits()), "--allow-empty")
		s.fails(s.report(Options{}, &account.Summary{Files: 1}, panel{rows: hits("total", 0)}), "--allow-empty")
		s.holds(allHits, "/a,1")
		s.succeeds(s.export(Options{AllowEmpty: true}, hits()))
		s.holds(allHits, "")
	})
}

func TestEmptyInputOfNoKnownFormat(t *testing.T) {
	onEveryServer(t, func(s site) {
		guess := func(options Options, name string) error {
			options.Guessed = true
			return s.report(options, &account.Summary{Files: 1}, panel{name, rowsOf("made_up:int", 0)})
		}
		s.succeeds(guess(Options{}, ""))
		s.succeeds(guess(Options{}, "totals"))
		s.hasTables("")

		const counts = "SELECT (SELECT COUNT(*) FROM t_a), (SELECT COUNT(*) FROM t_b), (SELECT COUNT(*) FROM t_other)"
		s.succeeds(s.report(Options{}, &account.Summary{}, panel{"a", hits("/a", 1)}, panel{"b", hits("/b", 1)}))
		s.succeeds(s.export(Options{Table: "t_other"}, hits("/c", 1)))
		s.fails(guess(Options{}, "totals"), "--allow-empty")
		s.fails(guess(Options{Table: "t_other"}, ""), "--allow-empty")
		s.succeeds(guess(Options{Mode: "upsert", Key: []string{"path"}}, "totals"))
		s.holds(counts, "1,1,1")
		s.succeeds(guess(Options{AllowEmpty: true, Panels: []string{"b"}}, "totals"))
		s.holds(counts, "1,0,1")
		s.succeeds(guess(Options{AllowEmpty: true}, "totals"))
		s.holds(counts, "0,0,1")
	})
}

func TestUpsert(t *testing.T) {
	onEveryServer(t, func(s site) {
		upsert := Options{Mode: "upsert", Key: []string{"path"}}
		long := strings.Repeat("x", 3000)
		s.succeeds(s.export(upsert, hits("/a", 1, nil, 2, "/b", 3, long+"1", 4, long+"2", 5)))
		s.exec("ALTER TABLE t ADD note text", "UPDATE t SET note = 'mine'")
		s.succeeds(s.export(upsert, hits("/a", 11, nil, 12, "/A", 13, "/a ", 14, "/b", 3, long+"2", 15)))
		s.holds("SELECT RIGHT(path, 3), n, note FROM t ORDER BY n", "/b,3,mine|xx1,4,mine|/a,11,mine|<nil>,12,mine|/A,13,<nil>|/a ,14,<nil>|xx2,15,mine")
		s.fails(s.export(upsert, hits("/z", 1, "/z", 2)), "the same path")
		s.holds("SELECT COUNT(*) FROM t", "7")

		upsert.Table = "keyed"
		s.exec("CREATE TABLE keyed (path varchar(20) PRIMARY KEY, n int)", "INSERT INTO keyed VALUES ('/a', 1), ('/b', 2)")
		s.succeeds(s.export(upsert, hits("/a", 3, "/c", 4)))
		s.holds("SELECT * FROM keyed ORDER BY n", "/b,2|/a,3|/c,4")
	})
}

func TestReplaceByKeyBuildsHistory(t *testing.T) {
	onEveryServer(t, func(s site) {
		days := func(values ...any) batch.Stream { return rowsOf("day:date n:int", values...) }
		daily := func(a, b batch.Stream) {
			s.succeeds(s.report(Options{Mode: "replace", Key: []string{"day"}}, &account.Summary{}, panel{"a", a}, panel{"b", b}))
		}
		daily(days(1, 10, 1, 11, 2, 20, nil, 90), days(1, 10, 2, 20))
		daily(days(2, 21, 3, 30, nil, 91), days(3, 30))
		daily(days(), days())
		s.holds("SELECT n FROM t_a ORDER BY n", "10|11|21|30|91")
		s.holds("SELECT n FROM t_b ORDER BY n", "10|30")
	})
}

func TestReadersSeeAllOrNothing(t *testing.T) {
	onEveryServer(t, func(s site) {
		run := func(n int, halfway func() error) error {
			return s.report(Options{}, &account.Summary{}, panel{"a", hits("/a", n)}, panel{"b", manyHits(halfway)})
		}
		broken := func() error { return errors.New("bad gzip") }
		s.fails(run(1, broken), "bad gzip")
		s.hasTables("")
		s.succeeds(run(2, func() error {
			if _, err := s.db.Exec("SELECT 1 FROM t_a"); err == nil {
				s.Error("a new table is visible before the commit")
			}
			return nil
		}))
		s.fails(run(3, broken), "bad gzip")
		s.succeeds(run(4, func() error {
			s.holds("SELECT n, (SELECT COUNT(*) FROM t_b) FROM t_a", "2,2000")
			return nil
		}))
		s.holds("SELECT n, (SELECT COUNT(*) FROM t_b) FROM t_a", "4,2000")
		s.hasTables("t_a|t_b")
	})
}

func TestExportsAtOnceDoNotDouble(t *testing.T) {
	onEveryServer(t, func(s site) {
		var group errgroup.Group
		for range 4 {
			group.Go(func() error { return s.export(Options{}, hits("/a", 1, "/b", 2)) })
		}
		s.succeeds(group.Wait())
		s.holds(allHits, "/a,1|/b,2")
	})
}

func TestPostgresGetsTheInstantWhereTheColumnHasAZone(t *testing.T) {
	onEveryServer(t, func(s site) {
		if !s.postgres {
			return
		}
		s.exec("CREATE SCHEMA logs", "CREATE TABLE logs.t (instant timestamptz, wall timestamp)")
		s.succeeds(s.export(Options{Table: "logs.t"}, rowsOf("instant:time wall:time", november, november)))
		s.holds("SELECT extract(epoch FROM instant)::bigint, wall::text FROM logs.t", "1478707262,2016-11-10 00:01:02")
	})
}

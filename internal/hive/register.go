// Package hive keeps a table's entry in a Hive metastore in step with its files, through
// HiveServer2 or Spark's Thrift server. docs/cluster.md describes what it registers.
package hive

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"logkiln/internal/warehouse"
)

// Registration is a table's place in Hive.
type Registration struct {
	*server
	createsDatabase bool
}

// Open checks, before any log is read, that the server answers and that the name in the URL is
// free or already stands for the table in dir.
func Open(ctx context.Context, url, dir string) (*Registration, error) {
	s, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	// A lone name is a database, as in JDBC. It is not created, in case a table was meant.
	r := &Registration{server: s, createsDatabase: s.name != ""}
	table := &warehouse.Table{Dir: dir}
	if r.name == "" {
		if r.name, err = table.HiveName(); err != nil {
			return nil, err
		}
	}
	return r, r.connected(ctx, func(s session) error {
		_, _, err := r.inspect(s, table)
		return err
	})
}

// Name is what users query.
func (r *Registration) Name() string { return r.database + "." + r.name }

// entry is what the metastore has under a registration's name.
type entry struct {
	hasDatabase, hasExternal, hasView bool
	// columns holds the external table's types by name.
	columns map[string]string
}

func (r *Registration) inspect(s session, table *warehouse.Table) (ddl warehouse.DDL, found entry, err error) {
	if ddl, err = table.DDL(r.Name()); err != nil {
		return ddl, found, err
	}
	databases, err := s.query("SHOW DATABASES")
	if found.hasDatabase = lists(databases, r.database); err == nil && !found.hasDatabase && !r.createsDatabase {
		err = fmt.Errorf("%s has no database %s; write the URL as %[1]s/DATABASE.TABLE", r.server, r.database)
	}
	if err != nil || !found.hasDatabase {
		return ddl, found, err
	}
	tables, err := s.query(fmt.Sprintf("SHOW TABLES IN `%s`", r.database))
	if err != nil {
		return ddl, found, err
	}
	// Spark's answer has the database before the name.
	for i, row := range tables {
		tables[i] = row[min(1, len(row)-1):]
	}
	found.hasView, found.hasExternal = lists(tables, r.name), lists(tables, r.name+warehouse.ExternalSuffix)
	if found.hasExternal {
		found.columns, err = r.describe(s, ddl, table)
	} else if found.hasView {
		err = r.requireOwnView(s, ddl)
	}
	return ddl, found, err
}

func lists(rows [][]string, name string) bool {
	return slices.ContainsFunc(rows, func(row []string) bool { return strings.EqualFold(row[0], name) })
}

// requireOwnView accepts a view whose external table an interrupted run has dropped.
func (r *Registration) requireOwnView(s session, ddl warehouse.DDL) error {
	definition, err := s.query("SHOW CREATE TABLE " + ddl.View)
	if err == nil && strings.Contains(strings.ToLower(fmt.Sprint(definition)), strings.ToLower(r.name+warehouse.ExternalSuffix)) {
		return nil
	}
	return fmt.Errorf("%s already has a table %s, which logkiln did not register; choose another name", r.server, r.Name())
}

// describe returns the external table's columns, if it is this table's.
func (r *Registration) describe(s session, ddl warehouse.DDL, table *warehouse.Table) (map[string]string, error) {
	want, err := table.HiveLocation()
	if err != nil {
		return nil, err
	}
	rows, err := s.query("DESCRIBE FORMATTED " + ddl.External)
	if err != nil {
		return nil, err
	}
	columns, details := map[string]string{}, map[string]string{}
	into := columns
	for _, row := range rows {
		if row[0] == "# Partition Information" || row[0] == "# Detailed Table Information" {
			into = details
		} else if row[0] != "" && row[0] != "# col_name" {
			into[strings.ToLower(strings.TrimSuffix(row[0], ":"))] = row[1]
		}
	}
	delete(columns, warehouse.DayField) // Spark lists it twice
	// Dropping a table that is not external would delete its files.
	if !sameFolder(details["location"], want) || !strings.HasPrefix(details["type"]+details["table type"], "EXTERNAL") {
		return nil, fmt.Errorf("%s in %s is registered for %s, not as an external table of %s; choose another name, or drop %[1]s%[5]s",
			r.Name(), r.server, details["location"], want, warehouse.ExternalSuffix)
	}
	return columns, nil
}

// Sync registers the table, or brings its columns and partitions up to date.
func (r *Registration) Sync(ctx context.Context, table *warehouse.Table) error {
	return r.connected(ctx, func(s session) error {
		ddl, found, err := r.inspect(s, table)
		if err != nil {
			return err
		}
		if !found.hasDatabase {
			if err := s.execute(fmt.Sprintf("CREATE DATABASE IF NOT EXISTS `%s`", r.database)); err != nil {
				return err
			}
		}
		if !found.hasView || !found.has(ddl.Columns) {
			// Hive keeps columns for each partition, and Spark has no statement that adds to those.
			// The view comes last, and must be made again if this run stops before it.
			return s.execute(append([]string{"DROP VIEW IF EXISTS " + ddl.View}, ddl.Statements()...)...)
		}
		if err := syncPartitions(s, ddl, table.Days()); err != nil {
			return err
		}
		// Spark remembers a table's files. Hive does not, and has no such statement.
		_ = s.execute("REFRESH TABLE " + ddl.External)
		return nil
	})
}

func (e entry) has(columns []warehouse.HiveColumn) bool {
	return len(columns) == len(e.columns) && !slices.ContainsFunc(columns, func(c warehouse.HiveColumn) bool {
		name := strings.ReplaceAll(c.Name[1:len(c.Name)-1], "``", "`")
		return !strings.EqualFold(e.columns[strings.ToLower(name)], c.Type)
	})
}

func syncPartitions(s session, ddl warehouse.DDL, days []string) error {
	partitions, err := s.query("SHOW PARTITIONS " + ddl.External)
	if err != nil {
		return err
	}
	var gone []string
	for _, row := range partitions {
		_, day, _ := strings.Cut(row[0], "=")
		if i := slices.Index(days, day); i >= 0 {
			days = slices.Delete(days, i, i+1)
		} else if _, err := time.Parse(time.DateOnly, day); err == nil {
			gone = append(gone, fmt.Sprintf("PARTITION (`%s`='%s')", warehouse.DayField, day))
		}
	}
	if len(gone) > 0 {
		err = s.execute("ALTER TABLE " + ddl.External + " DROP IF EXISTS " + strings.Join(gone, ", "))
	}
	if err != nil || len(days) == 0 {
		return err
	}
	// ADD PARTITION cannot name the partition of rows without a time.
	return s.execute("MSCK REPAIR TABLE " + ddl.External)
}

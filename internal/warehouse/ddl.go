package warehouse

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"logkiln/internal/batch"
	"logkiln/internal/storage"
)

// Hive's Parquet reader cannot read INT64 times as TIMESTAMP, so a view converts them.
var hiveTypes = [...]string{
	batch.Text: "STRING", batch.Int: "BIGINT", batch.Float: "DOUBLE", batch.Bool: "BOOLEAN",
	batch.Time: "BIGINT", batch.Date: "DATE", batch.Duration: "DOUBLE",
}

// ExternalSuffix follows the view's name in that of the external table beneath it.
const ExternalSuffix = "_logkiln"

// HiveColumn is a stored field as the external table declares it.
type HiveColumn struct{ Name, Type string }

// DDL is the statements, without semicolons, that expose a table to Hive and Spark.
type DDL struct {
	// External and View are quoted names. Users query the view.
	External, View string
	Columns        []HiveColumn
	// Omitted names the fields that Hive does not accept as columns.
	Omitted []string

	CreateExternal, CreateView string
}

// HiveName returns the folder's name, with what Hive does not accept in one turned into _.
func (t *Table) HiveName() (string, error) {
	dir, err := storage.Absolute(t.Dir)
	name := strings.Trim(regexp.MustCompile(`\W+`).ReplaceAllString(storage.Base(dir), "_"), "_")
	if err == nil && name == "" {
		err = fmt.Errorf("Hive takes only letters, digits and _ in a name, and %s has none; give --table NAME", t.Dir) //nolint:staticcheck // a proper name
	}
	return name, err
}

// HiveLocation returns the table's folder as Hadoop writes it.
func (t *Table) HiveLocation() (string, error) {
	dir, err := storage.Absolute(t.Dir)
	if storage.IsLocal(dir) {
		return "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/"), err
	}
	if rest, isS3 := strings.CutPrefix(dir, "s3://"); isS3 {
		return "s3a://" + rest, err
	}
	return dir, err
}

// DDL returns the statements for a view of the given name, which may be DATABASE.NAME.
func (t *Table) DDL(name string) (DDL, error) {
	location, err := t.HiveLocation()
	if err != nil {
		return DDL{}, err
	}
	ddl := DDL{External: hiveTableName(name + ExternalSuffix), View: hiveTableName(name)}
	var declared, selected []string
	for _, field := range t.Fields {
		if strings.ContainsAny(field.Name, ".:,;$\n\r") {
			ddl.Omitted = append(ddl.Omitted, field.Name)
			continue
		}
		column := HiveIdentifier(field.Name)
		ddl.Columns = append(ddl.Columns, HiveColumn{Name: column, Type: hiveTypes[field.Type]})
		declared = append(declared, column+" "+hiveTypes[field.Type])
		if field.Type == batch.Time {
			// Decimals, since a DOUBLE would lose microseconds.
			column = fmt.Sprintf("CAST(CAST(%[1]s AS DECIMAL(19,0)) * 0.000001BD AS TIMESTAMP) AS %[1]s", column)
		}
		selected = append(selected, column)
	}
	// Through Hive's reader, Spark fails on NoDay in a DATE column, and gives it as text in a STRING.
	day := HiveIdentifier(DayField)
	selected = append(selected, fmt.Sprintf("CAST(CASE WHEN %[1]s <> '%[2]s' THEN %[1]s END AS DATE) AS %[1]s", day, NoDay))
	ddl.CreateExternal = fmt.Sprintf("CREATE EXTERNAL TABLE IF NOT EXISTS %s (\n  %s\n)\nPARTITIONED BY (%s STRING)\nSTORED AS PARQUET\nLOCATION %s",
		ddl.External, strings.Join(declared, ",\n  "), day, HiveString(location))
	ddl.CreateView = fmt.Sprintf("CREATE OR REPLACE VIEW %s AS SELECT\n  %s\nFROM %s", ddl.View, strings.Join(selected, ",\n  "), ddl.External)
	return ddl, nil
}

// Statements returns a script that can be run again after the table has gained days or fields.
// Dropping an external table leaves its files.
func (d DDL) Statements() []string {
	return []string{"DROP TABLE IF EXISTS " + d.External, d.CreateExternal, "MSCK REPAIR TABLE " + d.External, d.CreateView}
}

// HiveIdentifier quotes a name for Hive and Spark.
func HiveIdentifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func hiveTableName(name string) string {
	if database, table, found := strings.Cut(name, "."); found {
		return HiveIdentifier(database) + "." + HiveIdentifier(table)
	}
	return HiveIdentifier(name)
}

// HiveString quotes text for Hive and Spark. It also escapes what their command lines would take
// for a statement's end or a variable.
func HiveString(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, ";", `\073`, "$", `\044`, "\n", `\n`).Replace(text) + "'"
}

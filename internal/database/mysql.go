package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"

	"logkiln/internal/batch"
)

// The server's error numbers that logkiln acts on.
const (
	errorAccessDenied    = 1045
	errorNoPassword      = 1698
	errorUnknownDatabase = 1049
	errorTableDenied     = 1142
)

// mySQL also serves MariaDB. Both commit when a definition changes, so that is done around the
// transaction.
type mySQL struct {
	// renames publish new tables after the commit, and undos revert begin.
	renames, undos []string
	bulkRefused    bool
}

func (*mySQL) quote(name string) string  { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
func (*mySQL) nameFits(name string) bool { return utf8.RuneCountInString(name) <= 64 }
func (*mySQL) holdsNUL() bool            { return true }

func (*mySQL) columnType(t batch.Type) string {
	return [...]string{
		batch.Text: "longtext", batch.Int: "bigint", batch.Float: "double", batch.Bool: "boolean",
		batch.Time: "datetime(6)", batch.Date: "date", batch.Duration: "double",
	}[t]
}

func (*mySQL) describe(ctx context.Context, conn *sql.Conn, name tableName) (*definition, error) {
	const named = " WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?"
	var (
		found                definition
		engine, transactions sql.NullString
	)
	err := conn.QueryRowContext(ctx, `
		SELECT table_comment, t.engine, e.transactions
		FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine`+named,
		name.schema, name.name).Scan(&found.comment, &engine, &transactions)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case !engine.Valid:
		found.unfit = "it is not an ordinary table"
	case transactions.String != "YES":
		found.unfit = fmt.Sprintf("its engine, %s, cannot undo a failed export; run ALTER TABLE %s ENGINE=InnoDB", engine.String, name)
	}
	found.columns, err = readColumns(ctx, conn, `
		SELECT column_name, data_type, is_nullable = 'YES',
			column_default IS NOT NULL OR extra LIKE '%auto_increment%' OR extra LIKE '%GENERATED%',
			character_maximum_length, COALESCE(numeric_scale, datetime_precision)
		FROM information_schema.columns`+named+" ORDER BY ordinal_position", name.schema, name.name)
	return &found, err
}

func (*mySQL) commentedQuery() string {
	return "SELECT table_name FROM information_schema.tables WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_comment = ? ORDER BY 1"
}

func (*mySQL) lock(ctx context.Context, conn *sql.Conn, ids []int64) error {
	for _, id := range ids {
		var held sql.NullBool
		if err := conn.QueryRowContext(ctx, fmt.Sprintf("SELECT GET_LOCK('logkiln %d', 86400)", id)).Scan(&held); err != nil {
			return err
		}
		if !held.Bool {
			return errors.New("another export still holds them")
		}
	}
	return nil
}

func (m *mySQL) begin(ctx context.Context, conn *sql.Conn, targets []*target) error {
	// Old and new tables together have no one step that could publish both, but the commit.
	if len(targets) > 0 && !slices.ContainsFunc(targets, func(t *target) bool { return t.exists }) {
		if err := m.hide(ctx, conn, targets); err != nil {
			return err
		}
	}
	for _, t := range targets {
		if err := m.prepare(ctx, conn, t); err != nil {
			return err
		}
	}
	return execute(ctx, conn, "BEGIN")
}

// hide gives new tables another name until they are full, if the user may rename tables.
func (m *mySQL) hide(ctx context.Context, conn *sql.Conn, targets []*target) error {
	var hidden, renames []string
	for _, t := range targets {
		name := tableName{schema: t.name.schema, name: fmt.Sprintf("_logkiln_new_%x", lockID(t.name))}.quoted(m)
		hidden, renames = append(hidden, name), append(renames, name+" TO "+t.table)
	}
	// A killed run may have left the tables. Once they are gone, renaming only tries the privileges.
	err := execute(ctx, conn, "DROP TABLE IF EXISTS "+strings.Join(hidden, ", "), "RENAME TABLE "+strings.Join(renames, ", "))
	switch errorNumber(err) {
	case 0:
		return err
	case errorTableDenied:
		return nil
	}
	m.renames = renames
	for i, t := range targets {
		t.table = hidden[i]
	}
	return nil
}

func (m *mySQL) prepare(ctx context.Context, conn *sql.Conn, t *target) error {
	var do, undo string
	if !t.exists {
		do = fmt.Sprintf("%s ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='%s'", t.createStatement(m), t.mark)
		undo = "DROP TABLE " + t.table
	} else if t.mark != t.comment {
		do = fmt.Sprintf("ALTER TABLE %s COMMENT='%s'", t.table, t.mark)
		undo = fmt.Sprintf("ALTER TABLE %s COMMENT='%s'", t.table, t.comment)
	}
	if do != "" {
		if err := execute(ctx, conn, do); err != nil {
			return err
		}
		m.undos = append(m.undos, undo)
	}
	if t.staging == "" {
		return nil
	}
	// Without an index on one side, these servers compare every pair of rows.
	index := list(t.key, func(c column) string {
		if most := int64(700 / len(t.key)); c.dataType == "longtext" || c.length.Int64 > most {
			return fmt.Sprintf("%s(%d)", m.quote(c.name), min(most, 255))
		}
		return m.quote(c.name)
	})
	return execute(ctx, conn, fmt.Sprintf("CREATE TEMPORARY TABLE %s (INDEX (%s)) ENGINE=InnoDB SELECT %s FROM %s LIMIT 0", t.staging, index, t.columnNames(m), t.table))
}

// sameValue compares twice: by the collation, to use an index, and then by bytes, since
// collations pass over case and trailing spaces.
func (*mySQL) sameValue(_ column, left, right string) string {
	return fmt.Sprintf("%s <=> %s AND CAST(%[1]s AS BINARY) <=> CAST(%[2]s AS BINARY)", left, right)
}

// exactly hashes, since grouping looks only at the start of long text.
func (m *mySQL) exactly(c column) string { return "SHA2(" + m.quote(c.name) + ", 256)" }

func (m *mySQL) upsertSteps(t *target, match string) []string {
	assignments := list(t.columns, func(c column) string {
		return t.table + "." + m.quote(c.name) + " = " + t.staging + "." + m.quote(c.name)
	})
	return []string{
		fmt.Sprintf("UPDATE %s JOIN %s ON %s SET %s", t.table, t.staging, match, assignments),
		fmt.Sprintf("DELETE %s FROM %s JOIN %[1]s ON %[3]s", t.staging, t.table, match),
	}
}

func (m *mySQL) commit(ctx context.Context, conn *sql.Conn) error {
	if len(m.renames) > 0 {
		return execute(ctx, conn, "COMMIT", "RENAME TABLE "+strings.Join(m.renames, ", "))
	}
	return execute(ctx, conn, "COMMIT")
}

func (m *mySQL) undo(ctx context.Context, conn *sql.Conn) {
	// Once the connection is lost, so are its locks, and another export may have filled the tables.
	if execute(ctx, conn, "ROLLBACK") == nil {
		_ = execute(ctx, conn, m.undos...)
	}
}

func errorNumber(err error) uint16 {
	var refusal *mysql.MySQLError
	if errors.As(err, &refusal) {
		return refusal.Number
	}
	return 0
}

func (*mySQL) explain(err error) string {
	var refusal *mysql.MySQLError
	if !errors.As(err, &refusal) {
		return err.Error()
	}
	switch refusal.Number {
	case errorAccessDenied, errorNoPassword:
		return refusal.Message + "; give the password in MYSQL_PWD, ~/.my.cnf or the URL"
	case errorUnknownDatabase:
		return refusal.Message + "; create it first"
	}
	// The row's number counts within one statement, so it would mislead.
	text, _, _ := strings.Cut(refusal.Message, " at row ")
	return text
}

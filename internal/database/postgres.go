package database

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"logkiln/internal/batch"
	"logkiln/internal/usage"
)

// postgresInstant is the one column type that needs a time's offset.
const postgresInstant = "timestamp with time zone"

// postgres changes definitions inside the transaction, so it has nothing to undo.
type postgres struct{}

func openPostgres(a address) (server, error) {
	if a.jdbc {
		if err := translateJDBC(a.parameters); err != nil {
			return server{}, err
		}
	}
	location := url.URL{Scheme: "postgres", Host: a.host, Path: "/" + a.database, RawQuery: strings.ReplaceAll(a.parameters.Encode(), "+", "%20")}
	if a.user != "" {
		location.User = url.User(a.user)
	}
	// pgx reads the PG variables and ~/.pgpass as psql does.
	config, err := pgx.ParseConfig(location.String())
	if err != nil {
		// The error's own text quotes the URL.
		return server{}, usage.Errorf("the database URL or a PG variable is wrong: %v", cmp.Or(errors.Unwrap(err), errors.New("check its parameters")))
	}
	config.Password = cmp.Or(a.password, config.Password)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "logkiln")
	// Prepared statements would not pass a connection pooler.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	label := fmt.Sprintf("postgres://%s@%s:%d/%s", config.User, config.Host, config.Port, config.Database)
	return server{dialect: postgres{}, db: stdlib.OpenDB(*config), label: label}, nil
}

func translateJDBC(parameters url.Values) error {
	if parameters.Get("ssl") == "true" && !parameters.Has("sslmode") {
		parameters.Set("sslmode", "verify-full")
	}
	if schema := parameters.Get("currentSchema"); schema != "" {
		parameters.Set("search_path", schema)
	}
	parameters.Del("ssl")
	parameters.Del("useSSL")
	for name := range parameters {
		if slices.Contains([]string{"sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "options", "search_path"}, name) {
			continue
		}
		if err := unknownParameter(name); err != nil {
			return err
		}
		parameters.Del(name)
	}
	return nil
}

func (postgres) quote(name string) string  { return pgx.Identifier{name}.Sanitize() }
func (postgres) nameFits(name string) bool { return len(name) <= 63 }
func (postgres) holdsNUL() bool            { return false }

func (postgres) columnType(t batch.Type) string {
	return [...]string{
		batch.Text: "text", batch.Int: "bigint", batch.Float: "double precision", batch.Bool: "boolean",
		batch.Time: "timestamp without time zone", batch.Date: "date", batch.Duration: "double precision",
	}[t]
}

func (p postgres) describe(ctx context.Context, conn *sql.Conn, name tableName) (*definition, error) {
	var (
		found   definition
		isTable bool
		schema  string
	)
	err := conn.QueryRowContext(ctx, `
		SELECT nspname, relkind IN ('r', 'p'), COALESCE(obj_description(c.oid, 'pg_class'), '')
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass($1)`,
		name.quoted(p)).Scan(&schema, &isTable, &found.comment)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	found.columns, err = readColumns(ctx, conn, `
		SELECT column_name, data_type, is_nullable = 'YES',
			column_default IS NOT NULL OR is_identity = 'YES' OR is_generated <> 'NEVER',
			character_maximum_length, COALESCE(numeric_scale, datetime_precision)
		FROM information_schema.columns WHERE table_schema = $1 AND table_name = $2 ORDER BY ordinal_position`,
		schema, name.name)
	if !isTable {
		found.unfit = "it is not an ordinary table"
	} else if len(found.columns) == 0 {
		found.unfit = "this user has no privileges on it"
	}
	return &found, err
}

func (postgres) commentedQuery() string {
	return `SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE (nspname = $1 OR $1 = '' AND pg_table_is_visible(c.oid)) AND obj_description(c.oid, 'pg_class') = $2 ORDER BY 1`
}

func (postgres) lock(ctx context.Context, conn *sql.Conn, ids []int64) error {
	// A stricter level would hide the rows of the export that this one waited for.
	statements := []string{"BEGIN ISOLATION LEVEL READ COMMITTED", "SET LOCAL idle_in_transaction_session_timeout = 0"}
	for _, id := range ids {
		statements = append(statements, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", id))
	}
	return execute(ctx, conn, statements...)
}

func (p postgres) begin(ctx context.Context, conn *sql.Conn, targets []*target) error {
	var statements []string
	for _, t := range targets {
		if !t.exists {
			statements = append(statements, t.createStatement(p))
		}
		if t.mark != t.comment {
			statements = append(statements, fmt.Sprintf("COMMENT ON TABLE %s IS '%s'", t.table, t.mark))
		}
		if t.staging != "" {
			statements = append(statements, fmt.Sprintf("CREATE TEMPORARY TABLE %s ON COMMIT DROP AS SELECT %s FROM %s WITH NO DATA", t.staging, t.columnNames(p), t.table))
		}
	}
	return execute(ctx, conn, statements...)
}

func (postgres) load(ctx context.Context, conn *sql.Conn, table, columns string, rows []byte) (taken int64, err error) {
	err = conn.Raw(func(raw any) error {
		tag, err := raw.(*stdlib.Conn).Conn().PgConn().CopyFrom(ctx, bytes.NewReader(rows), fmt.Sprintf("COPY %s (%s) FROM STDIN", table, columns))
		taken = tag.RowsAffected()
		return err
	})
	return taken, err
}

func (postgres) change(ctx context.Context, conn *sql.Conn, statement string) (int64, error) {
	return rowsReached(ctx, conn, statement)
}

func (postgres) sameValue(c column, left, right string) string {
	if c.nullable {
		// IS NOT DISTINCT FROM means the same but cannot be joined by hash.
		return fmt.Sprintf("ARRAY[%s] = ARRAY[%s]", left, right)
	}
	return left + " = " + right
}

func (p postgres) exactly(c column) string { return p.quote(c.name) }

func (p postgres) upsertSteps(t *target, match string) []string {
	steps := []string{"ANALYZE " + t.staging}
	// An identity column that is the key may not be assigned, even its own value.
	others := slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return slices.Contains(t.key, c) })
	if len(others) > 0 {
		assignments := list(others, func(c column) string { return p.quote(c.name) + " = " + t.staging + "." + p.quote(c.name) })
		steps = append(steps, fmt.Sprintf("UPDATE %s SET %s FROM %s WHERE %s", t.table, assignments, t.staging, match))
	}
	return append(steps, fmt.Sprintf("DELETE FROM %s USING %s WHERE %s", t.staging, t.table, match))
}

func (postgres) commit(ctx context.Context, conn *sql.Conn) error {
	return execute(ctx, conn, "COMMIT")
}

func (postgres) undo(context.Context, *sql.Conn) {}

var copiedColumn = regexp.MustCompile(`^COPY .*?, line \d+, (column [^:]+)`)

func (postgres) explain(err error) string {
	var refusal *pgconn.PgError
	if !errors.As(err, &refusal) {
		// A failure to connect lists every attempt, after a line that repeats the address.
		if errors.As(err, new(*pgconn.ConnectError)) {
			err = errors.Unwrap(err)
		}
		first, _, _ := strings.Cut(err.Error(), "\n")
		return first
	}
	text := refusal.Message
	if match := copiedColumn.FindStringSubmatch(refusal.Where); match != nil {
		text += " in " + match[1]
	}
	switch refusal.Code {
	case "28P01":
		text += "; give the password in PGPASSWORD, ~/.pgpass or the URL"
	case "3D000":
		text += "; create it first"
	}
	return text
}

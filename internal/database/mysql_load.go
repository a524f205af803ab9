package database

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"slices"

	"github.com/go-sql-driver/mysql"
)

var (
	// bulkRefusals say that LOAD DATA LOCAL is off: in old servers, MySQL 8 and MariaDB 10.5.
	bulkRefusals = []uint16{1148, 3948, 4166}
	// harmlessWarnings are about deprecated syntax and the binary log, not about the rows.
	harmlessWarnings = []uint16{1287, 1592, 1681}
)

// insertBytes keeps an INSERT within 1 MiB, the smallest packet limit that servers ship with.
const insertBytes = 256 << 10

func (m *mySQL) load(ctx context.Context, conn *sql.Conn, table, columns string, rows []byte) (taken int64, err error) {
	if !m.bulkRefused {
		name := rand.Text()
		mysql.RegisterReaderHandler(name, func() io.Reader { return bytes.NewReader(rows) })
		defer mysql.DeregisterReaderHandler(name)
		taken, err = m.change(ctx, conn, fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s CHARACTER SET utf8mb4 (%s)", name, table, columns))
		if m.bulkRefused = slices.Contains(bulkRefusals, errorNumber(err)); !m.bulkRefused {
			return taken, err
		}
	}
	var statement []byte
	for len(rows) > 0 {
		statement = fmt.Appendf(statement[:0], "INSERT INTO %s (%s) VALUES ", table, columns)
		for len(rows) > 0 && len(statement) < insertBytes {
			var row []byte
			row, rows, _ = bytes.Cut(rows, []byte{'\n'})
			statement = append(appendTuple(statement, row), ',')
		}
		inserted, err := m.change(ctx, conn, string(statement[:len(statement)-1]))
		if err != nil {
			return 0, err
		}
		taken += inserted
	}
	return taken, nil
}

// appendTuple turns a line of tsv into SQL values. The two have the same backslash escapes, so
// only quotes are left to escape. The session's character set and sql_mode make that hold.
func appendTuple(dst, row []byte) []byte {
	dst = append(dst, '(')
	for cell := range bytes.SplitSeq(row, []byte{'\t'}) {
		if string(cell) == `\N` {
			dst = append(dst, "NULL,"...)
			continue
		}
		dst = append(dst, '\'')
		for piece := range bytes.SplitSeq(cell, []byte{'\''}) {
			dst = append(append(dst, piece...), "''"...)
		}
		dst[len(dst)-1] = ','
	}
	dst[len(dst)-1] = ')'
	return dst
}

// change fails on warnings too: LOAD DATA LOCAL reports cut values and skipped rows as those.
func (*mySQL) change(ctx context.Context, conn *sql.Conn, statement string) (int64, error) {
	reached, err := rowsReached(ctx, conn, statement)
	if err != nil {
		return 0, err
	}
	var count int
	if err := conn.QueryRowContext(ctx, "SHOW COUNT(*) WARNINGS").Scan(&count); err != nil || count == 0 {
		return reached, err
	}
	return reached, harmfulWarning(ctx, conn, count)
}

func harmfulWarning(ctx context.Context, conn *sql.Conn, count int) error {
	warnings, err := conn.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return err
	}
	defer warnings.Close()
	for ; warnings.Next(); count-- {
		var warning mysql.MySQLError
		if err := warnings.Scan(new(string), &warning.Number, &warning.Message); err != nil {
			return err
		}
		if !slices.Contains(harmlessWarnings, warning.Number) {
			return &warning
		}
	}
	if warnings.Err() == nil && count > 0 {
		return fmt.Errorf("the server gave %d warnings that it did not keep; raise its max_error_count to see them", count)
	}
	return warnings.Err()
}

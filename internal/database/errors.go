package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"logkiln/internal/display"
)

var errUnknownOutcome = errors.New("the connection was lost during the commit, so the tables hold either all of the new rows or none; look before you append again")

// failure words a driver's error as one line. Servers quote log text, so that is made harmless.
func (s server) failure(action string, err error) error {
	if err == nil {
		return nil
	}
	var (
		cause   string
		network *net.OpError
	)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		cause = fmt.Sprintf("no answer in %v; check the host and port", patience)
	case errors.As(err, &network) && network.Op == "dial":
		cause = network.Err.Error() + "; check the host and port, and that the server is running"
	case isLostConnection(err):
		cause = "the connection was lost"
	default:
		cause = s.explain(err)
	}
	return fmt.Errorf("cannot %s: %s", action, display.Printable(cause))
}

func isLostConnection(err error) bool {
	for _, lost := range []error{driver.ErrBadConn, sql.ErrConnDone, mysql.ErrInvalidConn, pgconn.ErrConnClosed, net.ErrClosed, io.ErrUnexpectedEOF, context.Canceled} {
		if errors.Is(err, lost) {
			return true
		}
	}
	var network *net.OpError
	return errors.As(err, &network) && (network.Op == "read" || network.Op == "write")
}

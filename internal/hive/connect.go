package hive

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/beltran/gohive"

	"logkiln/internal/display"
	"logkiln/internal/usage"
)

// patience bounds each exchange with the server. Long statements are polled, so it does not bound those.
const patience = time.Minute

// server is a HiveServer2 and the way to log in to it.
type server struct {
	host           string
	port           int
	auth           string
	config         *gohive.ConnectConfiguration
	database, name string
}

var hiveURL = regexp.MustCompile(`^(?:jdbc:)?hive2://(?:(.*)@)??([\w.-]+|\[[\w:]+\])(?::(\d+))?(?:/(\w*)(?:\.(\w+))?)?(?:;(.*))?$`)

// parseURL never quotes the text in an error, since it may hold a password.
func parseURL(text string) (*server, error) {
	match := hiveURL.FindStringSubmatch(text)
	if match == nil {
		return nil, usage.Errorf("--register takes hive2://host:10000/database.table, with letters, digits and _ in the names")
	}
	s := &server{host: match[2], auth: "NONE", config: gohive.NewConnectConfiguration(), database: cmp.Or(match[4], "default"), name: match[5]}
	s.port, _ = strconv.Atoi(cmp.Or(match[3], "10000"))
	login, err := url.PathUnescape(match[1])
	if err != nil {
		login = match[1]
	}
	given := map[string]string{}
	given["user"], given["password"], _ = strings.Cut(login, ":")
	for pair := range strings.SplitSeq(match[6], ";") {
		name, value, _ := strings.Cut(pair, "=")
		given[strings.ToLower(name)] = value
	}
	if given["principal"] != "" || given["servicediscoverymode"] != "" {
		return nil, usage.Errorf("--register does not speak Kerberos or ZooKeeper; give the statements from `logkiln ddl` to beeline instead")
	}
	if current, err := user.Current(); err == nil {
		s.config.Username = current.Username
	}
	s.config.Username = cmp.Or(given["user"], os.Getenv("HADOOP_USER_NAME"), s.config.Username)
	s.config.Password = cmp.Or(given["password"], os.Getenv("HIVE_PASSWORD"))
	s.config.ConnectTimeout, s.config.SocketTimeout, s.config.HttpTimeout = patience/4, patience, patience
	s.config.PollIntervalInMillis = 25
	if strings.EqualFold(given["transportmode"], "http") {
		s.config.TransportMode, s.config.HTTPPath = "http", cmp.Or(given["httppath"], s.config.HTTPPath)
	} else if strings.EqualFold(given["auth"], "noSasl") {
		s.auth = "NOSASL"
	}
	if strings.EqualFold(given["ssl"], "true") {
		s.config.TLSConfig, err = trusting(given["sslrootcert"])
		return s, err
	}
	return s, nil
}

// trusting returns TLS settings that trust the certificates in a PEM file, or the system's for "".
func trusting(file string) (*tls.Config, error) {
	if file == "" {
		return &tls.Config{}, nil
	}
	authorities, err := os.ReadFile(file)
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("cannot use sslrootcert: %w", cmp.Or(err, errors.New("it holds no PEM certificate")))
	}
	return config, nil
}

func (s *server) String() string { return fmt.Sprintf("hive2://%s:%d", s.host, s.port) }

// session is one connection.
type session struct {
	ctx    context.Context
	cursor *gohive.Cursor
}

// connected abandons the connection on an interrupt, since the driver cannot be interrupted.
func (s *server) connected(ctx context.Context, use func(session) error) error {
	done := make(chan error, 1)
	go func() {
		connection, err := gohive.Connect(s.host, s.port, s.auth, s.config)
		if network, ok := errors.AsType[*net.OpError](err); ok {
			err = network.Err
		}
		if err != nil {
			done <- fmt.Errorf("cannot connect to %s: %s; check the address, the login, and the server's auth and transportMode", s, brief(err))
			return
		}
		err = use(session{ctx: ctx, cursor: connection.Cursor()})
		_ = connection.Close()
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s session) execute(statements ...string) error {
	for _, statement := range statements {
		if s.cursor.Exec(s.ctx, statement); s.cursor.Err != nil {
			first, _, _ := strings.Cut(statement, "\n")
			return fmt.Errorf("the Hive server refused %q: %s", strings.TrimSuffix(first, " ("), brief(s.cursor.Err))
		}
	}
	return nil
}

// query returns rows as text, without the padding that Hive adds.
func (s session) query(statement string) (rows [][]string, err error) {
	if err := s.execute(statement); err != nil {
		return nil, err
	}
	for s.cursor.HasMore(s.ctx) && s.cursor.Err == nil {
		values := s.cursor.RowMap(s.ctx)
		if s.cursor.Err != nil {
			break
		}
		var row []string
		for _, column := range s.cursor.Description() {
			text, _ := values[column[0]].(string)
			row = append(row, strings.TrimSpace(text))
		}
		rows = append(rows, row)
	}
	if s.cursor.Err != nil {
		return nil, fmt.Errorf("cannot read the answer to %q: %s", statement, brief(s.cursor.Err))
	}
	return rows, nil
}

var exceptionNames = regexp.MustCompile(`(?:[\w$]+\.)+\w*Exception: |Error running query: `)

// brief leaves out Java's class names and stack.
func brief(err error) string {
	text := err.Error()
	if refusal, ok := errors.AsType[gohive.HiveError](err); ok {
		text = cmp.Or(refusal.Message, text)
	}
	text, _, _ = strings.Cut(strings.TrimSpace(exceptionNames.ReplaceAllString(text, "")), "\n")
	return display.Printable(text)
}

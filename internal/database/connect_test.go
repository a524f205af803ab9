package database

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"logkiln/internal/account"
	"logkiln/internal/sink"
	"logkiln/internal/usage"
)

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"mysql://root@node1/transport":                            "root  node1 transport ",
		"jdbc:mysql://node1:3306/db?useSSL=false&amp;user=u":      "u  node1:3306 db useSSL=false",
		"mysql://u:p%40ss@[::1]:1/db":                             "u p@ss [::1]:1 db ",
		"mysql://u:p@s/s#?a=100%@host/db":                         "u p@s/s#?a=100% host db ",
		"postgres://me@corp:pw@host/db":                           "me@corp pw host db ",
		"postgres://u@host/db?password=a@b+c&sslmode=verify-full": "u a@b+c host db sslmode=verify-full",
		"postgresql:///db?host=/tmp":                              "   db host=%2Ftmp",
	} {
		a, err := parseAddress(text)
		if got := strings.Join([]string{a.user, a.password, a.host, a.database, a.parameters.Encode()}, " "); err != nil || got != want || !IsURL(text) {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestWrongUsage(t *testing.T) {
	const url = "mysql://u:secret@127.0.0.1/db"
	t.Setenv("HOME", t.TempDir())
	for want, options := range map[string]Options{
		"--table":               {URL: url},
		`did you mean "append"`: {URL: url, Table: "t", Mode: "apend"},
		"needs --key":           {URL: url, Table: "t", Mode: "upsert"},
		"--key needs":           {URL: url, Table: "t", Key: []string{"n"}},
		`unknown field "date"`:  {URL: url, Table: "t", Mode: "replace", Key: []string{"date"}},
		"not of the form":       {URL: "mysql://u:secret/db", Table: "t"},
		"names no database":     {URL: "mysql://u:secret@127.0.0.1", Table: "t"},
		"exports to":            {URL: "jdbc:oracle:thin:u/secret@127.0.0.1", Table: "t"},
		"mariadb:// and":        {URL: "mysq://u:secret@127.0.0.1/db"},
		"or without jdbc":       {URL: "mysql:/u:secret@127.0.0.1/db"},
		"TLS parameter":         {URL: url + "?trustCertificateKeyStorePassword=secret", Table: "t"},
		"sslmode":               {URL: "postgres://u:secret@127.0.0.1/db?sslmode=x&sslpassword=secret", Table: "t"},
	} {
		_, err := Open(t.Context(), options, []sink.Table{{Schema: hits().Schema()}})
		if (site{T: t}).fails(err, want); !usage.Is(err) || !IsURL(options.URL) {
			t.Errorf("%v is not wrong usage", err)
		}
	}
}

// relay forwards connections to the server, and cuts each after so many bytes from the client.
func (s site) relay(limit int64) (url string, listener net.Listener) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.succeeds(err)
	s.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				if server, err := net.Dial("tcp", s.host); err == nil {
					defer server.Close()
					go func() { _, _ = io.Copy(client, server) }()
					_, _ = io.CopyN(server, client, limit)
				}
			}()
		}
	}()
	return strings.Replace(s.url, s.host, listener.Addr().String(), 1), listener
}

func TestConnectionCutMidExport(t *testing.T) {
	onEveryServer(t, func(s site) {
		url, _ := s.relay(statementBytes * 3 / 2)
		rows := manyHits(func() error { return nil })
		s.fails(s.export(Options{URL: url}, rows), "the connection was lost")
		s.succeeds(s.export(Options{}, hits("/a", 1)))
		s.hasTables("t")
		for _, options := range []Options{{URL: url}, {URL: url, Mode: "append"}, {URL: url, Mode: "replace", Key: []string{"n"}}} {
			s.fails(s.export(options, rows), "the connection was lost")
			s.holds(allHits, "/a,1")
		}
	})
}

func TestConnectionLostWhileLogsAreRead(t *testing.T) {
	onEveryServer(t, func(s site) {
		rows := hits("/a", 1)
		out, err := Open(s.Context(), Options{URL: s.url, Table: "t"}, []sink.Table{{Schema: rows.Schema()}})
		s.succeeds(err)
		defer out.Close()
		var id int
		s.succeeds(out.(*output).conn.QueryRowContext(s.Context(), s.pick("SELECT CONNECTION_ID()", "SELECT pg_backend_pid()")).Scan(&id))
		s.exec(fmt.Sprintf(s.pick("KILL %d", "SELECT pg_terminate_backend(%d, 60000)"), id))
		s.succeeds(out.Write(s.Context(), []sink.Result{{Rows: rows}}, &account.Summary{}))
		s.holds(allHits, "/a,1")
	})
}

func TestFailuresToConnect(t *testing.T) {
	onEveryServer(t, func(s site) {
		try := func(url string) error { return s.export(Options{URL: url}, hits()) }
		s.fails(try(strings.Replace(s.url, s.password, "wrong-secret", 1)), "before reading", "give the password in")
		s.fails(try(s.url+"_missing"), "before reading", "create it first")
		url, listener := s.relay(0)
		listener.Close()
		s.fails(try(url), "before reading", "connection refused")
	})
}

func TestPasswordsFromElsewhere(t *testing.T) {
	onEveryServer(t, func(s site) {
		bare := Options{URL: strings.Replace(s.url, ":"+s.password, "", 1)}
		variable := s.pick("MYSQL_PWD", "PGPASSWORD")
		s.Setenv(variable, s.password)
		s.succeeds(s.export(bare, hits()))
		s.Setenv(variable, "")
		s.fails(s.export(bare, hits()), variable)
		s.succeeds(s.export(Options{URL: "jdbc:" + bare.URL + "?useSSL=false&characterEncoding=gbk&password=" + s.password}, hits()))

		file := filepath.Join(os.Getenv("HOME"), s.pick(".my.cnf", ".pgpass"))
		text := s.pick("[client]\r\nno-beep\r\npassword = \"%s\" # ours\r\n[mysqldump]\r\npassword=other\r\n", "127.0.0.1:*:*:kiln:%s\n")
		s.succeeds(os.WriteFile(file, fmt.Appendf(nil, text, s.password), 0o600))
		// pgx finds the home folder in the user database.
		s.Setenv("PGPASSFILE", file)
		s.succeeds(s.export(bare, hits()))
	})
}

func TestTLS(t *testing.T) {
	onEveryServer(t, func(s site) {
		try := func(query string) error { return s.export(Options{URL: s.url + "?" + query}, hits()) }
		s.succeeds(try("sslmode=verify-full&sslrootcert=" + s.authority))
		s.succeeds(try("sslmode=verify-ca&sslrootcert=" + s.authority))
		s.fails(try("sslmode=verify-full"), "before reading", "certificate")
		s.fails(try("sslmode=verify-ca"), "before reading", "certificate")
		encrypted := s.pick("SHOW STATUS WHERE variable_name = 'Ssl_version'", "SELECT 'Ssl_version', COALESCE(version, '') FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
		s.holds(encrypted, "Ssl_version,TLSv1.3")
		visit(s.T, s.url+"?sslmode=disable").holds(encrypted, "Ssl_version,")
	})
}

func TestMySQLUserWhoMayNotRename(t *testing.T) {
	onEveryServer(t, func(s site) {
		if s.postgres {
			return
		}
		s.exec("CREATE USER "+s.database+" IDENTIFIED BY 'p@ss/#'", "GRANT CREATE, INSERT, DELETE ON "+s.database+".* TO "+s.database)
		defer s.exec("DROP USER " + s.database)
		limited := Options{URL: fmt.Sprintf("mysql://%s:p@ss/#@%s/%[1]s", s.database, s.host)}
		s.succeeds(s.export(limited, hits("/a", 1)))
		s.exec("GRANT SELECT ON " + s.database + ".* TO " + s.database)
		s.succeeds(s.export(limited, hits("/b", 2)))
		s.holds(allHits, "/b,2")
		s.hasTables("t")
	})
}

package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"logkiln/internal/usage"
)

// settings are connection options under the names that settingName gives them.
type settings map[string]string

func openMySQL(a address) (server, error) {
	if a.database == "" {
		return server{}, usage.Errorf("the URL names no database; write mysql://user@host/DATABASE")
	}
	s, err := readOptionFile()
	if err != nil {
		return server{}, err
	}
	if err := s.override(a.parameters); err != nil {
		return server{}, err
	}
	place := url.URL{Host: a.host}
	host := cmp.Or(place.Hostname(), s["host"], "localhost")

	config := mysql.NewConfig()
	config.User = cmp.Or(a.user, s["user"], loginName())
	config.Passwd = cmp.Or(a.password, os.Getenv("MYSQL_PWD"), s["password"])
	config.DBName = a.database
	config.Net, config.Addr = "tcp", net.JoinHostPort(host, cmp.Or(place.Port(), s["port"], "3306"))
	if s["socket"] != "" && host == "localhost" && place.Port() == "" {
		config.Net, config.Addr = "unix", s["socket"]
	}
	config.Logger = &mysql.NopLogger{}
	config.MaxAllowedPacket = 0 // ask the server
	// Whatever the server's defaults: values are never adjusted, backslashes escape, and warnings are kept.
	config.Params = map[string]string{
		"sql_mode":         "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'",
		"sql_safe_updates": "0", "sql_notes": "1", "autocommit": "1", "wait_timeout": "604800",
	}
	if err := cmp.Or(config.Apply(mysql.Charset("utf8mb4", "")), s.secure(config, host)); err != nil {
		return server{}, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return server{}, err
	}
	label := fmt.Sprintf("mysql://%s@%s/%s", config.User, config.Addr, config.DBName)
	return server{dialect: &mySQL{}, db: sql.OpenDB(connector), label: label}, nil
}

func loginName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return ""
}

// settingName makes one name of ssl-mode, ssl_mode and sslMode.
func settingName(name string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(strings.TrimSpace(name)))
}

var optionValue = regexp.MustCompile(`^\s*(?:"((?:\\.|[^"])*)"|'((?:\\.|[^'])*)'|([^#]*))`)

// readOptionFile reads the client's groups of ~/.my.cnf, by the mysql program's rules for
// quotes, comments and escapes, which differ from those of INI files.
func readOptionFile() (settings, error) {
	s := settings{}
	home, _ := os.UserHomeDir()
	text, err := os.ReadFile(filepath.Join(home, ".my.cnf"))
	if home == "" || errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	escapes := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\s`, " ", `\t`, "\t", `\n`, "\n", `\r`, "\r", `\b`, "\b")
	forClient := false
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if group, found := strings.CutPrefix(strings.TrimSpace(line), "["); found {
			group, _, _ = strings.Cut(strings.ToLower(group), "]")
			forClient = group == "client" || group == "mysql" || group == "client-mariadb" || group == "logkiln"
		} else if name, value, found := strings.Cut(line, "="); found && forClient {
			match := optionValue.FindStringSubmatch(value)
			s[settingName(name)] = escapes.Replace(match[1] + match[2] + strings.TrimSpace(match[3]))
		}
	}
	return s, err
}

// override takes the URL's parameters, in the spellings of the mysql program, JDBC, Go and psql.
func (s settings) override(parameters url.Values) error {
	given := settings{}
	for name := range parameters {
		switch value := parameters.Get(name); settingName(name) {
		case "socket", "sslca", "sslcert", "sslkey":
			s[settingName(name)] = value
		case "sslrootcert":
			s["sslca"] = value
		case "sslmode", "tls", "ssl", "usessl", "requiressl", "verifyservercertificate":
			given[settingName(name)] = strings.ToLower(value)
		default:
			if err := unknownParameter(name); err != nil {
				return err
			}
		}
	}
	switch use := cmp.Or(given["usessl"], given["ssl"]); {
	case given["sslmode"] != "" || given["tls"] != "":
		s["sslmode"] = cmp.Or(given["sslmode"], given["tls"])
	case use == "false":
		s["sslmode"] = "disabled"
	case given["verifyservercertificate"] == "true":
		s["sslmode"] = "verifyca"
	case use != "" || given["requiressl"] == "true":
		s["sslmode"] = "required"
	}
	return nil
}

func (s settings) secure(config *mysql.Config, host string) error {
	secured := &tls.Config{ServerName: host, InsecureSkipVerify: true}
	mode := cmp.Or(settingName(s["sslmode"]), "preferred")
	// Naming a CA asks for it to be checked.
	if s["sslca"] != "" && (s["sslmode"] == "" || strings.HasPrefix(mode, "require")) {
		mode = "verifyca"
	}
	switch mode {
	case "disabled", "disable", "false":
		return nil
	case "preferred", "prefer":
		config.AllowFallbackToPlaintext = true
	case "required", "require", "skipverify":
	case "verifyca":
		secured.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: secured.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	case "verifyidentity", "verifyfull", "true":
		secured.InsecureSkipVerify = false
	default:
		return usage.Errorf("unknown ssl-mode; use disabled, preferred, required, verify_ca or verify_identity")
	}
	if s["sslca"] != "" {
		authorities, err := os.ReadFile(s["sslca"])
		if secured.RootCAs = x509.NewCertPool(); !secured.RootCAs.AppendCertsFromPEM(authorities) {
			return fmt.Errorf("cannot use ssl-ca: %w", cmp.Or(err, errors.New("it holds no PEM certificate")))
		}
	}
	if s["sslcert"] != "" {
		own, err := tls.LoadX509KeyPair(s["sslcert"], cmp.Or(s["sslkey"], s["sslcert"]))
		if err != nil {
			return fmt.Errorf("cannot use ssl-cert and ssl-key: %w", err)
		}
		secured.Certificates = []tls.Certificate{own}
	}
	config.TLS = secured
	return nil
}

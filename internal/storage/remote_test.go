package storage

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// reconnect makes the test's changes to the environment count, and only for this test.
func reconnect(t *testing.T) {
	remotes.Clear()
	t.Cleanup(remotes.Clear)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %q, want one line with %q", err, want)
	}
}

func hadoopConf(t *testing.T, settings ...string) {
	text := "<configuration>"
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "hdfs-site.xml"), []byte(text+"</configuration>"), 0o600))
	t.Setenv("HADOOP_CONF_DIR", dir)
	reconnect(t)
}

func TestANameServiceGoesOnToItsSecondNameNode(t *testing.T) {
	root, dir := split(remoteFolder(t, "LOGKILN_TEST_HDFS"))
	put(t, root+dir, "found")
	broken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer broken.Close()
	go func() {
		for connection, err := broken.Accept(); err == nil; connection, err = broken.Accept() {
			_ = connection.Close()
		}
	}()
	// Addresses are tried in sorted order, which puts localhost second.
	working := strings.Replace(root, "hdfs://127.0.0.1", "localhost", 1)
	hadoopConf(t, "fs.defaultFS=hdfs://pair", "dfs.nameservices=pair", "dfs.ha.namenodes.pair=a,b",
		"dfs.namenode.rpc-address.pair.a="+broken.Addr().String(), "dfs.namenode.rpc-address.pair.b="+working)
	wantContent(t, "hdfs://pair"+dir, "found")
	wantContent(t, "hdfs://"+dir, "found")
}

func TestHDFSUsers(t *testing.T) {
	dir := remoteFolder(t, "LOGKILN_TEST_HDFS")
	put(t, Join(dir, "a"), "readable")
	t.Setenv("HADOOP_USER_NAME", "guest")
	reconnect(t)
	wantContent(t, Join(dir, "a"), "readable")
	_, err := Create(t.Context(), Join(dir, "b"))
	wantError(t, err, "/b: permission denied; HADOOP_USER_NAME")

	t.Setenv("KRB5CCNAME", "FILE:"+filepath.Join(t.TempDir(), "none"))
	hadoopConf(t, "hadoop.security.authentication=kerberos")
	_, err = Stat(t.Context(), dir)
	wantError(t, err, "run kinit")
}

func TestAnHDFSFileIsReadAsFarAsItsWriterHasFlushed(t *testing.T) {
	location := remoteFolder(t, "LOGKILN_TEST_HDFS")
	put(t, location, "first\n")
	s, path, err := resolve(location)
	check(err)
	writer := must(s.(*hdfsStore).client.Append(path))
	defer writer.Close()
	must(io.WriteString(writer, "second\n"))
	check(writer.Sync())
	wantContent(t, location, "first\nsecond\n")
}

func TestAnHDFSClaimOutlivesItsOwner(t *testing.T) {
	dir := remoteFolder(t, "LOGKILN_TEST_HDFS")
	put(t, Join(dir, ".1.claim", "owner"), "first")
	if err := CreateNew(t.Context(), Join(dir, "1"), []byte("second")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	wantContent(t, Join(dir, "1"), "first")
	if got := below(dir, must(List(t.Context(), dir))); got != "1" {
		t.Errorf("the folder holds %s", got)
	}
}

func TestS3Credentials(t *testing.T) {
	location := remoteFolder(t, "LOGKILN_TEST_S3")
	put(t, location, "found")
	home := t.TempDir()
	profile := fmt.Sprintf("[profile logs]\naws_access_key_id = %s\naws_secret_access_key = %s\ns3 =\n  endpoint_url = %s\n",
		os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_ENDPOINT_URL"))
	check(os.WriteFile(filepath.Join(home, "config"), []byte(profile), 0o600))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(home, "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(home, "none"))
	stat := func(location string) error {
		reconnect(t)
		_, err := Stat(t.Context(), location)
		return err
	}
	wantError(t, stat("s3://absent/a.log"), "the bucket does not exist")
	if err := stat("s3://key:hush@bucket/a.log"); err == nil || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v", err)
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	wantError(t, stat(location), "access denied")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_PROFILE", "lgos")
	wantError(t, stat(location), `the AWS profile "lgos"`)
	t.Setenv("AWS_PROFILE", "logs")
	if got := awsProfile()["endpoint_url"]; got != os.Getenv("AWS_ENDPOINT_URL") {
		t.Errorf("the profile's endpoint is %q", got)
	}
	check(stat(location))
}

// throughProxy sends the test's S3 requests through a handler, which passes them on by next.
func throughProxy(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	next := httputil.NewSingleHostReverseProxy(must(url.Parse(os.Getenv("AWS_ENDPOINT_URL"))))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, next) }))
	t.Cleanup(proxy.Close)
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	reconnect(t)
}

func TestAnS3ServerThatOverwritesGetsNoCommit(t *testing.T) {
	location := remoteFolder(t, "LOGKILN_TEST_S3")
	throughProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPut {
			next.ServeHTTP(w, r)
		}
	})
	wantError(t, CreateNew(t.Context(), location, []byte("x")), "ignores If-None-Match")
}

func TestS3SurvivesLostAnswers(t *testing.T) {
	location := remoteFolder(t, "LOGKILN_TEST_S3")
	var puts atomic.Int32
	throughProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		isTarget := strings.HasSuffix(r.URL.Path, "/new")
		switch {
		case isTarget && r.Method == http.MethodPut && puts.Add(1) == 1:
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
		case isTarget && r.Method == http.MethodGet:
			whole := httptest.NewRecorder()
			next.ServeHTTP(whole, r)
			for name, values := range whole.Header() {
				w.Header()[name] = values
			}
			w.WriteHeader(whole.Code)
			_, _ = w.Write(whole.Body.Next(3))
		default:
			next.ServeHTTP(w, r)
		}
	})
	check(CreateNew(t.Context(), location, []byte("in four pieces")))
	wantContent(t, location, "in four pieces")
}

func TestAFileThatIsReplacedIsNeverReadAsAMixture(t *testing.T) {
	onEveryStore(t, func(t *testing.T, dir string) {
		put(t, dir, "old")
		file := must(Open(t.Context(), dir))
		defer file.Close()
		put(t, dir, "new")
		for range 2 {
			if got, err := io.ReadAll(file.ReadRange(0, -1)); err == nil && string(got) != "old" {
				t.Errorf("read %q", got)
			}
		}
	})
}

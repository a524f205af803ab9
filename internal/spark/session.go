package spark

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// stopGrace is how long Spark gets to cancel its jobs and leave the cluster.
const stopGrace = 15 * time.Second

// session is the user's own spark-sql, fed statements on its standard input. When logkiln is
// killed, that input ends, and so does the session.
type session struct {
	command *exec.Cmd
	stop    context.CancelFunc
	input   io.WriteCloser
	output  *bufio.Reader
	log     *driverLog
	dir     string
	// mark begins the lines that the session prints about itself, unlike any row.
	mark string
}

// startSession starts Spark and ships the files to its executors' working folder.
func startSession(ctx context.Context, options Options, dir string, settings, files []string) (*session, error) {
	program, arguments, err := findLauncher()
	if err != nil {
		return nil, err
	}
	if options.Master != "" {
		arguments = append(arguments, "--master", options.Master)
	}
	// No metastore is needed, and opening one takes longer than most jobs.
	defaults := []string{"spark.app.name=logkiln", "spark.sql.catalogImplementation=in-memory", "spark.ui.showConsoleProgress=true"}
	required := []string{
		"spark.sql.cli.print.header=false", "spark.sql.variable.substitute=false",
		// A line may have a megabyte, so that the usual 10,000 in a batch would not fit.
		"spark.sql.inMemoryColumnarStorage.batchSize=32", "spark.sql.inMemoryColumnarStorage.compressed=false",
	}
	if len(files) > 0 {
		uris := []string{options.setting("spark.files")}
		for _, file := range files {
			uris = append(uris, (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String())
		}
		arguments = append(arguments, "--files", strings.TrimPrefix(strings.Join(uris, ","), ","))
	}
	// Of two settings with one name, the last counts.
	for _, setting := range slices.Concat(defaults, required, settings, options.Conf) {
		arguments = append(arguments, "--conf", setting)
	}
	if strings.HasPrefix(filepath.Base(program), "spark-submit") {
		arguments = append(arguments, "spark-internal")
	}

	running, stop := context.WithCancel(ctx)
	s := &session{command: exec.CommandContext(running, program, arguments...), stop: stop, log: &driverLog{tell: options.tell}, dir: dir, mark: rand.Text()}
	s.command.Stderr, s.command.WaitDelay = s.log, stopGrace
	// Before Java 18 the driver would read statements in the locale's encoding.
	s.command.Env = append(os.Environ(), "SPARK_SUBMIT_OPTS="+os.Getenv("SPARK_SUBMIT_OPTS")+" -Dfile.encoding=UTF-8")
	tieToThisProcess(s.command)
	s.input, err = s.command.StdinPipe()
	output, outputErr := s.command.StdoutPipe()
	if err = cmp.Or(err, outputErr); err == nil {
		err = s.command.Start()
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("cannot start %s: %w", program, err)
	}
	s.output = bufio.NewReaderSize(output, 1<<20)
	if err := s.query(ctx, "", nil); err != nil {
		err = cmp.Or(ctx.Err(), err)
		s.close()
		return nil, err
	}
	return s, nil
}

func findLauncher() (program string, arguments []string, err error) {
	var folder string
	if home := os.Getenv("SPARK_HOME"); home != "" {
		folder = filepath.Join(home, "bin")
	}
	for _, folder := range []string{folder, ""} {
		if program, err = exec.LookPath(filepath.Join(folder, "spark-sql")); err == nil {
			return program, nil, nil
		}
		// Some distributions leave out the script, which does only this.
		if program, err = exec.LookPath(filepath.Join(folder, "spark-submit")); err == nil {
			return program, []string{"--class", "org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver"}, nil
		}
	}
	return "", nil, errors.New("cannot find spark-sql or spark-submit; set SPARK_HOME, or put Spark's bin folder on PATH")
}

// query runs statements, each ended by a semicolon, until one fails. It calls each with every
// line that they print, which is valid during the call.
func (s *session) query(ctx context.Context, statements string, each func(line []byte) error) error {
	// A file keeps the statements from the prompt's line editor, and stops at the first failure.
	script := filepath.Join(s.dir, "query.sql")
	if err := os.WriteFile(script, fmt.Appendf(nil, "%s\nVALUES ('%s done');\n", statements, s.mark), 0o600); err != nil {
		return err
	}
	// A driver that has died is noticed below, where its output ends.
	_, _ = fmt.Fprintf(s.input, "source %s;\nVALUES ('%s' || ' end');\n", script, s.mark)
	succeeded := false
	for {
		line, err := s.output.ReadBytes('\n')
		if err != nil {
			s.close()
			return s.log.failure()
		}
		switch line = bytes.TrimRight(line, "\r\n"); {
		case bytes.HasSuffix(line, []byte(s.mark+" done")):
			succeeded = true
		case bytes.HasSuffix(line, []byte(s.mark+" end")) && succeeded:
			s.log.forget()
			return nil
		case bytes.HasSuffix(line, []byte(s.mark+" end")):
			// The log is complete only once the driver has gone.
			s.close()
			return s.log.failure()
		case each != nil && !succeeded:
			if err := cmp.Or(ctx.Err(), each(line)); err != nil {
				return err
			}
		}
	}
}

// close cancels what is running, and waits for the driver to go.
func (s *session) close() {
	if s.stop(); s.command.ProcessState == nil {
		_ = s.input.Close()
		go func() { _, _ = io.Copy(io.Discard, s.output) }()
		_ = s.command.Wait()
	}
}

func (s *session) progress() float64 { return s.log.share() }

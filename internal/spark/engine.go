package spark

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// The names of shipped files in an executor's working folder.
const (
	workerFile = "logkiln-worker"
	planFile   = "logkiln-plan"
)

const otherBinary = "name a static Linux build for their processor with --worker-binary (CGO_ENABLED=0 GOOS=linux go build ./cmd/logkiln)"

// engine runs workers and keeps the lines that they print. Tests have one without Spark.
type engine interface {
	// run gives each task's number to a worker. If there are reducers, the workers' lines are
	// shuffled by route to a second round of workers. It returns the manifests.
	run(ctx context.Context, tasks, reducers int, each func(line) error) error
	// fetch returns the lines at a range of positions, in any order.
	fetch(ctx context.Context, first, last int64, each func(line) error) error
	// progress is the share of the tasks that are done, for any goroutine.
	progress() float64
	close()
}

// launcher starts an engine whose workers find the files of dir in their working folder.
type launcher func(ctx context.Context, options Options, dir string) (engine, error)

func launchSpark(ctx context.Context, options Options, dir string) (engine, error) {
	binary, err := options.workerBinary()
	if err != nil {
		return nil, err
	}
	if err := copyFile(binary, filepath.Join(dir, workerFile)); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		files = append(files, filepath.Join(dir, entry.Name()))
	}
	return startSession(ctx, options, dir, nil, files)
}

func (o Options) workerBinary() (path string, err error) {
	if path = o.WorkerBinary; path == "" {
		if path, err = os.Executable(); err != nil {
			return "", err
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the binary for the executors: %w", err)
	}
	defer file.Close()
	if _, err := elf.NewFile(file); err != nil && !strings.HasPrefix(o.Master, "local") {
		return "", fmt.Errorf("%s is not a Linux program, so executors cannot run it; %s", path, otherBinary)
	}
	return path, nil
}

// copyFile copies, since Spark would ship a link under its target's name.
func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// transform states the row format twice, since the default depends on Hive support.
func transform(columns, role, from string) string {
	const tabs = `ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'`
	return fmt.Sprintf("SELECT TRANSFORM(%s) %s USING './%s worker %s' AS (route INT, place BIGINT, data STRING) %[2]s FROM %[5]s", columns, tabs, workerFile, role, from)
}

// keep names a query's rows, which stay on the executors' disks, so that the driver can take
// them a few at a time.
func keep(query string) string {
	return "CACHE LAZY TABLE logkiln_kept OPTIONS ('storageLevel' 'DISK_ONLY') AS " + query + ";\n"
}

func (s *session) run(ctx context.Context, tasks, reducers int, each func(line) error) error {
	query := transform("id", roleMap, fmt.Sprintf("range(0, %d, 1, %[1]d)", tasks))
	if reducers > 0 {
		query = transform("route, place, data", roleReduce, fmt.Sprintf("(SELECT /*+ REPARTITION(%d, route) */ * FROM (%s))", reducers, query))
	}
	return s.lines(ctx, keep(query), manifestLine, manifestLine, each)
}

func (s *session) fetch(ctx context.Context, first, last int64, each func(line) error) error {
	return s.lines(ctx, "", first, last, each)
}

func (s *session) lines(ctx context.Context, before string, first, last int64, each func(line) error) error {
	return s.query(ctx, fmt.Sprintf("%sSELECT * FROM logkiln_kept WHERE place BETWEEN %dL AND %dL;", before, first, last), func(text []byte) error {
		// The driver also prints prompts, and its log where a site has sent that there.
		if l, ok := parseLine(text); ok {
			return each(l)
		}
		return nil
	})
}

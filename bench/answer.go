package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"
)

// outputKind says how the engines write a query (%s) to {out}, and how DuckDB reads any contender's rows back.
type outputKind struct {
	write query
	read  string
}

// The engines may write rows in any order, which is faster than keeping the input's, as logkiln does.
var outputKinds = map[string]outputKind{
	".tsv": {query{
		`COPY (%s) TO '{out}' (DELIMITER '\t', NULL '\N', QUOTE '', ESCAPE '')`,
		`(%s).sink_csv('{out}', separator='\t', null_value=r'\N', quote_style='never', maintain_order=False)`,
		`INSERT INTO FUNCTION file('{out}', TSVRawWithNames) %s`,
	}, `read_csv('{out}', header=true, delim='\t', quote='', escape='', nullstr='\N')`},
	".csv": {query{
		`COPY (%s) TO '{out}'`,
		`(%s).sink_csv('{out}', maintain_order=False)`,
		`INSERT INTO FUNCTION file('{out}', CSVWithNames) %s`,
	}, `read_csv('{out}', header=true, delim=',', quote='"')`},
	".csv.gz": {query{
		`COPY (%s) TO '{out}' (COMPRESSION gzip)`,
		`(%s).sink_csv('{out}', compression='gzip', maintain_order=False)`,
		`INSERT INTO FUNCTION file('{out}', CSVWithNames) %s`,
	}, `read_csv('{out}', header=true, delim=',', quote='"')`},
	".csv.zst": {query{
		`COPY (%s) TO '{out}' (COMPRESSION zstd)`,
		`(%s).sink_csv('{out}', compression='zstd', maintain_order=False)`,
		`INSERT INTO FUNCTION file('{out}', CSVWithNames) %s`,
	}, `read_csv('{out}', header=true, delim=',', quote='"')`},
	".jsonl": {query{
		`COPY (%s) TO '{out}' (FORMAT json)`,
		`(%s).sink_ndjson('{out}', maintain_order=False)`,
		`INSERT INTO FUNCTION file('{out}', JSONEachRow) %s`,
	}, `(SELECT * REPLACE (replace(time[:19], 'T', ' ') AS time) FROM read_ndjson('{out}', timestampformat='none'))`},
	".parquet": {query{
		`COPY (%s) TO '{out}' (COMPRESSION zstd)`,
		`(%s).sink_parquet('{out}', maintain_order=False)`,
		`INSERT INTO FUNCTION file('{out}', Parquet) %s`,
	}, `read_parquet('{out}')`},
	".table": {query{duckDB: `COPY (%s) TO '{out}' (FORMAT parquet, COMPRESSION zstd, PARTITION_BY date)`},
		`(SELECT ip, time, day, traffic, type, id, country, province, city, date FROM read_parquet('{out}/date=*/*.parquet'))`},
}

// answer sums up what the contender last wrote.
func (t *trial) answer(c contender) (string, error) {
	if c.answer != nil {
		return c.answer(t)
	}
	return t.digest(outputKinds[t.job.output].read)
}

// digest gives the number of rows that DuckDB reads from {out} by this expression, and a hash of their values in any order.
// It is remembered by the content of {out}, since reading a large answer takes longer than writing it.
func (t *trial) digest(rows string) (string, error) {
	content := xxh3.New()
	_, _ = content.WriteString(rows) // a hash never fails
	if _, err := readAll(content, t.out); err != nil {
		return "", err
	}
	remembered := filepath.Join(t.data, "answers", fmt.Sprintf("%016x", content.Sum64()))
	err := create(remembered, func(path string) error {
		command, err := t.peerCommand(duckDB)
		if err != nil {
			return err
		}
		// Values are cast inside a list, since a plain cast would reach the reader and keep "T" or ".120" in a time.
		return t.do(append(command, "", fmt.Sprintf(
			`COPY (SELECT count(*) || ' rows, hash ' || coalesce(sum(hash(*COLUMNS(*))), 0) FROM (SELECT [COLUMNS(*)]::VARCHAR FROM %s)) TO '%s' (FORMAT csv, HEADER false, QUOTE '')`,
			t.expand(rows), path))...)
	})
	if err != nil {
		return "", err
	}
	digest, err := os.ReadFile(remembered)
	return strings.TrimSpace(string(digest)), err
}

// readAll copies a file, or every file under a folder, to out.
func readAll(out io.Writer, root string) (size int64, err error) {
	err = eachFile(root, func(path string, _ fs.FileInfo) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		n, err := io.Copy(out, file)
		size += n
		return err
	})
	return size, err
}

func eachFile(root string, visit func(path string, info fs.FileInfo) error) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		return visit(path, info)
	})
}

package source

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
)

func write(t *testing.T, content string) *File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := Expand(t.Context(), []string{path}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return files[0]
}

// drain returns the chunks' text, with "<long>" for each line past the limit.
func drain(chunks *Chunker) (string, error) {
	defer chunks.Close()
	var all strings.Builder
	for {
		chunk, err := chunks.Next(nil)
		switch {
		case errors.Is(err, io.EOF):
			return all.String(), nil
		case err != nil:
			return "", err
		case chunk.TooLong:
			all.WriteString("<long>\n")
		default:
			all.Write(chunk.Text)
		}
	}
}

func readSplits(t *testing.T, file *File, splitBytes int64, chunkBytes int) string {
	t.Helper()
	var all strings.Builder
	for start := int64(0); start < file.Size; start += splitBytes {
		chunks, err := file.OpenSplit(t.Context(), start, start+splitBytes, ToEnd, chunkBytes)
		if err != nil {
			t.Fatal(err)
		}
		text, err := drain(chunks)
		if err != nil {
			t.Fatal(err)
		}
		all.WriteString(text)
	}
	return all.String()
}

func readWhole(t *testing.T, file *File) (string, error) {
	content, err := file.Open(t.Context())
	if err != nil {
		return "", err
	}
	return drain(NewChunker(content, 0, 1000, nil))
}

func TestSplitsHoldEachLineOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var lines strings.Builder
		for range random.IntN(30) {
			lines.WriteString(strings.Repeat("x", random.IntN(40)) + "\n")
		}
		want := lines.String() + "last\n"
		stored := strings.Repeat("\x00", random.IntN(2)*random.IntN(90)) + want[:len(want)-random.IntN(2)]
		splitBytes, chunkBytes := 1+random.Int64N(100), 1+random.IntN(100)
		if got := readSplits(t, write(t, stored), splitBytes, chunkBytes); got != want {
			t.Fatalf("splits of %d, chunks of %d: got %q from %q", splitBytes, chunkBytes, got, stored)
		}
	}
}

func TestLineLimit(t *testing.T) {
	longest := strings.Repeat("x", MaxLineBytes) + "\n"
	file := write(t, "a\n"+longest+"y"+longest+"b\n"+"z"+longest[:MaxLineBytes])
	if got := readSplits(t, file, 4<<20, ChunkBytes); got != "a\n"+longest+"<long>\nb\n<long>\n" {
		t.Errorf("got %d bytes that end in %q", len(got), got[max(len(got)-30, 0):])
	}
}

func compressed(t *testing.T, text string, open func(io.Writer) (io.WriteCloser, error)) string {
	var out bytes.Buffer
	w, err := open(&out)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPackedContent(t *testing.T) {
	const text = "一\nb\n"
	gzipped := func(text string) string {
		return compressed(t, text, func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })
	}
	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, stored := range map[string]string{
		"gzip":           gzipped(text),
		"joined gzip":    gzipped("一\n") + gzipped("b\n"),
		"zstd":           compressed(t, text, func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) }),
		"xz":             compressed(t, text, func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) }),
		"UTF-16":         utf16,
		"gzipped UTF-16": gzipped(utf16),
		"CR":             "一\rb\r",
	} {
		file := write(t, stored)
		sample, err := file.Sample(t.Context(), SampleBytes)
		if err != nil || string(sample) != text || !file.Packed {
			t.Errorf("%s: sample %q, packed %v, %v", name, sample, file.Packed, err)
		}
		if got, err := readWhole(t, file); got != text {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	whole := gzipped(text)
	file := write(t, whole[:len(whole)-3])
	if _, err := readWhole(t, file); err == nil || err.Error() != file.Location+": the gzip data is cut off before its end" {
		t.Errorf("cut-off gzip: %v", err)
	}
}

func TestXZCutAnywhere(t *testing.T) {
	text := strings.Repeat("a line\n", 30)
	whole := compressed(t, text, func(w io.Writer) (io.WriteCloser, error) { return xz.WriterConfig{BlockSize: 70}.NewWriter(w) })
	if got, err := readWhole(t, write(t, whole+"\x00\x00\x00\x00")); got != text {
		t.Errorf("padded: got %q, %v", got, err)
	}
	for length := len("\xfd7zXZ\x00"); length < len(whole); length++ {
		content, _, err := unpack(strings.NewReader(whole[:length]), "")
		if err == nil {
			_, err = io.ReadAll(content)
		}
		if err == nil {
			t.Errorf("the first %d of %d bytes pass for a whole file", length, len(whole))
		}
	}
}

func TestFileCutShortWhileRead(t *testing.T) {
	file := write(t, "a\nb\nc\n")
	if err := os.Truncate(file.Location, 2); err != nil {
		t.Fatal(err)
	}
	if _, err := readWhole(t, file); !errors.Is(err, errCutShort) {
		t.Errorf("got %v", err)
	}
}

func TestPipeIsSampledAndThenReadWhole(t *testing.T) {
	text := strings.Repeat("a line\n", 3000)
	files, err := Expand(t.Context(), []string{Stdin}, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{GlanceBytes, 2 * GlanceBytes} {
		if sample, err := files[0].Sample(t.Context(), size); err != nil || len(sample) != size/7*7 {
			t.Fatalf("sample of %d bytes, %v", len(sample), err)
		}
	}
	if got, err := readWhole(t, files[0]); got != text {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

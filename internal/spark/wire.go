package spark

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"
)

// line is what workers print and Spark carries: three columns, separated by tabs. The data is
// in base64, since Spark alters other bytes.
type line struct {
	// route chooses the reducer.
	route int
	// position is one of the kinds below, or places a chunk among all those of the job.
	position int64
	data     []byte
}

const (
	// manifestLine is the last of a task, and the only proof that the task is complete.
	manifestLine = -1 - iota
	// blockLine holds partial groups, and endLine follows a task's last block on a route.
	blockLine
	endLine
)

const chunkBytes = 256 << 10

// A channel is one kind of a task's output that may be too large for its manifest.
const (
	resultChannel = iota
	rejectChannel
	channels
)

// firstPosition orders chunks by channel, task and place, so that consecutive ones can be fetched together.
func firstPosition(channel, task int) int64 { return int64(channel)<<60 | int64(task)<<32 }

func parseLine(text []byte) (l line, ok bool) {
	route, rest, _ := bytes.Cut(bytes.TrimRight(text, "\r\n"), []byte{'\t'})
	position, data, found := bytes.Cut(rest, []byte{'\t'})
	var errs [3]error
	l.route, errs[0] = strconv.Atoi(string(route))
	l.position, errs[1] = strconv.ParseInt(string(position), 10, 64)
	l.data, errs[2] = base64.StdEncoding.AppendDecode(nil, data)
	return l, found && errs == [3]error{}
}

// lineWriter may be used by several goroutines at once.
type lineWriter struct {
	mutex sync.Mutex
	out   *bufio.Writer
	text  []byte
}

func (w *lineWriter) write(l line) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.text = base64.StdEncoding.AppendEncode(fmt.Appendf(w.text[:0], "%d\t%d\t", l.route, l.position), l.data)
	_, err := w.out.Write(append(w.text, '\n'))
	return err
}

// parcel describes what a task wrote to a channel: a little within the manifest, or else chunks.
type parcel struct {
	Inline []byte `json:"inline,omitempty"`
	Chunks int64  `json:"chunks,omitempty"`
	Sum    uint64 `json:"sum,omitempty"`
}

// parcelWriter is the io.Writer behind a channel.
type parcelWriter struct {
	lines       *lineWriter
	route       int
	first       int64
	inlineBytes int

	parcel
	pending []byte
	sum     xxh3.Hasher
}

func (w *parcelWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := min(len(rest), chunkBytes-len(w.pending))
		if w.pending, rest = append(w.pending, rest[:n]...), rest[n:]; len(w.pending) == chunkBytes {
			if err := w.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

func (w *parcelWriter) flush() error {
	_, _ = w.sum.Write(w.pending) // a hash never fails
	err := w.lines.write(line{route: w.route, position: w.first + w.Chunks, data: w.pending})
	w.Chunks, w.pending = w.Chunks+1, w.pending[:0]
	return err
}

func (w *parcelWriter) finish() (parcel, error) {
	if w.Chunks == 0 && len(w.pending) <= w.inlineBytes {
		return parcel{Inline: w.pending}, nil
	}
	var err error
	if len(w.pending) > 0 {
		err = w.flush()
	}
	w.Sum = w.sum.Sum64()
	return w.parcel, err
}

func eachLine(in io.Reader, visit func(text []byte) error) error {
	// One group's key may be as long as a log's line, and a manifest may list many files.
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		if err := visit(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}

package resume

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"logkiln/internal/source"
)

// These numbers are part of every stored ledger, and must never change.
const (
	// exactBytes of a log are hashed in full. After them only the windowBytes before each
	// offset of interest count, so that a huge log costs no more to recognise than this.
	exactBytes  = 16 << 20
	windowBytes = 64 << 10

	// Marks fall on line ends a sixteenth apart. Within fineBytes, where logs share their headers,
	// they are also at most fineStep apart. From denseBytes on their offsets double.
	fineBytes, fineStep = 1 << 10, 16
	denseBytes          = 1 << 20
	markBytes           = 4

	// A sketch is the sketchLines smallest hashes of the lines in the first sketchBytes.
	sketchBytes = 64 << 10
	sketchLines = 16
)

const readBytes = 256 << 10

// Fingerprint recognises a content, its prefixes and what it grows into.
type Fingerprint struct {
	Length int64  `json:"length"`
	Hash   string `json:"hash"`
	// Marks are short hashes of prefixes, at offsets that depend only on the bytes before them.
	Marks []byte `json:"marks"`
	// Sketch recognises the content after an edit.
	Sketch []byte `json:"sketch"`
}

// survey is what one pass over a file finds.
type survey struct {
	Fingerprint
	nuls     int64 // before the content
	hasLine  bool
	lastMark int64
	// hashAt has the file's hash at the length of each log that it may continue.
	hashAt map[int64]string
}

// surveyor hashes content as it goes by.
type surveyor struct {
	survey
	exact  *xxh3.Hasher
	recent []byte // at least the last windowBytes, once they matter
	head   []byte // twice sketchBytes, since an edit moves lines

	// The next mark is at the first line end from markFrom on, or at markBy if that is sooner.
	markFrom, markBy int64
	probes           []int64 // ascending lengths to hash at
	probesFor        func(marks []byte) []int64
}

// surveyFile reads a file that has been sampled. Logs of different seeds never match.
// After each mark, probesFor says at which lengths the hash is wanted.
func surveyFile(ctx context.Context, file *source.File, seed string, probesFor func([]byte) []int64) (*surveyor, error) {
	s := &surveyor{exact: xxh3.NewSeed(xxh3.HashString(seed)), markFrom: 1, markBy: fineStep, probesFor: probesFor}
	s.hashAt = map[int64]string{}
	s.addProbes()
	buffer := make([]byte, readBytes)
	if !file.Packed {
		buffer = buffer[:min(readBytes, file.Size+1)]
	}
	for atEnd := false; !atEnd; {
		end := int64(source.ToEnd)
		if !file.Packed {
			end = s.skipAhead(file.Size)
			atEnd = end >= file.Size
		}
		if err := s.read(ctx, file, end, buffer); err != nil {
			return nil, err
		}
		atEnd = atEnd || file.Packed
	}
	s.Hash, s.Sketch = s.hash(), sketch(s.head[:min(len(s.head), sketchBytes)])
	return s, nil
}

// skipAhead passes over bytes that no hash covers, and returns the file offset to read up to.
func (s *surveyor) skipAhead(size int64) int64 {
	if s.Length < exactBytes {
		return s.nuls + exactBytes
	}
	stop := min(s.nextStop(), size-s.nuls)
	s.Length = max(s.Length, stop-windowBytes)
	return s.nuls + stop
}

func (s *surveyor) read(ctx context.Context, file *source.File, end int64, buffer []byte) error {
	content, err := file.OpenRange(ctx, s.nuls+s.Length, end, nil)
	if err != nil {
		return err
	}
	defer content.Close()
	for {
		n, err := content.Read(buffer)
		s.write(buffer[:n])
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

func (s *surveyor) nextStop() int64 {
	if len(s.probes) > 0 {
		return min(s.markBy, s.probes[0])
	}
	return s.markBy
}

func (s *surveyor) write(data []byte) {
	if s.Length == 0 {
		rest := bytes.TrimLeft(data, "\x00")
		s.nuls, data = s.nuls+int64(len(data)-len(rest)), rest
	}
	s.head = append(s.head, data[:min(len(data), 2*sketchBytes-len(s.head))]...)
	s.hasLine = s.hasLine || bytes.IndexByte(data, '\n') >= 0
	for len(data) > 0 {
		n := min(int64(len(data)), s.nextStop()-s.Length)
		if from := max(0, s.markFrom-1-s.Length); from < n {
			if i := bytes.IndexByte(data[from:n], '\n'); i >= 0 {
				n = from + int64(i) + 1
				s.markBy = s.Length + n
			}
		}
		s.take(data[:n])
		data = data[n:]
		if s.Length == s.markBy {
			s.mark()
		}
		for ; len(s.probes) > 0 && s.probes[0] <= s.Length; s.probes = s.probes[1:] {
			s.hashAt[s.Length] = s.hash()
		}
	}
}

func (s *surveyor) take(data []byte) {
	exact := data[:max(0, min(int64(len(data)), exactBytes-s.Length))]
	_, _ = s.exact.Write(exact)
	if rest := data[len(exact):]; len(rest) >= windowBytes {
		s.recent = append(s.recent[:0], rest[len(rest)-windowBytes:]...)
	} else if s.recent = append(s.recent, rest...); len(s.recent) > 2*windowBytes {
		s.recent = append(s.recent[:0], s.recent[len(s.recent)-windowBytes:]...)
	}
	s.Length += int64(len(data))
}

func (s *surveyor) sum() uint64 {
	return xxh3.HashSeed(s.recent[max(0, len(s.recent)-windowBytes):], s.exact.Sum64())
}

func (s *surveyor) hash() string { return fmt.Sprintf("%016x", s.sum()) }

func (s *surveyor) mark() {
	s.Marks, s.lastMark = binary.BigEndian.AppendUint32(s.Marks, uint32(s.sum())), s.Length
	switch s.markFrom = s.Length + s.Length/16 + 1; {
	case s.Length < fineBytes:
		s.markFrom, s.markBy = s.Length+1, s.Length+fineStep
	case s.Length < denseBytes:
		s.markBy = 2 * s.Length
	default:
		s.markFrom, s.markBy = math.MaxInt64, 2*s.Length
	}
	s.addProbes()
}

func (s *surveyor) addProbes() {
	s.probes = append(s.probes, s.probesFor(s.Marks)...)
	slices.Sort(s.probes)
}

// lineHashes returns the hashes of the lines, sorted and each once.
func lineHashes(text []byte) (hashes []uint32) {
	for line := range bytes.Lines(text) {
		hashes = append(hashes, uint32(xxh3.Hash(bytes.TrimSpace(line))))
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

func sketch(text []byte) (packed []byte) {
	hashes := lineHashes(text)
	for _, hash := range hashes[:min(len(hashes), sketchLines)] {
		packed = binary.BigEndian.AppendUint32(packed, hash)
	}
	return packed
}

// sharedLines returns how many of a sketch's lines are among the hashes, and how many it has.
func sharedLines(packed []byte, hashes []uint32) (shared, of int) {
	for ; len(packed) >= 4; packed, of = packed[4:], of+1 {
		if _, found := slices.BinarySearch(hashes, binary.BigEndian.Uint32(packed)); found {
			shared++
		}
	}
	return shared, of
}

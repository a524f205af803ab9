package sink

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
)

// packedPartBytes keeps what is lost by compressing each part alone to about a hundredth.
const packedPartBytes = 1 << 20

// packing is a compression that lets workers compress their own parts.
type packing string

const (
	unpacked packing = ""
	// gzipped is one gzip member, since some readers stop after the first. Each part is a run of
	// deflate blocks that ends on a byte.
	gzipped packing = ".gz"
	// zstandard is a frame a part.
	zstandard packing = ".zst"
)

const (
	gzipHeader     = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	lastEmptyBlock = "\x03\x00"
)

var (
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.DefaultCompression) // only a wrong level fails
		return w
	}}
	zstdEncoders = sync.Pool{New: func() any {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(packedPartBytes), zstd.WithZeroFrames(true))
		return w
	}}
)

// part is some text and, once packed, its compressed form.
type part struct {
	text, packed []byte
}

var parts = sync.Pool{New: func() any { return new(part) }}

func newPart() *part {
	p := parts.Get().(*part)
	p.text = p.text[:0]
	return p
}

// pack may be called from several goroutines at once.
func (how packing) pack(p *part) {
	switch how {
	case gzipped:
		w, packed := deflaters.Get().(*flate.Writer), bytes.NewBuffer(p.packed[:0])
		w.Reset(packed)
		_, _ = w.Write(p.text) // writes to memory cannot fail
		_ = w.Flush()
		deflaters.Put(w)
		p.packed = packed.Bytes()
	case zstandard:
		w := zstdEncoders.Get().(*zstd.Encoder)
		p.packed = w.EncodeAll(p.text, p.packed[:0])
		zstdEncoders.Put(w)
	}
}

// textFile writes packed parts as one file.
type textFile struct {
	out     io.Writer
	packing packing
	begun   bool
	// sum and size are for gzip's trailer.
	sum, size uint32
}

// writePart writes a packed part and gives up its memory.
func (f *textFile) writePart(p *part) error {
	defer parts.Put(p)
	data := p.packed
	switch f.packing {
	case unpacked:
		data = p.text
	case gzipped:
		f.sum, f.size = crc32.Update(f.sum, crc32.IEEETable, p.text), f.size+uint32(len(p.text))
		if !f.begun {
			data = append([]byte(gzipHeader), data...)
		}
	}
	f.begun = true
	_, err := f.out.Write(data)
	return err
}

// Write packs and writes text on the caller's goroutine.
func (f *textFile) Write(text []byte) (int, error) {
	if len(text) == 0 {
		return 0, nil
	}
	p := newPart()
	p.text = append(p.text, text...)
	f.packing.pack(p)
	return len(text), f.writePart(p)
}

// finish ends the compressed stream, which is valid even if it holds no text.
func (f *textFile) finish() error {
	if f.packing == unpacked {
		return nil
	}
	if !f.begun {
		p := newPart()
		f.packing.pack(p)
		if err := f.writePart(p); err != nil {
			return err
		}
	}
	if f.packing != gzipped {
		return nil
	}
	_, err := f.out.Write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32([]byte(lastEmptyBlock), f.sum), f.size))
	return err
}

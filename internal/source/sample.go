package source

import (
	"context"
	"errors"
	"io"
)

// Sizes of samples.
const (
	// GlanceBytes is enough to see that a file is like others that were sampled in full.
	GlanceBytes = 4 << 10
	// SampleBytes is the head of a full sample.
	SampleBytes = 1 << 20

	laterPlaces     = 4
	laterPlaceBytes = 64 << 10
	// maxPipeSampleBytes bounds what is kept of a pipe that has no lines of a readable length.
	maxPipeSampleBytes = 4 * MaxLineBytes
)

// Sample returns the file's first lines, about headBytes of them, in UTF-8. A full sample of
// a plain file goes on with lines from fixed places up to its end. Sample sets Packed and Marked.
func (f *File) Sample(ctx context.Context, headBytes int) ([]byte, error) {
	var stored io.ReadCloser
	if f.stream != nil {
		stored = io.NopCloser(io.LimitReader(f.stream.peek(ctx), maxPipeSampleBytes))
	} else {
		var err error
		if stored, err = f.openStored(ctx, int64(headBytes)+overrunBytes, nil); err != nil {
			return nil, err
		}
	}
	defer stored.Close()
	content, was, err := unpack(stored, f.Encoding)
	if err != nil {
		return nil, f.named(err)
	}
	if f.Packed, f.Marked = was.packed || f.stream != nil, was.marked; !f.Packed {
		headBytes = int(min(int64(headBytes), f.Size+1))
	}
	head := NewChunker(io.NopCloser(content), 0, headBytes, nil)
	room := headBytes + spareBytes
	if headBytes >= SampleBytes {
		room += 2 * laterPlaces * laterPlaceBytes
	}
	sample, err := appendChunk(make([]byte, 0, room), head)
	if err != nil {
		return nil, f.named(err)
	}
	if rest := f.Size - head.Offset; !f.Packed && headBytes >= SampleBytes && rest > 0 {
		for place := range int64(laterPlaces) {
			stop := head.Offset + rest*(place+1)/laterPlaces
			start := max(stop-laterPlaceBytes, head.Offset+rest*place/laterPlaces)
			if sample, err = f.appendSplit(ctx, sample, start, stop); err != nil {
				return nil, err
			}
		}
	}
	decoder, err := NewDecoder(f.Encoding)
	if decoder != nil && !f.Marked {
		return decoder.Bytes(sample)
	}
	return sample, err
}

func (f *File) appendSplit(ctx context.Context, sample []byte, start, stop int64) ([]byte, error) {
	chunks, err := f.OpenSplit(ctx, start, stop, ToEnd, 2*laterPlaceBytes)
	if err != nil {
		return nil, err
	}
	defer chunks.Close()
	return appendChunk(sample, chunks)
}

// appendChunk appends the next chunk, after the beginnings of any lines that are too long, and
// the last line too if that is all there is left.
func appendChunk(sample []byte, chunks *Chunker) ([]byte, error) {
	for {
		chunk, err := chunks.Next(sample[len(sample):])
		switch {
		case errors.Is(err, io.EOF):
			return sample, nil
		case err != nil:
			return nil, err
		default:
			// This moves nothing if the chunk was read into the room after the sample.
			sample = append(sample, chunk.Text...)
		}
		if !chunk.TooLong && !chunks.atEnd {
			return sample, nil
		}
	}
}

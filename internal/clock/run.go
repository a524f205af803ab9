package clock

import (
	"encoding/binary"

	"logkiln/internal/batch"
)

const (
	wordBytes      = 8
	clockFaceBytes = len("15:04:05")
)

// frame is the text around a time of day as words, so that comparing it takes no call.
type frame struct {
	// The words are the text's first, the one before its time of day, and its last.
	words               [3]uint64
	beforeMask, endMask uint64
	// length is that of the whole text, or -1 where words cannot hold the frame.
	length, timeAt, fractionBytes int
}

func wordAt(text string, at int) uint64 {
	return binary.LittleEndian.Uint64(batch.Bytes(text[at : at+wordBytes]))
}

func newFrame(text string, timeAt, afterBytes int) frame {
	if timeAt > 2*wordBytes || afterBytes > wordBytes {
		return frame{length: -1}
	}
	return frame{
		words:      [3]uint64{wordAt(text, 0), wordAt(text, max(timeAt-wordBytes, 0)), wordAt(text, len(text)-wordBytes)},
		beforeMask: 1<<(8*timeAt) - 1, endMask: ^(^uint64(0) >> (8 * afterBytes)),
		length: len(text), timeAt: timeAt, fractionBytes: len(text) - timeAt - clockFaceBytes - afterBytes,
	}
}

// ReadRun is Read for as many texts as have the day and the width of the last one. It returns how
// many those are.
func (r *Reader) ReadRun(instants []int64, texts []string) int {
	f := &r.day.frame
	for i, text := range texts[:len(instants)] {
		if len(text) != f.length ||
			((wordAt(text, 0)^f.words[0])|(wordAt(text, max(f.timeAt-wordBytes, 0))^f.words[1]))&f.beforeMask|
				(wordAt(text, len(text)-wordBytes)^f.words[2])&f.endMask != 0 {
			return i
		}
		sinceMidnight, ok := readClockFace(wordAt(text, f.timeAt))
		if f.fractionBytes > 0 {
			fraction, length := readFraction(text[f.timeAt+clockFaceBytes:])
			sinceMidnight, ok = sinceMidnight+fraction, ok && length == f.fractionBytes
		}
		if !ok {
			return i
		}
		if instants[i] = r.day.midnight.Wall + sinceMidnight - r.day.midnight.Offset; !r.day.midnight.HasOffset {
			instants[i] = r.clock.Instant(r.day.midnight.Wall + sinceMidnight)
		}
	}
	return len(instants)
}

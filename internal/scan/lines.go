package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"logkiln/internal/account"
	"logkiln/internal/batch"
	"logkiln/internal/derive"
	"logkiln/internal/parse"
	"logkiln/internal/source"
)

// maxParsers bounds what a goroutine keeps for files that each have a layout of their own.
const maxParsers = 8

// logReader is what a worker keeps to turn chunks into rows.
type logReader struct {
	*worker
	buffers [][]byte
	decoder *encoding.Decoder
	parsers []*fileParser
}

type fileParser struct {
	*parse.Parser
	file *File // the last that it served
	// listed is how many of its undeclared keys have gone into a tally.
	listed int
}

// readChunk is a chunk and where it is from.
type readChunk struct {
	source.Chunk
	file       *File
	rangeIndex int
	end        int64
}

func (w *worker) logReader() *logReader {
	if w.reader == nil {
		// The name was checked when the input was opened.
		decoder, _ := source.NewDecoder(w.scan.input.plan.Options.Encoding)
		w.reader = &logReader{worker: w, decoder: decoder}
	}
	return w.reader
}

// nextChunk reads a chunk into the worker's nth buffer.
func (r *logReader) nextChunk(chunks *source.Chunker, n int) (source.Chunk, error) {
	if n == len(r.buffers) {
		r.buffers = append(r.buffers, nil)
	}
	chunk, err := chunks.Next(r.buffers[n])
	// A buffer that grew for a long line is not kept.
	if err == nil && cap(chunk.Text) <= 4*source.ChunkBytes && !chunk.TooLong {
		r.buffers[n] = chunk.Text
	}
	return chunk, err
}

func (r *logReader) parserOf(file *File) (*fileParser, error) {
	for _, p := range r.parsers {
		if p.file == file || p.file.Format == file.Format && p.file.Layout.Equal(&file.Layout) {
			p.file = file
			return p, nil
		}
	}
	f := r.scan.input.plan.Formats[file.Format]
	parser, err := parse.New(&f.Parse, file.Layout, parse.Options{Wanted: r.scan.plans[file.Format].InputNames(), Declared: f.Keys(), Decoder: r.decoder})
	r.parsers = slices.Insert(r.parsers[:min(len(r.parsers), maxParsers-1)], 0, &fileParser{Parser: parser, file: file})
	return r.parsers[0], err
}

func (r *logReader) parse(chunk readChunk) error {
	origin := batch.Origin{Range: chunk.rangeIndex, Unfinished: chunk.Unfinished}
	piece := r.pieceOf(origin)
	if piece.Bytes += int64(len(chunk.Text)); chunk.GotNewline {
		piece.Bytes--
	}
	piece.End, piece.State.Header = chunk.end, chunk.Header
	if chunk.TooLong {
		piece.Counts.Rejected++
		reason := fmt.Sprintf("the line is longer than the limit of %d MiB", source.MaxLineBytes>>20)
		r.list(piece, &piece.FirstReject, 0, "", reason, strings.TrimSuffix(string(chunk.Text), "\n"))
		piece.Counts.Read++
		return nil
	}
	parser, err := r.parserOf(chunk.file)
	if err != nil {
		return err
	}
	evaluator, err := r.evaluator(chunk.file.Format)
	if err != nil {
		return err
	}
	if r.decoder != nil && !chunk.file.Marked {
		if chunk.Text, err = r.decoder.Bytes(chunk.Text); err != nil {
			return fmt.Errorf("%s: %w", chunk.file.Name(), err)
		}
	}
	evaluator.File = derive.File{Name: chunk.file.Location, YearsEnd: chunk.file.YearsEnd}
	for parser.Reset(chunk.Text, chunk.Header); parser.Next(); {
		parser.Batch.Origin = origin
		if err := r.deliver(evaluator, &parser.Batch); err != nil {
			return err
		}
		piece.Counts.Rejected += int64(len(parser.Rejects))
		if len(parser.Rejects)+len(evaluator.BadValues) > 0 {
			r.listFaults(piece, parser.Parser, evaluator.BadValues)
		}
	}
	piece.Counts.Add(account.Counts{Read: int64(parser.Lines), Skipped: int64(parser.Skipped), NotUTF8: int64(parser.NotUTF8)})
	piece.Undeclared = append(piece.Undeclared, parser.Undeclared[parser.listed:]...)
	parser.listed = len(parser.Undeclared)
	return nil
}

// listFaults words a batch's rejects and bad values: all if they are asked for, else the first.
func (r *logReader) listFaults(piece *piece, parser *parse.Parser, bad []derive.BadValue) {
	all, listed := r.scan.request.OnReject != nil, len(piece.rejects)
	for _, reject := range parser.Rejects {
		if all || piece.FirstReject == nil {
			r.list(piece, &piece.FirstReject, reject.Line, "", reject.Reason(), reject.Text)
		}
	}
	slices.SortStableFunc(bad, func(a, b derive.BadValue) int { return cmp.Or(a.Row-b.Row, cmp.Compare(a.Field, b.Field)) })
	for _, value := range bad {
		if all || piece.FirstBadValue == nil || value.IsTime && piece.FirstBadTime == nil {
			line, text := parser.Line(value.Row)
			fault := r.list(piece, &piece.FirstBadValue, line, value.Field, value.Reason(), text)
			if value.IsTime && piece.FirstBadTime == nil {
				piece.FirstBadTime = fault
			}
		}
	}
	slices.SortStableFunc(piece.rejects[listed:], func(a, b account.Reject) int { return cmp.Compare(a.Line, b.Line) })
}

// list notes a fault in a line of the chunk, counted from 0, and keeps it as the first of its kind
// if there is none yet.
func (r *logReader) list(piece *piece, first **Fault, line int, field, reason, text string) *Fault {
	anonymize := r.scan.input.plan.Options.Anonymize
	if anonymize {
		reason = derive.Anonymize(reason)
	}
	fault := &Fault{Line: piece.Counts.Read + int64(line) + 1, Reason: reason}
	if *first == nil {
		*first = fault
	}
	if r.scan.request.OnReject != nil {
		if text = string(batch.AppendValid(nil, text)); anonymize {
			text = derive.Anonymize(text)
		}
		piece.rejects = append(piece.rejects, account.Reject{Line: fault.Line, Field: field, Reason: reason, Text: text, Origin: piece.Origin})
	}
	return fault
}

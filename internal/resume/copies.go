package resume

import (
	"context"
	"slices"

	"logkiln/internal/source"
	"logkiln/internal/storage"
)

// Copy is a file that is passed over because a log of another name holds all its content.
type Copy struct{ File, Of string }

// holder returns a log that has all of the file's content, or nil. An equal one comes first.
func (p *Plan[State]) holder(ctx context.Context, f *finding[State]) *Log[State] {
	if f.stamped != nil {
		return f.stamped
	}
	logs := p.index.beginningWith(f.Marks)
	for _, log := range logs {
		if len(log.Marks) > len(f.Marks) {
			break
		}
		if log.Length == f.Length && log.Hash == f.Hash {
			return log
		}
	}
	for _, log := range logs {
		// Less than a line is too little to go by.
		if log.Length > f.Length && f.hasLine && (f.lastMark == f.Length || !p.isShownToDiffer(ctx, f, log)) {
			return log
		}
	}
	return nil
}

// isShownToDiffer compares the rest of a file, after its last mark, with a longer log. The ledger
// cannot do that, so it takes a file that still holds the log.
func (p *Plan[State]) isShownToDiffer(ctx context.Context, f *finding[State], log *Log[State]) bool {
	for _, witness := range p.witnesses(ctx, f, log) {
		if _, err := witness.Sample(ctx, source.GlanceBytes); err != nil {
			continue
		}
		s, err := surveyFile(ctx, witness, p.options.Source, func(marks []byte) []int64 {
			if len(marks) > 0 {
				return nil
			}
			return []int64{f.Length, log.Length}
		})
		if err == nil && s.hashAt[log.Length] == log.Hash {
			return s.hashAt[f.Length] != f.Hash
		}
	}
	return false
}

// witnesses lists the files that may hold a log: this plan's, or else local ones where it was seen.
func (p *Plan[State]) witnesses(ctx context.Context, f *finding[State], log *Log[State]) (files []*source.File) {
	if file := p.seen[log]; file != nil {
		return []*source.File{file}
	}
	for _, name := range slices.Backward(log.Names) {
		if name == f.name || !storage.IsLocal(name) {
			continue
		}
		if info, err := storage.Stat(ctx, name); err == nil && !info.IsDir && !info.IsStream {
			files = append(files, &source.File{Location: name, Size: info.Size, Encoding: f.file.Encoding})
		}
	}
	return files
}

func (p *Plan[State]) countPassed(given, name string, log *Log[State]) {
	if slices.Contains(log.Names, name) && !p.isRead[log] {
		p.Unchanged++
	} else {
		p.Copies = append(p.Copies, Copy{File: given, Of: log.Names[0]})
	}
}

func (p *Plan[State]) passOver(f *finding[State], log *Log[State]) {
	p.countPassed(f.file.Location, f.name, log)
	// A stamp says that its file is the whole log, so a shorter copy gets none.
	if log.Length == f.Length {
		p.seen[log], log.Names, log.Stamps = f.file, remember(log.Names, f.name), remember(log.Stamps, f.stamp)
	}
}

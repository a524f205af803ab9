// Package resume says what is new in a set of logs, so that each line is read once across
// reruns, growth, renaming, compression and rotation.
//
// A log is known by its content. A file continues a log if all that was read of the log is a
// prefix of the file, and is a copy if it is a prefix of the log. Any other file is a log of its
// own, however many lines it shares with one. NULs at the start of a file do not count.
package resume

import (
	"bytes"
	"slices"
	"sort"
)

// remembered is how many names and stamps a log keeps: enough for a few copies that stay around.
const remembered = 4

// Ledger is what has been read. It can be stored as JSON. State is the reader's, at the end of
// a log's whole lines. The zero Ledger has read nothing.
type Ledger[State any] []Log[State]

// Log is the record of one log. Its offsets are from the first byte that is not NUL.
type Log[State any] struct {
	// ID counts from 1, in the order of the ledger.
	ID int64 `json:"id"`
	// Names are where it was seen, the latest last.
	Names  []string `json:"names"`
	Source string   `json:"source,omitempty"`
	// Key is set for a Sealed, which has only the Hash of a fingerprint.
	Key string `json:"key,omitempty"`
	Fingerprint
	// Whole is where its whole lines end. The rest, up to Length, is an unfinished line.
	Whole int64 `json:"whole"`
	State State `json:"state"`
	// Stamps stand for files that are known to hold nothing new, without being read through.
	Stamps []string `json:"stamps,omitempty"`
}

// remember returns a new list that ends in item, unless that is empty or there already.
func remember(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(slices.Clone(list[max(0, len(list)+1-remembered):]), item)
}

// index finds logs by content and by name.
type index[State any] struct {
	byMarks    []*Log[State] // sorted, so that logs that begin alike are neighbours
	byLastMark map[string][]*Log[State]
	byStamp    map[string]*Log[State]
	byName     map[string][]*Log[State]
}

func newIndex[State any](logs []*Log[State]) *index[State] {
	logs = slices.DeleteFunc(slices.Clone(logs), func(log *Log[State]) bool { return log.Key != "" })
	x := &index[State]{byMarks: slices.Clone(logs), byLastMark: map[string][]*Log[State]{}, byStamp: map[string]*Log[State]{}, byName: map[string][]*Log[State]{}}
	slices.SortStableFunc(x.byMarks, func(a, b *Log[State]) int { return bytes.Compare(a.Marks, b.Marks) })
	for _, log := range logs {
		last := string(log.Marks[max(0, len(log.Marks)-markBytes):])
		x.byLastMark[last] = append(x.byLastMark[last], log)
		for _, stamp := range log.Stamps {
			x.byStamp[stamp] = log
		}
		for _, name := range log.Names {
			x.byName[name] = append(x.byName[name], log)
		}
	}
	return x
}

func (x *index[State]) search(marks []byte) int {
	i, _ := slices.BinarySearchFunc(x.byMarks, marks, func(log *Log[State], marks []byte) int { return bytes.Compare(log.Marks, marks) })
	return i
}

// refile gives a log a new fingerprint, by which beginningWith finds it from now on.
func (x *index[State]) refile(log *Log[State], to Fingerprint) {
	if log.Length > 0 {
		i := x.search(log.Marks)
		i += slices.Index(x.byMarks[i:], log)
		x.byMarks = slices.Delete(x.byMarks, i, i+1)
	}
	log.Fingerprint = to
	x.byMarks = slices.Insert(x.byMarks, x.search(to.Marks), log)
}

// beginningWith returns the logs that have all these marks, first those that have no more.
func (x *index[State]) beginningWith(marks []byte) []*Log[State] {
	logs := x.byMarks[x.search(marks):]
	return logs[:sort.Search(len(logs), func(i int) bool { return !bytes.HasPrefix(logs[i].Marks, marks) })]
}

// lengthsEndingIn returns the lengths of the logs whose marks are exactly these.
func (x *index[State]) lengthsEndingIn(marks []byte) (lengths []int64) {
	for _, log := range x.byLastMark[string(marks[max(0, len(marks)-markBytes):])] {
		if bytes.Equal(log.Marks, marks) {
			lengths = append(lengths, log.Length)
		}
	}
	return lengths
}

// continued returns the longest log that the file begins with, or nil.
func (x *index[State]) continued(file *survey) (longest *Log[State]) {
	for end := 0; end <= len(file.Marks); end += markBytes {
		for _, log := range x.byLastMark[string(file.Marks[max(0, end-markBytes):end])] {
			if file.hashAt[log.Length] == log.Hash && bytes.HasPrefix(file.Marks, log.Marks) && (longest == nil || log.Length > longest.Length) {
				longest = log
			}
		}
	}
	return longest
}

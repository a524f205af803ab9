package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/ulikunitz/xz"
)

// xzFooterEnd ends every xz stream, before any NULs of padding.
const xzFooterEnd = "YZ"

// openXZ also requires the footer, since the library takes a cut between two blocks for the end.
func openXZ(stored io.Reader) (io.Reader, error) {
	return xz.NewReader(bufio.NewReaderSize(&footed{from: stored}, 64<<10))
}

type footed struct {
	from io.Reader
	last [2]byte
}

func (f *footed) Read(into []byte) (int, error) {
	n, err := f.from.Read(into)
	unpadded := bytes.TrimRight(into[:n], "\x00")
	for _, c := range unpadded[max(len(unpadded)-len(f.last), 0):] {
		f.last = [2]byte{f.last[1], c}
	}
	if errors.Is(err, io.EOF) && string(f.last[:]) != xzFooterEnd {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

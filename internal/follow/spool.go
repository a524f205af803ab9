package follow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"logkiln/internal/source"
	"logkiln/internal/storage"
	"logkiln/internal/usage"
)

// headStart lets a short pipe end before the first reading, so that the first answer has all of it.
const headStart = time.Second

// spool copies pipes to files, which are then followed as any growing log is.
type spool struct {
	folder  string
	ended   chan struct{}
	failure atomic.Pointer[error]
}

// spoolPipes returns the inputs with each pipe replaced by its file.
func spoolPipes(ctx context.Context, inputs []string, stdin io.Reader) (s *spool, files []string, err error) {
	s, files = &spool{ended: make(chan struct{})}, slices.Clone(inputs)
	var copies sync.WaitGroup
	for i, input := range inputs {
		if input == source.Stdin && slices.Index(inputs, input) < i {
			return nil, nil, errors.Join(usage.Errorf("standard input can be read only once"), s.close())
		}
		if info, _ := storage.Stat(ctx, input); input != source.Stdin && !info.IsStream {
			continue
		}
		file, err := s.create(i)
		if err != nil {
			return nil, nil, errors.Join(err, s.close())
		}
		files[i] = file.Name()
		copies.Go(func() {
			if err := errors.Join(copyPipe(file, input, stdin), file.Close()); err != nil {
				s.failure.Store(&err)
			}
		})
	}
	go func() {
		copies.Wait()
		close(s.ended)
	}()
	select {
	case <-s.ended:
	case <-ctx.Done():
	case <-time.After(headStart):
	}
	return s, files, nil
}

func copyPipe(to io.Writer, input string, from io.Reader) error {
	if input != source.Stdin {
		pipe, err := os.Open(input)
		if err != nil {
			return err
		}
		defer pipe.Close()
		from = pipe
	}
	_, err := io.Copy(to, from)
	return err
}

func (s *spool) create(input int) (file *os.File, err error) {
	if s.folder == "" {
		if s.folder, err = os.MkdirTemp("", "logkiln-pipes-"); err != nil {
			return nil, err
		}
	}
	return os.Create(filepath.Join(s.folder, fmt.Sprint("pipe", input+1)))
}

func (s *spool) flowing() bool {
	select {
	case <-s.ended:
		return false
	default:
		return true
	}
}

func (s *spool) err() error {
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (s *spool) close() error { return os.RemoveAll(s.folder) }

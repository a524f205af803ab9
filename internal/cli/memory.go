package cli

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"logkiln/internal/usage"
)

// memoryFlag is --memory.
type memoryFlag struct{ text string }

func (f *memoryFlag) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.text, "memory", "", "the `size` past which groups spill to disk, such as 512MB (default: a quarter of what is available)")
}

func (f *memoryFlag) bytes() (int64, error) {
	if f.text == "" {
		return availableMemory() / 4, nil
	}
	size, err := humanize.ParseBytes(f.text)
	if err != nil || size == 0 || size > 1<<60 || strings.HasPrefix(f.text, "-") {
		return 0, usage.Errorf("--memory %q is not a size such as 512MB or 2GiB", f.text)
	}
	return int64(size), nil
}

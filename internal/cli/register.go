package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"logkiln/internal/hive"
	"logkiln/internal/warehouse"
)

// registerFlag is --register.
type registerFlag struct {
	url          string
	registration *hive.Registration
}

func (f *registerFlag) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.url, "register", "", "keep the table and its days registered in Hive, at this `URL`: hive2://host:10000/db.table")
}

// open checks the server before the table is changed.
func (f *registerFlag) open(ctx context.Context, dir string) (err error) {
	if f.url != "" {
		f.registration, err = hive.Open(ctx, f.url, dir)
	}
	return err
}

func (f *registerFlag) sync(ctx context.Context, table *warehouse.Table, stderr io.Writer) error {
	if f.registration == nil {
		return nil
	}
	if len(table.Fields) == 0 {
		fmt.Fprintln(stderr, "The table has no fields yet; the first load that has rows will register it.")
		return nil
	}
	if err := f.registration.Sync(ctx, table); err != nil {
		return fmt.Errorf("the table is up to date, but Hive is not, until the next run with --register: %w", err)
	}
	fmt.Fprintf(stderr, "Hive has it as %s.\n", f.registration.Name())
	return nil
}

package sink

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"logkiln/internal/account"
	"logkiln/internal/display"
	"logkiln/internal/storage"
	"logkiln/internal/usage"
)

const (
	// successFile says that a folder is complete. Like publishingFile, it lists logkiln's files.
	successFile = "_SUCCESS"
	// publishingFile stands in its place while files are replaced, so that after a kill the next
	// run still knows which are its own.
	publishingFile = "_PUBLISHING"
	listHeading    = "Written by logkiln, which replaces these files on its next run:\n"
)

// Folder is a folder of results: one that is new, empty, or holds only what logkiln published there.
type Folder struct {
	location string
	inputs   []string
}

// ClaimFolder refuses a folder that holds others' files, or one of the inputs. It passes over
// names that begin with a dot, as readers of the folder do; files may be staged under those.
func ClaimFolder(ctx context.Context, location string, inputs []string) (*Folder, error) {
	f := &Folder{location: location, inputs: inputs}
	_, err := f.ownFiles(ctx)
	return f, err
}

func (f *Folder) ownFiles(ctx context.Context) (names []string, err error) {
	entries, err := storage.List(ctx, f.location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, marker := range []string{successFile, publishingFile} {
		content, err := storage.ReadFile(ctx, storage.Join(f.location, marker))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if list, ours := strings.CutPrefix(string(content), listHeading); ours {
			for name := range strings.SplitSeq(list+marker, "\n") {
				listed[name] = true
			}
		}
	}
	for _, entry := range entries {
		name := storage.Base(entry.Location)
		if strings.HasPrefix(name, ".") {
			continue
		}
		if err := refuseInput(ctx, entry.Location, f.inputs); err != nil {
			return nil, err
		}
		if !listed[name] || entry.IsDir {
			return nil, usage.Errorf("%s holds %s, which logkiln did not write; give a new or empty folder", f.location, name)
		}
		if name != successFile && name != publishingFile {
			names = append(names, name)
		}
	}
	return names, nil
}

// Publish replaces the folder's files with the named ones, which are written already and which
// place puts there. Meanwhile the folder has no _SUCCESS.
func (f *Folder) Publish(ctx context.Context, names []string, place func(ctx context.Context) error) error {
	old, err := f.ownFiles(ctx)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	// Stopping between these steps would be worse than finishing.
	ctx = context.WithoutCancel(ctx)
	success, publishing := storage.Join(f.location, successFile), storage.Join(f.location, publishingFile)
	// Both lists are written before anything changes, in case the disk is full.
	newList, err := writeList(ctx, success, names)
	if err != nil {
		return err
	}
	defer newList.Abort()
	bothLists, err := writeList(ctx, publishing, slices.Concat(old, names))
	if err != nil {
		return err
	}
	if err := bothLists.Commit(); err != nil {
		return err
	}
	if err := storage.RemoveAll(ctx, success); err != nil {
		return err
	}
	if err := place(ctx); err != nil {
		return err
	}
	sorted := slices.Sorted(slices.Values(names))
	for _, name := range old {
		if _, stays := slices.BinarySearch(sorted, name); stays {
			continue
		}
		if err := storage.RemoveAll(ctx, storage.Join(f.location, name)); err != nil {
			return err
		}
	}
	if err := newList.Commit(); err != nil {
		return err
	}
	return storage.RemoveAll(ctx, publishing)
}

func writeList(ctx context.Context, location string, names []string) (storage.Pending, error) {
	file, err := storage.Create(ctx, location)
	if err != nil {
		return nil, err
	}
	if _, err := file.Write([]byte(listHeading + strings.Join(names, "\n") + "\n")); err != nil {
		file.Abort()
		return nil, err
	}
	return file, nil
}

// folderOutput writes a file a table.
type folderOutput struct {
	choice
	tables []Table
	folder *Folder
	names  []string
	files  []storage.Pending
}

func openFolder(ctx context.Context, options Options, tables []Table) (Output, error) {
	c, err := choose(options, "", "tsv")
	if err != nil {
		return nil, err
	}
	folder, err := ClaimFolder(ctx, options.Destination, options.Inputs)
	if err != nil {
		return nil, err
	}
	o := &folderOutput{choice: c, tables: tables, folder: folder}
	for _, table := range tables {
		name := "part-00000" + c.ending()
		if table.Name != "" {
			name = fileNameOf(table.Name) + c.ending()
		}
		file, err := storage.Create(ctx, storage.Join(options.Destination, name))
		if err != nil {
			return nil, errors.Join(err, o.Close())
		}
		o.names, o.files = append(o.names, name), append(o.files, file)
	}
	return o, nil
}

// fileNameOf escapes what would take a panel's file out of its folder, or out of the list of files.
func fileNameOf(panel string) string {
	if strings.ContainsAny(panel, "/\\\n") {
		return url.PathEscape(panel)
	}
	return panel
}

func (o *folderOutput) Write(ctx context.Context, results []Result, summary *account.Summary) error {
	for i, table := range fill(o.tables, results) {
		if o.as == "json" {
			table.Name = "" // the file's name says which panel it is
		}
		if err := o.write(ctx, o.files[i], display.Screen{}, []filledTable{table}, summary); err != nil {
			return err
		}
	}
	return o.folder.Publish(ctx, o.names, func(context.Context) error {
		for _, file := range o.files {
			if err := file.Commit(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (o *folderOutput) Close() error {
	for _, file := range o.files {
		file.Abort()
	}
	return nil
}

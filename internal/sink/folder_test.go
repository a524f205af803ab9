package sink

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestFolderReplacesOnlyItsOwnFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	mustWrite(t, Options{Destination: "out/"}, rowsOf("", "a:int", 1))
	same(t, namesIn(t, "out"), "_SUCCESS part-00000.tsv")
	same(t, readFile(t, "out/part-00000.tsv"), "a\n1\n")

	writeFile(t, "out/.DS_Store", "")
	mustWrite(t, Options{Destination: "out", As: "json"}, rowsOf("video", "a:int", 1), rowsOf("a/b", "b:int"))
	same(t, namesIn(t, "out"), ".DS_Store _SUCCESS a%2Fb.json video.json")
	same(t, readFile(t, "out/video.json"), "[\n  {\"a\":1}\n]\n")

	writeFile(t, "out/notes.txt", "mine")
	writeFile(t, "hadoop/_SUCCESS", "")
	writeFile(t, "hadoop/part-00000.tsv", "theirs")
	for _, dir := range []string{"out/", "hadoop/"} {
		if _, _, err := write(t.Context(), Options{Destination: dir}, rowsOf("", "a:int", 2)); !strings.Contains(fmt.Sprint(err), "which logkiln did not write") {
			t.Errorf("%s: got %v", dir, err)
		}
	}
	same(t, readFile(t, "hadoop/part-00000.tsv"), "theirs")
}

func TestFolderIsAllOrNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	mustWrite(t, Options{Destination: "old/"}, rowsOf("one", "a:int", 1), rowsOf("two", "a:int", 1))
	broken := errors.New("broken")
	for _, dir := range []string{"old/", "new/"} {
		if _, _, err := write(t.Context(), Options{Destination: dir}, rowsOf("one", "a:int", 2), failing(rowsOf("two", "a:int", 2), broken)); !errors.Is(err, broken) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
	same(t, namesIn(t, ".")+": "+namesIn(t, "old"), "old: _SUCCESS one.tsv two.tsv")
	same(t, readFile(t, "old/one.tsv"), "a\n1\n")
}

func TestFolderRecoversFromAStopWhilePublishing(t *testing.T) {
	t.Chdir(t.TempDir())
	mustWrite(t, Options{Destination: "out/"}, rowsOf("old", "a:int", 1))
	folder, err := ClaimFolder(t.Context(), "out", nil)
	if err != nil {
		t.Fatal(err)
	}
	stopped := errors.New("stopped")
	if err := folder.Publish(t.Context(), []string{"first.tsv", "second.tsv"}, func(context.Context) error {
		writeFile(t, "out/first.tsv", "")
		return stopped
	}); !errors.Is(err, stopped) {
		t.Fatal(err)
	}
	same(t, namesIn(t, "out"), "_PUBLISHING first.tsv old.tsv")
	mustWrite(t, Options{Destination: "out/"}, rowsOf("new", "a:int", 1))
	same(t, namesIn(t, "out"), "_SUCCESS new.tsv")
}

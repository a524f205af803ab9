package about

import (
	"os"
	"strings"
	"testing"
)

func TestVersionIsTheNewestInTheChangelog(t *testing.T) {
	changelog, err := os.ReadFile("../../CHANGELOG.md")
	if err != nil {
		t.Fatal(err)
	}
	_, newest, _ := strings.Cut(string(changelog), "\n## ")
	if got := strings.Fields(newest)[0]; got != Version {
		t.Errorf("the changelog begins with %s, and the version is %s", got, Version)
	}
}

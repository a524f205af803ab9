// Package about says which logkiln this is, and whose code and data it holds.
package about

import (
	"embed"
	"fmt"
	"io/fs"
	"runtime"
	"runtime/debug"
	"strings"

	"logkiln/internal/geo/builtin"
)

// Version is the newest release in CHANGELOG.md.
const Version = "0.1.0"

// Build returns the version with what a bug report needs: commit, toolchain, platform and kind.
func Build() string {
	settings := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			settings[setting.Key] = setting.Value
		}
	}
	commit, kind := "", "static, without sql"
	if revision := settings["vcs.revision"]; revision != "" {
		commit = fmt.Sprintf("commit %.10s, ", revision)
	}
	if settings["vcs.modified"] == "true" {
		commit = strings.Replace(commit, ",", " with changes,", 1)
	}
	if settings["CGO_ENABLED"] == "1" {
		kind = "with sql"
	}
	return fmt.Sprintf("%s (%s%s %s/%s, %s)", Version, commit, runtime.Version(), runtime.GOOS, runtime.GOARCH, kind)
}

//go:embed notices
var notices embed.FS

// Notices returns the credits and licences of all the data and code in the program.
func Notices() string {
	texts := []string{"logkiln is under the Apache License 2.0, which is among the texts below.\n", builtin.Notice}
	// Reading an embedded folder cannot fail.
	names, _ := fs.Glob(notices, "notices/*")
	for _, name := range names {
		text, _ := notices.ReadFile(name)
		texts = append(texts, string(text))
	}
	return strings.Join(texts, "\n"+strings.Repeat("=", 80)+"\n\n")
}

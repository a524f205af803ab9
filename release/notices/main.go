// Command notices prints the licences of the code that logkiln is built from: Go itself, every
// module that some build links, and the libraries in the page's bundle. Run it in the project's root.
package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	noticeName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents)([-_][\w.-]+)?(\.(md|txt))?$`)
	// bundledNotice is a comment that the bundler keeps.
	bundledNotice = regexp.MustCompile(`(?s)/\*!(.*?)\*/`)
)

// notices maps each text to those who come with it, so that it is printed once.
type notices map[string][]string

func main() {
	all := notices{}
	for _, step := range []func() error{all.addGo, all.addModules, all.addPage} {
		if err := step(); err != nil {
			log.Fatal(err)
		}
	}
	var sections []string
	for text, owners := range all {
		owners = slices.Compact(slices.Sorted(slices.Values(owners)))
		sections = append(sections, strings.Join(owners, "\n")+"\n\n"+text+"\n")
	}
	slices.Sort(sections)
	fmt.Print("Code in logkiln. The source of each Go module is at https://pkg.go.dev/ followed by its name.\n")
	for _, section := range sections {
		fmt.Print("\n", strings.Repeat("-", 80), "\n\n", section)
	}
}

func (n notices) add(owner, text string) {
	text = strings.Trim(strings.ReplaceAll(text, "\r", ""), "\n")
	n[text] = append(n[text], owner)
}

// addFolder adds the notices that lie in a folder, and says whether there were any.
func (n notices) addFolder(owner, folder string) (found bool, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() || !noticeName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return false, err
		}
		n.add(owner, string(text))
		found = true
	}
	return found, err
}

func goCommand(environment []string, args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Env, command.Stderr = append(os.Environ(), environment...), os.Stderr
	out, err := command.Output()
	return strings.TrimSpace(string(out)), err
}

func (n notices) addGo() error {
	root, err := goCommand(nil, "env", "GOROOT")
	if err == nil {
		_, err = n.addFolder("Go, its runtime and standard library", root)
	}
	return err
}

func (n notices) addModules() error {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}"
	packages := map[string]bool{}
	for _, target := range []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"} {
		system, arch, _ := strings.Cut(target, "/")
		list, err := goCommand([]string{"GOOS=" + system, "GOARCH=" + arch, "CGO_ENABLED=1"}, "list", "-deps", "-f", format, "./cmd/logkiln")
		if err != nil {
			return err
		}
		for line := range strings.SplitSeq(list, "\n") {
			packages[line] = true
		}
	}
	for line := range packages {
		cells := strings.Split(line, "\t")
		module, root := cells[0], cells[1]
		if found, err := n.addFolder(module, root); err != nil || !found {
			return fmt.Errorf("%s has no licence that can be read: %w", module, cmp.Or(err, os.ErrNotExist))
		}
		// A module may hold others' code, with its licence in a folder on the way to a package.
		for folder := cells[2]; folder != root; folder = filepath.Dir(folder) {
			if _, err := n.addFolder(module+filepath.ToSlash(strings.TrimPrefix(folder, root)), folder); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n notices) addPage() error {
	bundle, err := os.ReadFile("internal/web/dist/main.js")
	for _, comment := range bundledNotice.FindAllSubmatch(bundle, -1) {
		n.add("The HTML report and dashboard", strings.TrimSpace(string(comment[1])))
	}
	return err
}

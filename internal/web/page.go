// Package web is the page that shows results in a browser: saved as one file, or served live.
//
// The page's code is TypeScript in page/. `npm run build` bundles it into dist/, which is
// committed so that building logkiln needs no Node.
package web

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"strings"

	"logkiln/internal/format"
	"logkiln/internal/geo/place"
	"logkiln/internal/storage"
)

var (
	//go:embed page.html
	frame string
	//go:embed dist/main.js
	script string
	//go:embed dist/style.css
	style string
)

// namesInTitle is how many inputs the title names before it counts the rest.
const namesInTitle = 3

// About is what a page says of the run behind it.
type About struct {
	// Lang is "en" or "zh".
	Lang string
	// Inputs are as the user typed them. The page shows only their last names.
	Inputs []string
	// Where is the command line's filter.
	Where  string
	Report format.Report
}

func (a About) title() string {
	var names []string
	for _, input := range a.Inputs[:min(len(a.Inputs), namesInTitle)] {
		if input == "-" {
			input = "stdin"
		}
		names = append(names, storage.Base(input))
	}
	title := strings.Join(names, ", ")
	if more := len(a.Inputs) - len(names); more > 0 {
		title += fmt.Sprintf(" +%d", more)
	}
	return cmp.Or(title, "logkiln")
}

// WritePage writes the page with a view in it. Without one it is the dashboard, which asks the
// server that it came from.
func WritePage(to io.Writer, about About, view *View) error {
	lang := cmp.Or(about.Lang, "en")
	var provinces []map[string]string
	for _, unit := range place.Units() {
		provinces = append(provinces, map[string]string{"code": unit.Code, "name": unit.Name, "short": unit.Short, "english": unit.English})
	}
	// Marshal escapes < and >, so no log text can end the script element.
	settings, err := json.Marshal(struct {
		Lang      string              `json:"lang"`
		Title     string              `json:"title"`
		Where     string              `json:"where,omitempty"`
		Provinces []map[string]string `json:"provinces"`
		View      *View               `json:"view,omitempty"`
	}{lang, about.title(), about.Where, provinces, view})
	if err != nil {
		return err
	}
	policy := fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; script-src %s; style-src %s", digest(script), digest(style))
	if view == nil {
		policy += "; connect-src 'self'"
	}
	if lang == "zh" {
		lang = "zh-CN"
	}
	_, err = strings.NewReplacer(
		"{{lang}}", lang, "{{policy}}", policy, "{{title}}", html.EscapeString(about.title()),
		"{{style}}", style, "{{script}}", script, "{{settings}}", string(settings),
	).WriteString(to, frame)
	return err
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

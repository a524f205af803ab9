// Package place spells places one way, whichever database they come from: those in China by their
// full Chinese names, and the rest in English. A name that cannot be spelt so is left empty.
package place

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"
)

// Place says where an address is. What is not known is empty.
type Place struct {
	CountryCode, Country, Province, City, ISP string
}

// China is the Country of all 34 units. Hong Kong, Macao and Taiwan keep their own CountryCode,
// as ISO 3166-1 has it.
const China = "中国"

//go:embed countries.tsv
var countriesFile string

type countryIndex struct{ nameOf, codeOf map[string]string }

var countries = sync.OnceValue(func() countryIndex {
	index := countryIndex{map[string]string{}, map[string]string{China: "CN"}}
	for _, row := range rows(countriesFile) {
		code, name := row[0], row[1]
		index.nameOf[code], index.codeOf[code] = name, code
		if name != China {
			index.codeOf[name] = code
		}
		for other := range strings.SplitSeq(row[2], ",") {
			index.codeOf[other] = code
		}
	}
	return index
})

func rows(file string) (all [][]string) {
	for line := range strings.Lines(file) {
		if line[0] != '#' {
			all = append(all, strings.Split(strings.TrimSpace(line), "\t"))
		}
	}
	return all
}

// CountryCode returns the ISO 3166-1 code for a code or a name in English or Chinese, or "".
func CountryCode(name string) string { return countries().codeOf[name] }

// Spell returns the place that a database names so, in English or Chinese.
// Country may be a code or a name.
func Spell(country, province, city, isp string) Place {
	code := CountryCode(country)
	p := Place{CountryCode: code, Country: countries().nameOf[code], ISP: strings.TrimSpace(isp)}
	switch {
	case p.Country == China:
		p.spellInChina(province, city)
	case code != "":
		p.Province, p.City = english(province), english(city)
	}
	return p
}

// english drops the district that DB-IP puts after a city, as in "Dallas (Uptown)".
func english(name string) string {
	name, _, _ = strings.Cut(name, " (")
	if hasHan(name) {
		return ""
	}
	return strings.TrimSpace(name)
}

func hasHan(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) })
}

package place

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

//go:embed china.tsv
var chinaFile string

// Unit is one of the 34 units of ISO 3166-2:CN.
type Unit struct {
	Code    string // GD, for CN-GD
	Name    string // 广东省, as Place.Province has it
	Short   string // 广东
	English string // Guangdong

	cities index[string]
}

// Units returns the 34 units in their official order. The caller must not change them.
func Units() []*Unit { return china().units }

type unitIndex struct {
	units  []*Unit
	byName index[*Unit]
}

var china = sync.OnceValue(func() unitIndex {
	all := unitIndex{byName: index[*Unit]{}}
	var unit *Unit
	for _, row := range rows(chinaFile) {
		others := strings.Split(row[len(row)-1], ",")
		if isCity := len(row) == 2; isCity {
			unit.cities.add(row[0], append(others, row[0])...)
			continue
		}
		unit = &Unit{Code: row[0], Name: row[1], English: others[0], cities: index[string]{}}
		unit.Short = unit.Name
		for _, suffix := range []string{"省", "市", "特别行政区", "自治区", "壮族", "回族", "维吾尔"} {
			unit.Short = strings.TrimSuffix(unit.Short, suffix)
		}
		all.units = append(all.units, unit)
		all.byName.add(unit, append(others, unit.Name, unit.Code)...)
	}
	return all
})

// ownCodes are the units that ISO 3166-1 lists too.
var ownCodes = []string{"HK", "MO", "TW"}

// carriers are spelt as the built-in table has them, without 中国 before or a note after.
var carriers = []string{"电信", "联通", "移动", "铁通", "教育网", "广电", "鹏博士", "科技网", "阿里云"}

func (p *Place) spellInChina(province, city string) {
	isp := strings.TrimPrefix(strings.TrimPrefix(p.ISP, China), "中移")
	if i := slices.IndexFunc(carriers, func(c string) bool { return strings.HasPrefix(isp, c) }); i >= 0 {
		p.ISP = carriers[i]
	}
	if p.CountryCode != "CN" {
		province = p.CountryCode
	}
	unit := china().byName.find(province)
	if unit == nil {
		return
	}
	if slices.Contains(ownCodes, unit.Code) {
		p.CountryCode = unit.Code
	}
	p.Province, p.City = unit.Name, unit.cities.find(city)
	if strings.HasSuffix(unit.Name, "市") {
		p.City = unit.Name
	}
}

// index finds a value by any usual spelling of one of its names.
type index[T comparable] map[string]T

func (x index[T]) add(value T, names ...string) {
	for _, name := range names {
		keys := spellings(name)
		if !hasHan(name) {
			keys = keys[:1]
		}
		for _, key := range keys {
			if _, taken := x[key]; !taken {
				x[key] = value
			}
		}
	}
}

func (x index[T]) find(name string) (value T) {
	for _, key := range spellings(name) {
		if value, ok := x[key]; ok {
			return value
		}
	}
	return value
}

// spellings returns the keys for a name, the most exact first.
func spellings(name string) []string {
	if hasHan(name) {
		// Two characters tell all units apart, and all of a unit's cities but 新竹 and 嘉义.
		letters := []rune(strings.NewReplacer("臺", "台", "灣", "湾", "門", "门").Replace(name))
		return []string{string(letters[:min(3, len(letters))]), string(letters[:min(2, len(letters))])}
	}
	// "Ürümqi Shi (Tianshan)" gives urumqishi, then urumqi.
	words := strings.Fields(strings.Map(func(r rune) rune {
		if r != ' ' && !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(english(name))))
	var keys []string
	for ; len(words) > 0; words = words[:len(words)-1] {
		key := strings.Join(words, "")
		keys = append(keys, key, strings.TrimSuffix(key, "shi"))
	}
	return keys
}

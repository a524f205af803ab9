package place

import "strings"

// FromIP2Region reads a record in any of ip2region's layouts, in which 0 means unknown:
//
//	country|region|province|city|ISP
//	country|province|city|ISP
//	country|province|city|ISP|code
func FromIP2Region(record string) (p Place, ok bool) {
	f := strings.Split(record, "|")
	for i := range f {
		if f[i] == "0" || f[i] == "内网IP" || f[i] == "Reserved" {
			f[i] = ""
		}
	}
	switch {
	case len(f) == 4:
		return Spell(f[0], f[1], f[2], f[3]), true
	case len(f) != 5:
		return p, false
	case isCodeOf(f[4], f[0]):
		return Spell(f[4], f[1], f[2], f[3]), true
	}
	return Spell(f[0], f[2], f[3], f[4]), true
}

// isCodeOf tells a country's code from an ISP that looks like one, such as Britain's BT.
func isCodeOf(code, country string) bool {
	names := countries().nameOf
	named := names[CountryCode(country)]
	return names[code] != "" && (named == "" || named == names[code])
}

// FromQQWry reads the two texts of a qqwry.dat record. The first names the place, as
// 广东省深圳市南山区 or, since 2024, 中国–广东–深圳–南山区. The second is the ISP or a note.
func FromQQWry(where, note string) Place {
	note = strings.TrimSpace(strings.ReplaceAll(note, "CZ88.NET", ""))
	where = strings.NewReplacer("–", "", "-", "").Replace(where)
	inChina, saysChina := strings.CutPrefix(where, China)
	for _, unit := range Units() {
		if city, ok := strings.CutPrefix(inChina, unit.Name); ok {
			return Spell("CN", unit.Code, city, note)
		}
		if city, ok := strings.CutPrefix(inChina, unit.Short); ok {
			return Spell("CN", unit.Code, strings.TrimPrefix(city, "省"), note)
		}
	}
	if saysChina {
		return Spell("CN", "", "", note)
	}
	// The longest name wins, so that 印度尼西亚 is not 印度.
	for end := len(where); end > 0; end-- {
		if name := where[:end]; CountryCode(name) != "" && hasHan(name) {
			return Spell(name, "", "", note)
		}
	}
	return Place{}
}

package place

import (
	"strings"
	"testing"
)

func joined(p Place) string {
	return strings.Join([]string{p.CountryCode, p.Country, p.Province, p.City, p.ISP}, "|")
}

func TestSpell(t *testing.T) {
	for given, want := range map[string]string{
		"CN|Guangdong|Shenzhen (Futian Qu)|":                  "CN|中国|广东省|深圳市|",
		"China|Guangxi Zhuang Autonomous Region|Nanning Shi|": "CN|中国|广西壮族自治区|南宁市|",
		"CN|Shaanxi|Xi’an|":                                   "CN|中国|陕西省|西安市|",
		"CN|Shanxi|Xi’an|":                                    "CN|中国|山西省||",
		"CN|XJ|Ürümqi|":                                       "CN|中国|新疆维吾尔自治区|乌鲁木齐市|",
		"CN|Jiangxi|Nanchangshi|":                             "CN|中国|江西省|南昌市|",
		"CN|Anhui|Suzhou|":                                    "CN|中国|安徽省|宿州市|",
		"CN|Beijing|Haidian|":                                 "CN|中国|北京市|北京市|",
		"中国|内蒙古|锡林郭勒|中国联通":                                    "CN|中国|内蒙古自治区|锡林郭勒盟|联通",
		"中国|青海|海南|":                                           "CN|中国|青海省|海南藏族自治州|",
		"中国|湖北省|襄樊市|":                                         "CN|中国|湖北省|襄阳市|",
		"中国|臺灣|新竹县|中华电信":                                      "TW|中国|台湾省|新竹县|中华电信",
		"TW|Taipei|New Taipei City|":                          "TW|中国|台湾省|新北市|",
		"MO|Guangdong|Macao|":                                 "MO|中国|澳门特别行政区||",
		"CN|Atlantis|Shenzhen|":                               "CN|中国|||",
		"US|Texas|Dallas (Uptown)|":                           "US|United States|Texas|Dallas|",
		"美国|加利福尼亚|洛杉矶|谷歌":                                     "US|United States|||谷歌",
		"欧洲|x|y|":                                             "||||",
	} {
		f := strings.Split(given, "|")
		if got := joined(Spell(f[0], f[1], f[2], f[3])); got != want {
			t.Errorf("%s: %s, want %s", given, got, want)
		}
	}
}

func TestEveryNameInChinaFindsItself(t *testing.T) {
	var unit string
	for _, row := range rows(chinaFile) {
		if len(row) == 3 {
			unit = row[1]
			continue
		}
		for _, name := range append(strings.Split(row[1], ","), row[0]) {
			if p := Spell("CN", unit, name, ""); p.Province != unit || p.City != row[0] {
				t.Errorf("%s %s: %+v", unit, name, p)
			}
		}
	}
	for _, u := range Units() {
		for _, name := range []string{u.Code, u.Name, u.Short, u.English} {
			if got := Spell("CN", name, "", "").Province; got != u.Name || len([]rune(u.Short)) > 3 {
				t.Errorf("%s: %s, want %+v", name, got, u)
			}
		}
	}
}

func TestFromIP2Region(t *testing.T) {
	for record, want := range map[string]string{
		"中国|0|广东省|深圳市|电信":                "CN|中国|广东省|深圳市|电信",
		"中国|华南|广东省|深圳市|0":                "CN|中国|广东省|深圳市|",
		"中国|广东省|深圳市|电信":                  "CN|中国|广东省|深圳市|电信",
		"中国|广东省|深圳市|电信|CN":               "CN|中国|广东省|深圳市|电信",
		"中国|香港特别行政区|0|0|HK":              "HK|中国|香港特别行政区||",
		"Viet Nam|Hanoi|0|Viettel|VN":    "VN|Vietnam|Hanoi||Viettel",
		"英国|0|伦敦|0|BT":                   "GB|United Kingdom|||BT",
		"0|0|0|内网IP|内网IP":                "||||",
		"Reserved|Reserved|Reserved|0|0": "||||",
	} {
		if p, ok := FromIP2Region(record); !ok || joined(p) != want {
			t.Errorf("%s: %s, want %s", record, joined(p), want)
		}
	}
}

func TestFromQQWry(t *testing.T) {
	for texts, want := range map[[2]string]string{
		{"广东省深圳市南山区", "电信/某网吧"}:       "CN|中国|广东省|深圳市|电信",
		{"中国–广东–深圳–南山区", " CZ88.NET"}: "CN|中国|广东省|深圳市|",
		{"中国–吉林–吉林", "中移铁通"}:          "CN|中国|吉林省|吉林市|铁通",
		{"新疆巴音郭楞州库尔勒市", ""}:           "CN|中国|新疆维吾尔自治区|巴音郭楞蒙古自治州|",
		{"中国", ""}:            "CN|中国|||",
		{"香港新界", ""}:          "HK|中国|香港特别行政区||",
		{"印度尼西亚雅加达", ""}:      "ID|Indonesia|||",
		{"几内亚比绍", ""}:         "GW|Guinea-Bissau|||",
		{"局域网", "对方和您在同一内部网"}: "||||",
		{"IANA保留地址", ""}:      "||||",
	} {
		if got := joined(FromQQWry(texts[0], texts[1])); got != want {
			t.Errorf("%s: %s, want %s", texts, got, want)
		}
	}
}

package loggen

import (
	"fmt"
	"net/netip"
)

// visitor is a person or a program that comes back with the same address and user agent.
type visitor struct {
	number  int
	key     uint64 // random, and the visitor's own
	address string
	agent   string
	region  *region
	isBot   bool
}

// region is a place, and the first two bytes of some networks that serve it.
type region struct {
	province, city string // empty abroad
	networks       [][2]byte
}

var chineseRegions = []region{
	{"广东省", "深圳市", [][2]byte{{113, 87}, {183, 14}, {119, 123}, {14, 153}, {116, 24}}},
	{"北京市", "北京市", [][2]byte{{123, 118}, {114, 244}, {111, 196}, {221, 219}, {106, 38}}},
	{"上海市", "上海市", [][2]byte{{101, 80}, {116, 226}, {180, 154}, {114, 86}, {58, 33}}},
	{"浙江省", "杭州市", [][2]byte{{115, 192}, {125, 118}, {183, 128}, {60, 176}}},
	{"江苏省", "南京市", [][2]byte{{49, 77}, {114, 221}, {180, 109}, {121, 229}}},
	{"广东省", "广州市", [][2]byte{{113, 65}, {119, 130}, {14, 145}, {59, 41}}},
	{"四川省", "成都市", [][2]byte{{171, 212}, {118, 112}, {182, 148}}},
	{"湖北省", "武汉市", [][2]byte{{27, 17}, {171, 113}, {58, 48}}},
	{"山东省", "济南市", [][2]byte{{27, 211}, {123, 232}, {112, 230}}},
	{"河南省", "郑州市", [][2]byte{{1, 192}, {123, 52}, {115, 60}}},
	{"陕西省", "西安市", [][2]byte{{1, 80}, {113, 132}, {117, 32}}},
	{"福建省", "福州市", [][2]byte{{27, 156}, {120, 32}}},
	{"江苏省", "苏州市", [][2]byte{{114, 216}, {49, 72}}},
	{"湖南省", "长沙市", [][2]byte{{175, 8}, {113, 246}}},
	{"河北省", "石家庄市", [][2]byte{{27, 184}, {106, 114}}},
	{"安徽省", "合肥市", [][2]byte{{183, 160}, {36, 5}}},
	{"重庆市", "重庆市", [][2]byte{{106, 80}, {125, 84}}},
	{"辽宁省", "沈阳市", [][2]byte{{113, 224}, {175, 160}}},
	{"天津市", "天津市", [][2]byte{{117, 8}, {111, 160}}},
	{"江西省", "南昌市", [][2]byte{{182, 84}, {111, 74}}},
	{"广西壮族自治区", "南宁市", [][2]byte{{171, 36}, {180, 136}}},
	{"山西省", "太原市", [][2]byte{{171, 116}}},
	{"黑龙江省", "哈尔滨市", [][2]byte{{113, 0}}},
	{"云南省", "昆明市", [][2]byte{{116, 52}}},
	{"吉林省", "长春市", [][2]byte{{175, 30}}},
	{"贵州省", "贵阳市", [][2]byte{{1, 204}}},
	{"内蒙古自治区", "呼和浩特市", [][2]byte{{1, 24}}},
	{"甘肃省", "兰州市", [][2]byte{{118, 180}}},
	{"新疆维吾尔自治区", "乌鲁木齐市", [][2]byte{{49, 112}}},
	{"海南省", "海口市", [][2]byte{{112, 66}}},
	{"香港特别行政区", "香港", [][2]byte{{219, 76}}},
	{"台湾省", "台北市", [][2]byte{{114, 36}}},
}

var abroad = region{networks: [][2]byte{
	{73, 162}, {98, 207}, {126, 72}, {84, 150}, {86, 140}, {121, 134}, {90, 12}, {116, 86}, {49, 36}, {142, 112},
	{177, 32}, {1, 120}, {95, 24}, {79, 20}, {83, 40}, {36, 72}, {14, 160}, {52, 14}, {35, 190}, {187, 190},
}}

func (w *world) visitor(number int) visitor {
	w.traitSource.Seed(w.options.Seed, uint64(number)*0x9E3779B97F4A7C15)
	d := w.traits
	v := visitor{number: number, key: d.Uint64(), region: &abroad, isBot: d.percent(6)}
	if d.percent(88) {
		v.region = &chineseRegions[d.skewed(4, len(chineseRegions))]
	}
	network := favour(d, v.region.networks)
	v.address = netip.AddrFrom4([4]byte{network[0], network[1], byte(d.IntN(256)), byte(d.between(1, 254))}).String()
	if v.isBot {
		v.agent = favour(d, botAgents)
	} else {
		v.agent = browserAgent(d)
	}
	return v
}

// uniqueAddress gives each serial below 2^30 its own address, from 128.0.0.0 to 191.255.255.255.
func uniqueAddress(serial int) string {
	n := 1<<31 | uint32(serial)*2654435761&(1<<30-1)
	return netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}).String()
}

func browserAgent(d dice) string {
	const blink = "AppleWebKit/537.36 (KHTML, like Gecko)"
	const webkit = "AppleWebKit/605.1.15 (KHTML, like Gecko)"
	chrome := 134 - d.skewed(1, 40)
	ios, point := 18-d.skewed(1, 4), d.IntN(7)
	android := fmt.Sprintf("Linux; Android %d; %s", 15-d.skewed(2, 7), favour(d, phones))
	switch kind := d.IntN(100); {
	case kind < 30:
		return fmt.Sprintf("Mozilla/5.0 (Windows NT 10.0; Win64; x64) %s Chrome/%d.0.0.0 Safari/537.36", blink, chrome)
	case kind < 42:
		return fmt.Sprintf("Mozilla/5.0 (Windows NT 10.0; Win64; x64) %s Chrome/%d.0.0.0 Safari/537.36 Edg/%[2]d.0.0.0", blink, chrome)
	case kind < 50:
		return fmt.Sprintf("Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) %s Chrome/%d.0.0.0 Safari/537.36", blink, chrome)
	case kind < 62:
		return fmt.Sprintf("Mozilla/5.0 (iPhone; CPU iPhone OS %d_%d like Mac OS X) %s Version/%[1]d.%[2]d Mobile/15E148 Safari/604.1", ios, point, webkit)
	case kind < 68:
		return fmt.Sprintf("Mozilla/5.0 (iPhone; CPU iPhone OS %d_%d like Mac OS X) %s Mobile/15E148 MicroMessenger/8.0.%d NetType/%s Language/zh_CN",
			ios, point, webkit, 56-d.skewed(1, 12), pick(d, "WIFI", "4G", "5G"))
	case kind < 78:
		return fmt.Sprintf("Mozilla/5.0 (%s; wv) %s Version/4.0 Chrome/%d.0.6723.103 Mobile Safari/537.36 XWEB/1300259 MicroMessenger/8.0.%d NetType/WIFI Language/zh_CN ABI/arm64",
			android, blink, chrome, 56-d.skewed(1, 12))
	case kind < 87:
		return fmt.Sprintf("Mozilla/5.0 (%s) %s Chrome/%d.0.0.0 Mobile Safari/537.36", android, blink, chrome)
	case kind < 92:
		return fmt.Sprintf("Mozilla/5.0 (%s) %s Version/4.0 Chrome/100.0.4896.58 %s Mobile Safari/537.36",
			android, blink, pick(d, "UCBrowser/17.2.6.1357", "Quark/7.8.0.750", "MQQBrowser/15.6"))
	case kind < 94:
		return fmt.Sprintf("Mozilla/5.0 (iPad; CPU OS %d_%d like Mac OS X) %s Version/%[1]d.%[2]d Mobile/15E148 Safari/604.1", ios, point, webkit)
	case kind < 99:
		return fmt.Sprintf("Mozilla/5.0 (%s; rv:%d.0) Gecko/20100101 Firefox/%[2]d.0", pick(d, "Windows NT 10.0; Win64; x64", "X11; Linux x86_64"), chrome+2)
	default: // a few agents hold a quote, which each format escapes in its own way
		return fmt.Sprintf(`Mozilla/5.0 (Linux; Android 11; Tab 10" Pro) %s Chrome/%d.0.0.0 Safari/537.36`, blink, chrome)
	}
}

var phones = []string{"K", "V2309A", "23127PN0CC", "PJD110", "ALN-AL00", "SM-S9210", "PGT-AN10", "M2102J2SC", "Pixel 8", "RMX3706", "NOH-AN00"}

var botAgents = []string{
	"Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)",
	"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
	"Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)",
	"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)",
	"Sogou web spider/4.0(+http://www.sogou.com/docs/help/webmasters.htm#07)",
	"curl/8.5.0",
	"python-requests/2.32.3",
	"Go-http-client/1.1",
}

package loggen

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

const shop = "http://www.shop.example"

var goods = []string{"牛奶", "洗衣液", "进口零食", "手机壳", "纸尿裤", "大米 10kg", "咖啡", "蓝牙耳机", "抽纸", "橄榄油", "保温杯", "坚果礼盒"}

// shopPage moves a visit on through the shop, from browsing towards an order.
func (w *world) shopPage(v *visit) (path, query, product, search string) {
	const topics, products = 25_000, 900_000
	switch {
	case v.shopStep == 1 && w.percent(30):
		v.shopStep = 2
		return "/cart/view.do", "", "", ""
	case v.shopStep == 2 && w.percent(55):
		v.shopStep = 3
		return "/order/checkout.do", "", "", ""
	case v.shopStep == 3 && w.percent(70):
		v.shopStep = 0
		return "/order/done.do", "orderCode=" + w.token(upper36, 12), "", ""
	}
	v.shopStep = 0
	switch kind := w.IntN(100); {
	case kind < 24:
		query = "topicId=" + strconv.Itoa(scatter(w.skewed(2, 600), topics))
		return "/cms/view.do", pick(w.dice, query, query, query+"&merchant=1", "cache=false&"+query), "", ""
	case kind < 60:
		v.shopStep = 1
		product = strconv.Itoa(scatter(w.skewed(8, products), products))
		return "/item/" + product, pick(w.dice, "", "", "ref=1_1_51_search.keyword_1", "tags=new,sale"), product, ""
	case kind < 74:
		search = favour(w.dice, goods)
		return "/search/s2/k" + url.PathEscape(search) + "/", "page=" + strconv.Itoa(w.spread(1, 3)), "", search
	case kind < 88:
		return fmt.Sprintf("/category/c%d-0/", 5000+w.skewed(4, 800)), "", "", ""
	default:
		return "/", "", "", ""
	}
}

func appendTrack(out []byte, w *world) []byte {
	const null = `\N`
	v := w.nextVisit()
	var f [52]string
	if v.views == 1 {
		f[3] = favour(w.dice, goods)
		v.landing = "https://www.baidu.com/s?ie=utf-8&wd=" + url.QueryEscape(f[3]) + "&rsv_pq=" + w.token(lowerHex, 16)
		if w.percent(55) {
			f[3], v.landing = "", pick(w.dice, "", "", "https://hao.360.com/", "https://weibo.com/", "https://www.smzdm.com/")
		}
		v.page = v.landing
	}
	path, query, product, search := w.shopPage(v)
	now := w.now.Format(sqlTime)

	f[0] = strconv.Itoa(31_000_000_000 + w.serial*3)
	f[1], f[2] = shop+joinURL(w.decorate(path, query)), v.page
	f[4] = pick(w.dice, "1", "3", "3")
	f[5] = fmt.Sprintf("%016X-%016X-%02X", v.key, v.key*0x9E3779B97F4A7C15, v.number%256)
	f[10] = fmt.Sprintf("%016X%016X", v.id, v.id*0x9E3779B97F4A7C15)
	if v.id%3 == 0 {
		f[11] = strconv.FormatUint(1000+v.id%977*1013, 10)
	}
	f[12], f[13] = null, v.address
	f[15] = fmt.Sprintf("msessionid:%016x%016x,provinceId:%d,cart_num:%d", v.id*31, v.key*31, 1+v.key%32, v.id%5)
	f[17], f[18] = now, null
	if v.key%5 < 2 {
		f[18] = strconv.Itoa(100_000_000 + v.number)
	}
	if strings.HasPrefix(query, "orderCode=") {
		f[16] = strings.TrimPrefix(query, "orderCode=")
	}
	f[19], f[20], f[21] = v.landing, strconv.Itoa(v.views), product
	f[23], f[24], f[25] = null, pick(w.dice, "null", strconv.FormatUint(1+v.key%300, 10)), "-10"
	f[29], f[30], f[31] = v.agent, platform(v.agent), search
	if search != "" {
		f[32], f[33] = strconv.Itoa(w.spread(4, 9)), "1"
	}
	f[36], f[37], f[40], f[42] = v.region.province, strconv.FormatUint(1+v.key%32, 10), v.region.city, strconv.Itoa(w.spread(1, 7))
	if v.views == 1 {
		f[39] = now
	}
	f[47], f[48], f[49], f[50], f[51] = null, null, null, null, now[:len("2006-01-02")]
	v.page = f[1]

	for _, field := range f {
		out = append(append(out, field...), 1)
	}
	return out[:len(out)-1]
}

// platform is what a browser with this agent gives as navigator.platform.
func platform(agent string) string {
	switch {
	case strings.Contains(agent, "Windows"):
		return "Win32"
	case strings.Contains(agent, "iPhone"):
		return "iPhone"
	case strings.Contains(agent, "Mac OS"):
		return "MacIntel"
	default:
		return "Linux armv81"
	}
}

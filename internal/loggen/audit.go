package loggen

import "fmt"

var auditedSites = []struct{ host, title string }{
	{"www.search.example", "搜索一下"},
	{"news.portal.example", "新闻中心 - 今日要闻"},
	{"v.video.example", "热播剧集在线观看"},
	{"mail.corp.example", "收件箱"},
	{"item.shop.example", "商品详情, 限时特惠"},
	{"docs.dev.example", "API reference"},
	{"map.travel.example", "地图与路线"},
	{"bbs.campus.example", `关于\"选课\"的通知`},
	{"cdn.static.example", ""},
	{"pan.cloud.example", "我的网盘"},
}

var alerts = []struct {
	protocol, subject string
	port              int
}{
	{"TCP", "TCP_端口扫描", 445},
	{"HTTP", "HTTP_SQL注入尝试", 80},
	{"SSH", "SSH_口令穷举", 22},
	{"DNS", "DNS_可疑域名查询", 53},
}

func mac(key uint64) string {
	return fmt.Sprintf("02-%02x-%02x-%02x-%02x-%02x", byte(key), byte(key>>8), byte(key>>16), byte(key>>24), byte(key>>32))
}

// appendAudit writes what a network appliance saw: mostly its users' browsing, some alerts, and its own status.
func appendAudit(out []byte, w *world) []byte {
	out = w.now.AppendFormat(append(out, "<12>"...), syslogTime)
	out = append(out, " (none) : "...)
	if w.IntN(400) == 0 {
		return fmt.Appendf(out, "system status: cpu %d%%, memory %d%%, sessions %d", w.between(3, 90), w.between(30, 80), w.spread(500, 6))
	}
	v := w.nextVisit()
	const head = `{"dt":"GATE%d_0300R0100B20240618","level":%d,"id":"%d","type":"%s","time":%d,` +
		`"source":{"ip":"%s","port":%d,"mac":"%s"},"destination":{"ip":"%s","port":%d,"mac":"02-10-f3-5a-00-0%[1]d"},`
	device, port := 1+v.key%3, w.between(1024, 65535)

	if w.percent(8) {
		rule := w.skewed(1, len(alerts))
		alert := alerts[rule]
		out = fmt.Appendf(out, head, device, pick(w.dice, 20, 20, 30, 40), 160_200_100+rule, "Alert Log", w.now.UnixMilli(),
			v.address, port, mac(v.key), fmt.Sprintf("192.168.%d.%d", w.IntN(4), w.spread(2, 6)), alert.port)
		return fmt.Appendf(out, `"count":%d,"protocol":"%s","subject":"%s","message":"nic=%d;数据长度=%d;"}`,
			w.spread(1, 4), alert.protocol, alert.subject, device, w.spread(40, 5))
	}

	index := w.skewed(2, len(auditedSites))
	site := auditedSites[index]
	path, query := w.sitePage()
	if w.percent(3) {
		query = fmt.Sprintf("ids=%d,%d&q={name} x", w.IntN(1000), w.IntN(1000))
	}
	out = fmt.Appendf(out, head, device, 10, 160_100_001, "Web Log", w.now.UnixMilli(),
		v.address, port, mac(v.key), fmt.Sprintf("203.0.113.%d", 10+index*8+w.IntN(8)), pick(w.dice, 80, 443, 443))
	return fmt.Appendf(out, `"user":"%s","account":"u%d","protocol":6,"message":"http://%s%s","subject":"%s"}`,
		v.address, v.number, site.host, joinURL(w.decorate(path, query)), site.title)
}

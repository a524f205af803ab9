package loggen

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// request is one exchange with a web server, which each web format writes in its own way.
type request struct {
	*visit
	serial              int
	time                time.Time
	user, referer       string // empty where there is none
	host, method        string
	path, query         string
	protocol            string
	status, bytes, port int
	duration            time.Duration
	upstream            string // address:port
}

func (r *request) url() string { return joinURL(r.path, r.query) }

// received is about the size of the request with its headers.
func (r *request) received() int {
	return 180 + len(r.path) + len(r.query) + len(r.agent) + len(r.referer)
}

// service names the application behind a proxy.
func (r *request) service() string {
	name, _, _ := strings.Cut(r.host, ".")
	return name
}

// served makes a layout's line function from one that writes a request.
func served(write func(out []byte, r *request, d dice) []byte) func([]byte, *world) []byte {
	return func(out []byte, w *world) []byte { return write(out, w.nextRequest(), w.dice) }
}

var (
	hosts    = []string{"www.example.com", "m.example.com", "docs.example.com", "blog.example.org"}
	sections = []string{"/", "/pricing", "/docs/", "/blog/", "/login", "/download", "/about", "/signup"}
	subjects = []string{"logs", "parquet", "nginx", "mysql", "go", "spark", "linux", "redis", "hive", "docker", "kafka", "python"}
	angles   = []string{"getting-started", "tuning", "in-production", "common-mistakes", "internals", "a-field-guide", "faq"}
	assets   = []string{
		"/static/js/app.4f9c21d7.js", "/static/css/site.b81e03aa.css", "/favicon.ico", "/static/img/logo.svg",
		"/static/js/vendor.90ac5e13.js", "/static/fonts/sans-regular.woff2", "/static/img/hero@2x.webp",
	}
	probes   = []string{"/robots.txt", "/wp-login.php", "/.env", "/admin/", "/sitemap.xml.gz", "/old/index.html"}
	referers = []string{
		"", "", "https://www.baidu.com/", "https://www.google.com/", "https://cn.bing.com/", "https://github.com/",
		"https://www.zhihu.com/", "https://news.ycombinator.com/", "https://www.sogou.com/",
	}
)

func (w *world) sitePage() (path, query string) {
	switch kind := w.IntN(100); {
	case kind < 35:
		return favour(w.dice, sections), pick(w.dice, "", "", "", "", "utm_source=newsletter&utm_medium=email")
	case kind < 65:
		post := w.skewed(2, 5000)
		return fmt.Sprintf("/blog/%d/%s-%s", scatter(post, 5000), subjects[post%len(subjects)], angles[post%len(angles)]), ""
	case kind < 80:
		return "/docs/" + favour(w.dice, subjects) + "/" + favour(w.dice, angles) + ".html", ""
	case kind < 93:
		return "/product/" + strconv.Itoa(scatter(w.skewed(4, 80_000), 80_000)), pick(w.dice, "", "", "from=list", "tab=reviews&sort=new")
	default:
		return "/search", "q=" + url.QueryEscape(favour(w.dice, goods)) + "&page=" + strconv.Itoa(w.spread(1, 3))
	}
}

func (w *world) nextRequest() *request {
	v := w.nextVisit()
	r := &request{
		visit: v, serial: w.serial, time: w.now, host: hosts[max(0, int(v.key%8)-4)], method: "GET", protocol: "HTTP/1.1", status: 200,
		referer: v.page, port: 1024 + int(v.id%64_000), duration: time.Duration(w.spread(900, 9)) * time.Microsecond,
		upstream: "10.0.1." + strconv.Itoa(w.between(11, 16)) + ":8080",
	}
	if v.key%3 > 0 {
		r.protocol = "HTTP/2.0"
	}
	if v.key%25 == 0 {
		r.user = "user" + strconv.Itoa(v.number)
	}
	w.chooseResource(r)
	switch outcome := w.IntN(1000); {
	case r.status != 200:
	case outcome < 70 && r.method == "GET":
		r.status, r.bytes = 304, 0
	case outcome < 95:
		r.status, r.bytes = pick(w.dice, 301, 302), 162
	case outcome < 110:
		r.status, r.bytes = pick(w.dice, 404, 404, 403, 401), 548
	case outcome < 117:
		r.status, r.bytes, r.duration = pick(w.dice, 500, 502, 503, 504), 157, r.duration*40
	}
	return r
}

func (w *world) chooseResource(r *request) {
	isPage := false
	switch kind := w.IntN(100); {
	case r.isBot && kind < 25:
		r.path, r.status, r.bytes = favour(w.dice, probes), 404, 153
	case r.isBot || r.page == "" || kind < 30:
		r.path, r.query = w.sitePage()
		r.bytes, isPage = w.spread(3000, 5), true
	case kind < 65:
		asset := w.skewed(2, len(assets))
		r.path, r.bytes = assets[asset], 1150+scatter(asset, 180_000)
	case kind < 82:
		image := w.skewed(8, 200_000)
		r.path, r.bytes = fmt.Sprintf("/media/%02x/%d.jpg", image%251, scatter(image, 200_000)), 8000+scatter(image, 400_000)
	case kind < 93:
		r.path, r.query = "/api/v1/"+pick(w.dice, "feed", "comments", "suggest"), "cursor="+w.token(base64, w.between(8, 24))
		r.bytes = w.spread(60, 7)
	default:
		r.method, r.path, r.bytes = "POST", "/api/v1/"+pick(w.dice, "events", "events", "cart", "session"), w.spread(16, 4)
	}
	r.path, r.query = w.decorate(r.path, r.query)
	if isPage && !r.isBot {
		if r.page == "" {
			r.referer = favour(w.dice, referers)
		}
		r.page = "https://" + r.host + r.url()
	}
}

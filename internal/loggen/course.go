package loggen

import "fmt"

const (
	apacheTime = "02/Jan/2006:15:04:05 -0700"
	sqlTime    = "2006-01-02 15:04:05"
	syslogTime = "Jan _2 15:04:05"
	isoMillis  = "2006-01-02T15:04:05.000Z07:00"
	isoMicros  = "2006-01-02T15:04:05.000000Z07:00"
)

// lesson picks what a course site's visitor looks at.
func (w *world) lesson() (kind string, id int) {
	const videos, articles = 14_000, 18_000
	head := min(2+w.population/500, 16) // a short log needs clearer favourites to rank
	if w.percent(78) {
		return "video", scatter(w.skewed(head, videos), videos)
	}
	return "article", scatter(w.skewed(head, articles), articles)
}

func appendCourse(out []byte, w *world) []byte {
	v := w.nextVisit()
	kind, id := w.lesson()
	traffic := w.spread(40, 7)
	switch {
	case w.percent(35): // a player's heartbeat
		traffic = 54
	case w.percent(4):
		traffic = w.spread(5000, 8)
	}
	out = append(append(out, v.address...), ',')
	out = w.now.AppendFormat(out, apacheTime)
	return fmt.Appendf(out, ",%d,%d ,%s,%d", w.now.Day(), traffic, kind, id)
}

// appendCourseNginx writes the web server's log behind a course log. A lesson shows in the referer.
func appendCourseNginx(out []byte, w *world) []byte {
	r := w.nextRequest()
	if w.percent(15) {
		kind, id := w.lesson()
		r.referer = fmt.Sprintf("https://%s/%s/%d", r.host, kind, id)
	}
	body := "-"
	if r.method == "POST" {
		body = fmt.Sprintf("mid=%d&time=%d&note=%s", w.spread(100, 7), w.IntN(900), pick(w.dice, "", "play", "seek to end"))
	}
	return fmt.Appendf(appendCommon(out, r, w.dice), ` "%s" "%s" %s "%s" "-" %s %d %s %[7]s`,
		r.host, orDash(r.referer), body, nginxEscape(r.agent), r.upstream, r.status, seconds(r.duration))
}

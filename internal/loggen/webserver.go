package loggen

import (
	"fmt"
	"strings"
	"time"
)

func orDash(text string) string {
	if text == "" {
		return "-"
	}
	return text
}

// nginxEscape escapes the one special byte that these logs hold, as nginx does by default.
func nginxEscape(text string) string { return strings.ReplaceAll(text, `"`, `\x22`) }

// backslashEscape escapes it as Apache and JSON do.
func backslashEscape(text string) string { return strings.ReplaceAll(text, `"`, `\"`) }

// seconds writes a duration to the millisecond.
func seconds(d time.Duration) string {
	return fmt.Sprintf("%d.%03d", d/time.Second, d.Milliseconds()%1000)
}

// fineSeconds writes a duration to the microsecond.
func fineSeconds(d time.Duration) string {
	return fmt.Sprintf("%d.%06d", d/time.Second, d.Microseconds()%1_000_000)
}

func appendCommon(out []byte, r *request, _ dice) []byte {
	out = fmt.Appendf(out, "%s - %s [", r.address, orDash(r.user))
	out = r.time.AppendFormat(out, apacheTime)
	return fmt.Appendf(out, `] "%s %s %s" %d %d`, r.method, r.url(), r.protocol, r.status, r.bytes)
}

func appendCombined(out []byte, r *request, d dice) []byte {
	return fmt.Appendf(appendCommon(out, r, d), ` "%s" "%s"`, orDash(r.referer), nginxEscape(r.agent))
}

// appendForwarded writes the format "main" of nginx's own packages.
func appendForwarded(out []byte, r *request, d dice) []byte {
	chain := "-"
	switch r.key % 10 {
	case 0:
		chain = fmt.Sprintf("192.168.1.%d", 2+r.key%200)
	case 1:
		chain = fmt.Sprintf("198.51.100.%d, 10.0.0.2", 2+r.key%200)
	}
	return fmt.Appendf(appendCombined(out, r, d), ` "%s"`, chain)
}

// appendTimed adds $request_time and $upstream_response_time.
func appendTimed(out []byte, r *request, d dice) []byte {
	return fmt.Appendf(appendCombined(out, r, d), " %s %s", seconds(r.duration), seconds(r.duration*9/10))
}

// appendVirtualHost writes Apache's vhost_combined.
func appendVirtualHost(out []byte, r *request, d dice) []byte {
	out = appendCommon(fmt.Appendf(out, "%s:443 ", r.host), r, d)
	return fmt.Appendf(out, ` "%s" "%s"`, orDash(r.referer), backslashEscape(r.agent))
}

func appendIngress(out []byte, r *request, d dice) []byte {
	return fmt.Appendf(appendCombined(out, r, d), " %d %s [default-%s-80] [] %s %d %s %d %s",
		r.received(), seconds(r.duration), r.service(), r.upstream, r.bytes, seconds(r.duration*9/10), r.status, d.token(lowerHex, 32))
}

const w3cHeader = "#Software: Microsoft Internet Information Services 10.0\n#Version: 1.0\n" +
	"#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs(Referer) " +
	"sc-status sc-substatus sc-win32-status sc-bytes time-taken\n"

func appendW3C(out []byte, r *request, _ dice) []byte {
	return fmt.Appendf(r.time.UTC().AppendFormat(out, sqlTime), " 10.0.0.4 %s %s %s 443 %s %s %s %s %d 0 0 %d %d",
		r.method, r.path, orDash(r.query), orDash(r.user), r.address, strings.ReplaceAll(r.agent, " ", "+"), orDash(r.referer),
		r.status, r.bytes, r.duration.Milliseconds())
}

// appendHAProxy writes "option httplog", as it comes through syslog.
func appendHAProxy(out []byte, r *request, d dice) []byte {
	out = r.time.Add(r.duration).AppendFormat(out, syslogTime)
	out = fmt.Appendf(out, " lb1 haproxy[1187]: %s:%d [", r.address, r.port)
	out = r.time.AppendFormat(out, "02/Jan/2006:15:04:05.000")
	connect, open := int64(d.IntN(3)), d.spread(4, 6)
	return fmt.Appendf(out, `] https-in~ %s/srv%d 0/0/%d/%d/%d %d %d - - ---- %d/%[8]d/%d/%d/0 0/0 "%s %s %s"`,
		r.service(), d.between(1, 6), connect, r.duration.Milliseconds(), connect+r.duration.Milliseconds(), r.status, r.bytes,
		open, open/3, open/9, r.method, r.url(), r.protocol)
}

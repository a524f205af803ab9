package loggen

import (
	"fmt"
	"strings"
	"time"
)

func (r *request) level() string {
	switch {
	case r.status >= 500:
		return "error"
	case r.status >= 400:
		return "warn"
	default:
		return "info"
	}
}

func appendCaddy(out []byte, r *request, d dice) []byte {
	out = fmt.Appendf(out, `{"level":"info","ts":%d.%06d,"logger":"http.log.access.log0","msg":"handled request",`+
		`"request":{"remote_ip":"%s","remote_port":"%d","client_ip":"%[3]s","proto":"%[5]s","method":"%s","host":"%s","uri":"%s","headers":{`,
		r.time.Unix(), r.time.Nanosecond()/1000, r.address, r.port, r.protocol, r.method, r.host, r.url())

	// Caddy writes headers in a map's order, which changes from line to line.
	headers := []string{`"User-Agent":["` + backslashEscape(r.agent) + `"]`, `"Accept":["*/*"]`, `"Accept-Encoding":["gzip, deflate, br"]`}
	if !r.isBot {
		headers = append(headers, `"Accept-Language":["zh-CN,zh;q=0.9,en;q=0.8"]`, `"Sec-Fetch-Site":["same-origin"]`)
	}
	if r.referer != "" {
		headers = append(headers, `"Referer":["`+r.referer+`"]`)
	}
	d.Shuffle(len(headers), func(i, j int) { headers[i], headers[j] = headers[j], headers[i] })

	return fmt.Appendf(out, `%s},"tls":{"resumed":%t,"version":772,"cipher_suite":4865,"proto":"h2","server_name":"%s"}},`+
		`"bytes_read":0,"user_id":"%s","duration":%s,"size":%d,"status":%d,`+
		`"resp_headers":{"Server":["Caddy"],"Alt-Svc":["h3=\":443\"; ma=2592000"],"Content-Length":["%[6]d"]}}`,
		strings.Join(headers, ","), r.views > 1, r.host, r.user, fineSeconds(r.duration), r.bytes, r.status)
}

func appendTraefik(out []byte, r *request, d dice) []byte {
	overhead := time.Duration(d.spread(20_000, 4))
	out = fmt.Appendf(out, `{"ClientAddr":"%s:%d","ClientHost":"%[1]s","ClientPort":"%[2]d","ClientUsername":"%s",`+
		`"DownstreamContentSize":%d,"DownstreamStatus":%d,"Duration":%d,"OriginContentSize":%[4]d,"OriginDuration":%[7]d,"OriginStatus":%[5]d,"Overhead":%[8]d,`,
		r.address, r.port, orDash(r.user), r.bytes, r.status, r.duration+overhead, r.duration, overhead)
	out = fmt.Appendf(out, `"RequestAddr":"%s","RequestContentSize":0,"RequestCount":%d,"RequestHost":"%[1]s","RequestMethod":"%[3]s",`+
		`"RequestPath":"%s","RequestPort":"-","RequestProtocol":"%s","RequestScheme":"https","RetryAttempts":0,`+
		`"RouterName":"%s@docker","ServiceAddr":"%s","ServiceName":"%[6]s@docker","ServiceURL":"http://%[7]s",`,
		r.host, r.serial, r.method, strings.ReplaceAll(r.url(), "&", `\u0026`), r.protocol, r.service(), r.upstream)
	out = fmt.Appendf(out, `"StartLocal":"%s","StartUTC":"%s","entryPointName":"websecure","level":"info","msg":"",`,
		r.time.Format(time.RFC3339Nano), r.time.UTC().Format(time.RFC3339Nano))
	if r.referer != "" {
		out = fmt.Appendf(out, `"request_Referer":"%s",`, strings.ReplaceAll(r.referer, "&", `\u0026`))
	}
	return fmt.Appendf(out, `"request_User-Agent":"%s","time":"%s"}`, backslashEscape(r.agent), r.time.Add(r.duration).Format(time.RFC3339))
}

// appendJSONLine writes an application's own log, in which some keys are nested and some come and go.
func appendJSONLine(out []byte, r *request, d dice) []byte {
	out = r.time.AppendFormat(append(out, `{"time":"`...), isoMillis)
	out = fmt.Appendf(out, `","level":"%s","service":"%s","ip":"%s","method":"%s","path":"%s","status":%d,"bytes":%d,"duration":%s,`,
		r.level(), r.service(), r.address, r.method, r.path, r.status, r.bytes, seconds(r.duration))
	if r.query != "" {
		out = fmt.Appendf(out, `"query":"%s",`, r.query)
	}
	if r.status >= 500 {
		out = fmt.Appendf(out, `"error":"upstream %s: \"connection reset\"",`, r.upstream)
	}
	return fmt.Appendf(out, `"trace":{"id":"%s","sampled":%t},"user_agent":"%s"}`, d.token(lowerHex, 16), d.percent(10), backslashEscape(r.agent))
}

func appendLogfmt(out []byte, r *request, d dice) []byte {
	out = r.time.AppendFormat(append(out, "time="...), isoMillis)
	out = fmt.Appendf(out, ` level=%s msg="request completed" service=%s ip=%s method=%s path=%s status=%d bytes=%d duration=%s trace=%s`,
		r.level(), r.service(), r.address, r.method, r.path, r.status, r.bytes, seconds(r.duration), d.token(lowerHex, 16))
	if r.user != "" {
		out = fmt.Appendf(out, " user=%s", r.user)
	}
	if r.status >= 500 {
		out = fmt.Appendf(out, ` error="upstream %s: \"connection reset\""`, r.upstream)
	}
	return out
}

const csvHeader = "time,ip,method,path,status,bytes,duration,referer,user_agent\n"

func appendCSV(out []byte, r *request, _ dice) []byte {
	agent := r.agent
	if strings.ContainsAny(agent, `,"`) {
		agent = `"` + strings.ReplaceAll(agent, `"`, `""`) + `"`
	}
	return fmt.Appendf(r.time.AppendFormat(out, sqlTime), ",%s,%s,%s,%d,%d,%s,%s,%s",
		r.address, r.method, r.path, r.status, r.bytes, seconds(r.duration), r.referer, agent)
}

package loggen

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	cipher    = "ECDHE-RSA-AES128-GCM-SHA256"
	arnPrefix = "arn:aws:elasticloadbalancing:ap-east-1:111122223333"
)

const cloudFrontHeader = "#Version: 1.0\n" +
	"#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) " +
	"cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id x-host-header cs-protocol cs-bytes time-taken " +
	"x-forwarded-for ssl-protocol ssl-cipher x-edge-response-result-type cs-protocol-version fle-status fle-encrypted-fields " +
	"c-port time-to-first-byte x-edge-detailed-result-type sc-content-type sc-content-len sc-range-start sc-range-end\n"

func appendCloudFront(out []byte, r *request, d dice) []byte {
	result := pick(d, "Hit", "Hit", "Hit", "Miss", "RefreshHit")
	if r.status >= 400 {
		result = "Error"
	}
	edges := [...]string{"HKG62-C1", "NRT57-P3", "SIN2-P1", "LAX50-C4", "FRA56-P7"}
	agent := strings.ReplaceAll(strings.ReplaceAll(r.agent, " ", "%20"), `"`, "%22")
	out = r.time.UTC().AppendFormat(out, "2006-01-02\t15:04:05")
	out = fmt.Appendf(out, "\t%s\t%d\t%s\t%s\td1a2b3c4example.cloudfront.net\t%s\t%d\t%s\t%s\t%s\t-\t%s\t%s==",
		edges[r.key%uint64(len(edges))], r.bytes, r.address, r.method, r.path, r.status, orDash(r.referer), agent,
		orDash(r.query), result, d.token(base64, 54))
	return fmt.Appendf(out, "\t%s\thttps\t%d\t%s\t-\tTLSv1.3\tTLS_AES_128_GCM_SHA256\t%s\t%s\t-\t-\t%d\t%[3]s\t%[4]s\ttext/html\t%[7]d\t-\t-",
		r.host, r.received(), seconds(r.duration), result, r.protocol, r.port, r.bytes)
}

// appendBalanced writes the fields that both kinds of load balancer share, from the client to the TLS version.
func appendBalanced(out []byte, r *request, d dice, format func(time.Duration) string) []byte {
	overhead := func() string { return format(time.Duration(d.spread(20, 7)) * time.Microsecond) }
	return fmt.Appendf(out, `%s:%d %s %s %s %s %d %[7]d %d %d "%s https://%s:443%s %s" "%s" %s TLSv1.2`,
		r.address, r.port, r.upstream, overhead(), format(r.duration), overhead(), r.status, r.received(), r.bytes,
		r.method, r.host, r.url(), r.protocol, nginxEscape(r.agent), cipher)
}

func appendELB(out []byte, r *request, d dice) []byte {
	out = append(r.time.UTC().AppendFormat(out, isoMicros), " web-lb "...)
	return appendBalanced(out, r, d, fineSeconds)
}

func appendALB(out []byte, r *request, d dice) []byte {
	kind := "https "
	if r.protocol == "HTTP/2.0" {
		kind = "h2 "
	}
	out = r.time.UTC().AppendFormat(append(out, kind...), isoMicros)
	out = appendBalanced(append(out, " app/web-lb/7d1e40b9a2c35f68 "...), r, d, seconds)
	return fmt.Appendf(out, ` %s:targetgroup/%s/3b8f06c1d94e72a5 "Root=1-%08x-%s" "%s" "session-reused" 0 %s "forward" "-" "-" "%s" "%d" "-" "-" TID_%016x%016x`,
		arnPrefix, r.service(), r.time.Unix(), d.token(lowerHex, 24), r.host, r.time.Add(-r.duration).UTC().Format(isoMicros),
		r.upstream, r.status, r.id, r.key)
}

func appendS3(out []byte, r *request, d dice) []byte {
	const owner = "5d0c41e7b39a86f2c7d1e05a94b3f8627ac09e15d4b7382f6c1a9e0d57b4f283"
	problem := "-"
	switch {
	case r.status == http.StatusNotFound:
		problem = "NoSuchKey"
	case r.status >= 400:
		problem = strings.ReplaceAll(http.StatusText(r.status), " ", "")
	}
	sent := "-"
	if r.bytes > 0 {
		sent = fmt.Sprint(r.bytes)
	}
	out = r.time.UTC().AppendFormat(append(out, owner+" site-assets ["...), apacheTime)
	out = fmt.Appendf(out, `] %s - %s REST.%s.OBJECT %s "%[3]s %[5]s HTTP/1.1" %d %s %s %[8]s %d %d "%s" "%s"`,
		r.address, d.token(upper36, 16), r.method, orDash(r.path[1:]), r.url(), r.status, problem, sent,
		r.duration.Milliseconds(), r.duration.Milliseconds()/2, orDash(r.referer), nginxEscape(r.agent))
	return fmt.Appendf(out, " - %s= - %s - site-assets.s3.ap-east-1.amazonaws.com TLSv1.2 - -", d.token(base64, 75), cipher)
}

package loggen

import (
	"fmt"
	"strconv"
)

// event is what a server's daemon tells syslog.
type event struct {
	priority, pid      int // the kernel has no pid
	host, app, message string
}

func (w *world) nextEvent() event {
	v := w.nextVisit()
	e := event{pid: w.spread(300, 8), host: "node" + strconv.Itoa(1+w.skewed(4, 40))}
	user := favour(w.dice, []string{"root", "deploy", "admin", "git", "backup", "postgres", "test"})
	switch kind := w.IntN(100); {
	case kind < 30:
		e.priority, e.app = 38, "sshd"
		e.message = fmt.Sprintf("%s for %s from %s port %d ssh2",
			pick(w.dice, "Failed password", "Failed password", "Accepted publickey"), user, v.address, w.between(1024, 65535))
	case kind < 48:
		e.priority, e.app, e.pid = 30, "systemd", 1
		e.message = fmt.Sprintf("Started session-%d.scope - Session %[1]d of User %s.", w.serial/7, user)
	case kind < 66:
		e.priority, e.app, e.pid = 4, "kernel", 0
		e.message = fmt.Sprintf("[UFW BLOCK] IN=eth0 OUT= SRC=%s DST=10.0.0.4 LEN=%d TTL=%d PROTO=TCP SPT=%d DPT=%d SYN",
			v.address, w.between(40, 60), w.between(40, 250), w.between(1024, 65535), pick(w.dice, 23, 445, 3306, 3389, 6379))
	case kind < 78:
		e.priority, e.app = 78, "CRON"
		e.message = fmt.Sprintf("(%s) CMD (/usr/local/bin/check-%s --quiet)", user, favour(w.dice, subjects))
	case kind < 88:
		e.priority, e.app = 22, "postfix/smtpd"
		e.message = fmt.Sprintf("%s from unknown[%s]", pick(w.dice, "connect", "disconnect"), v.address)
	default:
		e.priority, e.app = pick(w.dice, 134, 134, 132, 131), favour(w.dice, subjects)+"-worker"
		e.message = fmt.Sprintf("job %s for %s took %d ms", w.token(lowerHex, 12), joinURL(w.decorate(w.sitePage())), w.spread(2, 10))
	}
	return e
}

func appendSyslog3164(out []byte, w *world) []byte {
	e := w.nextEvent()
	out = fmt.Appendf(w.now.AppendFormat(out, syslogTime), " %s %s", e.host, e.app)
	if e.pid > 0 {
		out = fmt.Appendf(out, "[%d]", e.pid)
	}
	return append(append(out, ": "...), e.message...)
}

func appendSyslog5424(out []byte, w *world) []byte {
	e := w.nextEvent()
	pid, data := "-", "-"
	if e.pid > 0 {
		pid = strconv.Itoa(e.pid)
	}
	if w.percent(20) {
		data = fmt.Sprintf(`[meta sequenceId="%d"]`, w.serial)
	}
	out = w.now.AppendFormat(fmt.Appendf(out, "<%d>1 ", e.priority), isoMicros)
	return fmt.Appendf(out, " %s %s %s - %s %s", e.host, e.app, pid, data, e.message)
}

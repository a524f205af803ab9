package parse

// syslogKeys are in the order of syslogHeader's spans.
var syslogKeys = [...]string{"priority", "time", "host", "app", "pid", "msgid", "structured_data", "message"}

// The keys of a syslog header that comes before another syntax.
const (
	prefixTimeKey = "syslog_time"
	prefixHostKey = "syslog_host"
)

type syslog struct {
	*Parser
	reader headerReader
	header syslogHeader
	kept   []keptSpan
}

// keptSpan is a part of the header that goes to a cell.
type keptSpan struct {
	from *span
	to   []span
}

func newSyslog(p *Parser) (syntax, error) {
	s := &syslog{Parser: p}
	h := &s.header
	for i, from := range [len(syslogKeys)]*span{&h.priority, &h.time, &h.host, &h.app, &h.pid, &h.id, &h.data, &h.message} {
		if to := p.cellOf(syslogKeys[i]); to != p.discard {
			s.kept = append(s.kept, keptSpan{from, to.spans})
		}
	}
	return s, nil
}

func (s *syslog) prepare() { s.reader.reset(s.text) }

func (s *syslog) split(lines []line) { s.splitEach(lines, s) }

func (s *syslog) match(l line, row int) failure {
	failed := s.reader.read(&s.header, l)
	for _, kept := range s.kept {
		// Loading a span whole, just after its halves were stored, would stall.
		kept.to[row].start = kept.from.start
		kept.to[row].end = kept.from.end
	}
	return failed
}

// syslogPrefix has the cells of a header that comes before another syntax. They are never extra.
type syslogPrefix struct {
	headerReader
	time, host, otherwise *cell
}

func (p *Parser) newSyslogPrefix() *syslogPrefix {
	if p.spec.Prefix != Syslog {
		return nil
	}
	prefix := &syslogPrefix{time: p.wantedCell(prefixTimeKey), host: p.wantedCell(prefixHostKey)}
	if p.spec.Otherwise != "" {
		prefix.otherwise = p.cellOf(p.spec.Otherwise)
	}
	return prefix
}

// set stores a header, and reports whether the line is a row.
func (s *syslogPrefix) set(header *syslogHeader, row int, otherShape bool) bool {
	if s.time != nil {
		s.time.spans[row] = header.time
	}
	if s.host != nil {
		s.host.spans[row] = header.host
	}
	if otherShape && s.otherwise != nil {
		s.otherwise.spans[row] = header.message
	}
	return !otherShape || s.otherwise != nil
}

name: w3c
description: The W3C extended log format, as IIS writes it
extends: web
zone: UTC
parse: {syntax: delimited, header: w3c, escapes: none}
detect: {priority: 1}
fields:
  - {name: ip, key: c-ip, optional: true}
  - {name: user, key: cs-username, optional: true}
  - {name: time, type: time, from: [_date, _time], join: " "}
  - {name: method, key: cs-method}
  - {name: url, from: [_url, _joined]}
  - {name: protocol, key: cs-version, optional: true}
  - {name: status, key: sc-status, type: int}
  - {name: bytes, key: sc-bytes, type: int, bytes: true, optional: true}
  - {name: referer, key: cs(referer), optional: true}
  - {name: user_agent, key: cs(user-agent), decode: plus, optional: true}
  - {name: host, key: cs-host, optional: true}
  - {name: forwarded_for, key: x-forwarded-for, decode: plus, optional: true}
  - {name: duration, from: [_milliseconds, _seconds], optional: true}
  - {name: _date, key: date, internal: true}
  - {name: _time, key: time, internal: true}
  - {name: _url, key: cs-uri, internal: true}
  - {name: _path, key: cs-uri-stem, internal: true}
  - {name: _query, key: cs-uri-query, internal: true}
  - {name: _joined, from: [_path, _query], join: "?", internal: true}
  - {name: _url_path, from: _url, part: path, internal: true}
  - {name: _url_query, from: _url, part: query, internal: true}
  # The standard has seconds with a fraction; IIS writes whole milliseconds.
  - {name: _milliseconds, key: time-taken, match: '^(\d+)$', type: duration, unit: ms, internal: true}
  - {name: _seconds, key: time-taken, type: duration, internal: true}

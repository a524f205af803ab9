name: haproxy
description: HAProxy's HTTP and TCP logs, with or without a syslog header
extends: web
parse:
  syntax: pattern
  prefix: syslog
  # Lines about HAProxy itself are rows with a message.
  otherwise: message
  patterns:
    - '$client [$accepted] $frontend $backend/$server $receive_ms/$queue_ms/$connect_ms/$response_ms/$total $status $bytes $request_cookie $response_cookie $termination $connections $queues "$request"'
    - '$client [$accepted] $frontend $backend/$server $queue_ms/$connect_ms/$total $bytes $termination $connections $queues'
    - '$client [$accepted] $frontend/$listener: $message'
  nulls: ["-", "-1", ""]
  escapes: none
detect: {priority: 5, where: "client_port IS NOT NULL OR message LIKE 'Proxy % started.'"}
fields:
  - {name: ip, from: _client, part: address}
  - {name: time, type: time, from: [_accepted, _logged]}
  - {name: bytes, type: int, bytes: true}
  - {name: user_agent, from: request_headers, part: captured_agent, decode: hash, optional: true}
  - {name: duration, key: total, type: duration, unit: ms}
  - {name: client_port, type: int, from: _client, part: port}
  - {name: frontend, match: '^([^~]+)'}
  - {name: backend}
  - {name: server}
  - {name: termination}
  - {name: request_headers, from: _captures, match: '\{([^}]*)', optional: true}
  - {name: message}
  - {name: _request, key: request, decode: hash, internal: true}
  - {name: _client, key: client, internal: true}
  - {name: _accepted, key: accepted, internal: true}
  # A syslog time without its year would lie years away from the requests' times.
  - {name: _logged, key: syslog_time, match: '^\d.*', internal: true}
  # Captured headers, in braces, come after the queues.
  - {name: _captures, key: queues, internal: true, extra: queues}
report:
  panels:
    - {name: backend, title: Backends, title_zh: 后端, where: "backend IS NOT NULL", by: [backend, server], measures: [{sum: error, as: errors}, {avg: duration}], sort: count}
    - {name: termination, title: Termination states, title_zh: 终止状态, where: "termination IS NOT NULL", by: [termination]}

name: caddy
description: Caddy's JSON access log
extends: web
parse: {syntax: json, nulls: [""]}
detect: {priority: 5, where: "url IS NOT NULL AND ip IS NOT NULL AND time IS NOT NULL"}
fields:
  - {name: ip, from: [_peer, _old_peer]}
  - {name: user, key: user_id}
  - {name: time, key: ts, type: time}
  - {name: method, key: request.method}
  - {name: url, key: request.uri}
  - {name: path, from: url, part: path}
  - {name: query, from: url, part: query}
  - {name: protocol, key: request.proto}
  - {name: bytes, key: size, type: int, bytes: true}
  - {name: referer, key: request.headers.Referer.0}
  - {name: user_agent, key: request.headers.User-Agent.0}
  - {name: host, key: request.host}
  - {name: forwarded_for, key: request.headers.X-Forwarded-For.0, optional: true}
  - {name: _peer, key: request.remote_ip, internal: true}
  - {name: _old_peer, key: request.remote_addr, part: address, internal: true}

name: traefik
description: Traefik's JSON access log
extends: web
parse: {syntax: json, nulls: ["", "-"]}
detect: {priority: 5, where: "url IS NOT NULL AND status IS NOT NULL"}
fields:
  - {name: ip, key: ClientHost}
  - {name: user, key: ClientUsername}
  - {name: time, type: time, from: [_start_utc, _start_local, _logged]}
  - {name: method, key: RequestMethod}
  - {name: url, key: RequestPath}
  - {name: path, from: url, part: path}
  - {name: query, from: url, part: query}
  - {name: protocol, key: RequestProtocol}
  - {name: status, key: DownstreamStatus, type: int}
  - {name: bytes, key: DownstreamContentSize, type: int, bytes: true}
  - {name: referer, key: request_Referer, optional: true}
  - {name: user_agent, key: request_User-Agent, optional: true}
  - {name: host, key: RequestHost}
  - {name: forwarded_for, key: request_X-Forwarded-For, optional: true}
  - {name: duration, key: Duration, type: duration, unit: ns}
  - {name: router, key: RouterName}
  - {name: service, key: ServiceName}
  - {name: _start_utc, key: StartUTC, internal: true}
  - {name: _start_local, key: StartLocal, internal: true}
  - {name: _logged, key: time, internal: true}
report:
  panels:
    - {name: service, title: Services, title_zh: 服务, by: [service], measures: [{sum: error, as: errors}, {avg: duration}], sort: count}

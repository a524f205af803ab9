name: cloudfront
description: Amazon CloudFront's standard access log
extends: w3c
detect: {priority: 5, where: edge_location IS NOT NULL}
fields:
  - {name: protocol, key: cs-protocol-version, optional: true}
  - {name: referer, key: cs(referer), decode: url}
  # Older logs encode a space twice, as %2520.
  - {name: user_agent, key: cs(user-agent), decode: [url, url]}
  - {name: host, from: [_asked_host, distribution]}
  - {name: forwarded_for, key: x-forwarded-for, decode: url, optional: true}
  - {name: duration, key: time-taken, type: duration, optional: true}
  - {name: distribution, key: cs(host)}
  - {name: edge_location, key: x-edge-location}
  - {name: edge_result, key: x-edge-result-type}
  - {name: _path, key: cs-uri-stem, decode: url, internal: true}
  - {name: _query, key: cs-uri-query, decode: url, internal: true}
  - {name: _asked_host, key: x-host-header, internal: true}
report:
  panels:
    - {name: cache, title: Cache results, title_zh: 缓存结果, by: [edge_result], measures: [{sum: bytes, as: bytes}], sort: count}
    - {name: edge, title: Edge locations, title_zh: 边缘节点, by: [edge_location]}

name: keyed
description: The usual keys and panels of logs that name their own fields, for other formats to extend
infer: true
known:
  - {name: time, type: time, from: [timestamp, "@timestamp", ts, t, datetime, date, time_local, time_iso8601, msec, event_time, created_at]}
  - {name: ip, from: [client_ip, clientip, remote_addr, remote_ip, remote_address, ip_address, source_ip, src_ip]}
  - {name: method, from: [request_method, http_method]}
  - {name: url, from: [request_uri, uri, request_url]}
  - {name: path, from: [url], part: path}
  - {name: status, type: int, from: [status_code, http_status, response_status]}
  - {name: bytes, type: int, bytes: true, from: [body_bytes_sent, bytes_sent]}
  - {name: referer, from: [referrer, http_referer, http_referrer]}
  - {name: user_agent, from: [http_user_agent, useragent, ua]}
  - {name: forwarded_for, from: [http_x_forwarded_for, x_forwarded_for]}
  - {name: level, from: [lvl, severity, log_level, loglevel]}
  - {name: message, from: [msg]}
roles: {time: time, address: ip, url: path, referer: referer, user_agent: user_agent, visitor: [ip, user_agent]}
report:
  totals: [{sum: bytes, as: bytes}]
  panels:
    - {name: level, title: Levels, title_zh: 级别, by: [level]}
    - {name: message, title: Repeated messages, title_zh: 重复的消息, by: [message]}
    - {name: path, title: Paths, title_zh: 路径, by: [path]}
    - {name: status, title: Status, title_zh: 状态, by: [status]}
    - {name: ip, title: Addresses, title_zh: 访问地址, by: [ip]}
    - {name: referer, title: Referring sites, title_zh: 来源网站, where: "referer_host IS NOT NULL", by: [referer_host]}
    - {name: country, title: Countries, title_zh: 国家和地区, by: [country]}
    - {name: browser, title: Browsers, title_zh: 浏览器, by: [browser]}

name: web
description: The fields and panels that all web logs share, for other formats to extend
family: web
parse:
  nulls: ["-"]
  escapes: server
fields:
  - {name: ip}
  - {name: user}
  - {name: time, type: time}
  - {name: method, from: [_method, _request_method]}
  - {name: url, from: [_url, _request_url]}
  - {name: path, from: [_path, _url_path]}
  - {name: query, from: [_query, _url_query]}
  - {name: protocol, from: [_protocol, _request_protocol]}
  - {name: status, type: int}
  - {name: bytes, type: int, bytes: true, default: "0"}
  - {name: referer}
  - {name: user_agent}
  - {name: host}
  - {name: forwarded_for}
  - {name: duration, type: duration}
  - {name: error, when: "status >= 400", hidden: true}
  - name: page_view
    hidden: true
    when: >-
      method = 'GET' AND (status BETWEEN 200 AND 299 OR status = 304) AND bot IS NOT TRUE
      AND (_extension IS NULL OR _extension NOT IN (
      'css', 'js', 'mjs', 'map', 'json', 'xml', 'txt', 'rss', 'atom', 'webmanifest', 'wasm', 'swf',
      'png', 'jpg', 'jpeg', 'gif', 'ico', 'svg', 'webp', 'avif', 'bmp', 'tif', 'tiff', 'woff', 'woff2', 'ttf', 'otf', 'eot',
      'mp3', 'mp4', 'm4a', 'm4s', 'm3u8', 'ts', 'flv', 'webm', 'ogg', 'wav', 'avi', 'mov',
      'pdf', 'zip', 'gz', 'tgz', 'bz2', 'xz', 'tar', 'rar', '7z', 'jar', 'apk', 'exe', 'dmg', 'iso', 'deb', 'rpm'))
  # A log has either the request line or its parts.
  - {name: _request, key: request, internal: true}
  - {name: _malformed, from: _request, part: malformed_request, internal: true, extra: request}
  - {name: _request_method, from: _request, part: method, internal: true}
  - {name: _request_url, from: _request, part: url, internal: true}
  - {name: _request_protocol, from: _request, part: protocol, internal: true}
  - {name: _method, key: method, internal: true}
  - {name: _url, key: url, internal: true}
  - {name: _path, key: path, internal: true}
  - {name: _query, key: query, internal: true}
  - {name: _protocol, key: protocol, internal: true}
  - {name: _url_path, from: url, part: path, internal: true}
  - {name: _url_query, from: url, part: query, internal: true}
  - {name: _extension, from: path, part: extension, internal: true}
roles: {time: time, address: ip, url: path, referer: referer, user_agent: user_agent, visitor: [ip, user_agent], page_view: page_view}
report:
  counts: requests
  totals: [{sum: page_view, as: page_views}, {sum: bytes, as: bytes}, {sum: error, as: errors}]
  panels:
    - {name: page, title: Pages, title_zh: 页面, where: page_view, by: [path]}
    - {name: path, title: Requests, title_zh: 请求, by: [path], measures: [{sum: bytes, as: bytes}], sort: count}
    - {name: status, title: Status codes, title_zh: 状态码, by: [status]}
    - {name: not_found, title: Not found, title_zh: 未找到的页面, where: "status = 404", by: [path]}
    - {name: ip, title: Addresses, title_zh: 访问地址, by: [ip], measures: [{sum: bytes, as: bytes}], sort: count}
    - {name: host, title: Hosts, title_zh: 主机, by: [host]}
    - {name: referer, title: Referring sites, title_zh: 来源网站, where: "referer_host IS NOT NULL", by: [referer_host]}
    - {name: country, title: Countries, title_zh: 国家和地区, by: [country]}
    - {name: province, title: Provinces of China, title_zh: 省份, where: "country_code IN ('CN', 'HK', 'MO', 'TW') OR country_code IS NULL", by: [province], all: true}
    - {name: browser, title: Browsers, title_zh: 浏览器, where: "bot IS NOT TRUE", by: [browser]}
    - {name: os, title: Systems, title_zh: 操作系统, where: "bot IS NOT TRUE", by: [os]}
    - {name: bot, title: Bots, title_zh: 爬虫, where: bot, by: [browser]}
    - {name: hour, title: Hours of the day, title_zh: 时段分布, by: [hour], all: true}
    - {name: slow, title: Most time spent, title_zh: 耗时最多的请求, where: "duration IS NOT NULL", by: [path], measures: [{sum: duration}, {avg: duration}, {max: duration}]}

name: course
description: A course site's views of videos and articles, raw or cleaned
zone: Asia/Shanghai
parse:
  syntax: delimited
  delimiter: ","
  columns: [ip, time, day, traffic, type, id]
  nulls: ["", '\N']
detect:
  priority: 5
  where: type IN ('video', 'article') OR ip LIKE '%.%.%.%' AND time IS NOT NULL AND day BETWEEN 1 AND 31 AND id IS NOT NULL
fields:
  - {name: ip}
  - {name: time, type: time}
  - {name: day, type: int}
  - {name: traffic, type: int, bytes: true}
  - {name: type}
  - {name: id, type: int}
roles: {time: time, address: ip, visitor: [ip]}
report:
  counts: views
  totals: [{sum: traffic, as: traffic}]
  panels:
    - {name: video, title: Videos, title_zh: 视频, where: "type = 'video'", by: [id], measures: [{distinct: visitor, as: visitors}], sort: count}
    - {name: article, title: Articles, title_zh: 文章, where: "type = 'article'", by: [id], measures: [{distinct: visitor, as: visitors}], sort: count}
    - {name: ip, title: By address, title_zh: 按地址, by: [type, id, ip]}
    - {name: city, title: Within each city, title_zh: 各城市, per: [city], by: [type, id]}
    - {name: traffic, title: By traffic, title_zh: 按流量, by: [type, id], measures: [{sum: traffic}]}

name: course-nginx
description: A course site's nginx log, with the host, the request body and upstream timings
extends: web
parse:
  syntax: pattern
  patterns:
    - '$ip $ident $user [$time] "$request" $status $bytes "$host" "$referer" $request_body "$user_agent" "$forwarded_for" $upstream_addr $upstream_status $upstream_response_time $duration'
  lists: [upstream_addr, upstream_status, upstream_response_time]
detect: {priority: 5, where: "host IS NULL OR host NOT LIKE '%/%'"}
fields:
  - {name: type, from: referer, match: '/(video|article)/(\d+)'}
  - {name: id, type: int, from: referer, match: '/(video|article)/(\d+)', group: 2}
  - {name: request_body, hidden: true}
  - {name: upstream_addr}
  - {name: upstream_status}
  - {name: upstream_response_time, type: duration}
report:
  panels:
    - {name: video, title: Videos, title_zh: 视频, where: "type = 'video'", by: [id], measures: [{distinct: visitor, as: visitors}], sort: count}
    - {name: article, title: Articles, title_zh: 文章, where: "type = 'article'", by: [id], measures: [{distinct: visitor, as: visitors}], sort: count}

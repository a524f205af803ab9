name: ingress-nginx
description: The default access log of the Kubernetes ingress-nginx controller
extends: web
parse:
  syntax: pattern
  patterns:
    - '$ip $ident $user [$time] "$request" $status $bytes "$referer" "$user_agent" $request_length $duration [$upstream] [$alternative_upstream] $upstream_addr $upstream_response_length $upstream_response_time $upstream_status $request_id'
  lists: [upstream_addr, upstream_response_length, upstream_response_time, upstream_status]
  tail: rest
  nulls: ["-", ""]
detect: {priority: 5}
fields:
  - {name: request_length, type: int, bytes: true}
  - {name: upstream}
  - {name: upstream_addr}
  - {name: upstream_status}
  - {name: upstream_response_time, type: duration}
  - {name: request_id}
report:
  panels:
    - {name: upstream, title: Upstreams, title_zh: 上游服务, by: [upstream], measures: [{sum: error, as: errors}, {avg: duration}], sort: count}

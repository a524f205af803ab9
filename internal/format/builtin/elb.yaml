name: elb
description: The access log of an AWS Classic Load Balancer
extends: web
zone: UTC
parse:
  syntax: pattern
  patterns:
    - '$time $balancer $client $target $request_time $target_time $response_time $status $target_status $received_bytes $bytes "$request" "$user_agent" $ssl_cipher $ssl_protocol'
    - '$time $balancer $client $target $request_time $target_time $response_time $status $target_status $received_bytes $bytes "$request"'
  tail: rest
  # A time of -1 means that the request never reached a target, or got no answer.
  nulls: ["-", "-1", "- - - "]
detect: {priority: 4, where: "time IS NOT NULL AND client_port IS NOT NULL"}
fields:
  - {name: ip, from: _client, part: address}
  - {name: host, from: url, part: host}
  - {name: duration, from: [request_time, target_time, response_time], sum: true}
  - {name: balancer}
  - {name: client_port, type: int, from: _client, part: port}
  - {name: target}
  - {name: target_status, type: int}
  - {name: received_bytes, type: int, bytes: true}
  - {name: request_time, type: duration}
  - {name: target_time, type: duration}
  - {name: response_time, type: duration}
  - {name: ssl_cipher}
  - {name: ssl_protocol}
  - {name: _client, key: client, internal: true}
report:
  panels:
    - {name: target, title: Targets, title_zh: 后端, by: [target], measures: [{sum: error, as: errors}, {avg: duration}], sort: count}

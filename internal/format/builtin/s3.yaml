name: s3
description: Amazon S3's server access log
extends: web
parse:
  syntax: pattern
  patterns:
    - '$owner $bucket [$time] $ip $user $request_id $operation $object "$request" $status $error_code $bytes $object_size $duration $turnaround_time "$referer" "$user_agent" $version_id $host_id $signature_version $ssl_cipher $authentication $host $ssl_protocol'
    - '$owner $bucket [$time] $ip $user $request_id $operation $object "$request" $status $error_code $bytes $object_size $duration $turnaround_time "$referer" "$user_agent"'
    # What S3 does itself, such as a copy or an expiry, has hyphens without quotes.
    - '$owner $bucket [$time] $ip $user $request_id $operation $object - $status $error_code $bytes $object_size $duration $turnaround_time $referer $user_agent'
  tail: rest
detect: {priority: 5, where: "operation LIKE '%.%.%'"}
fields:
  - {name: host, optional: true}
  - {name: duration, type: duration, unit: ms}
  - {name: bucket}
  - {name: operation}
  - {name: object}
  - {name: object_size, type: int, bytes: true}
  - {name: error_code}
  - {name: request_id}
report:
  panels:
    - {name: operation, title: Operations, title_zh: 操作, by: [operation]}
    - {name: object, title: Objects by bytes sent, title_zh: 对象流量, where: "object IS NOT NULL", by: [bucket, object], measures: [{sum: bytes, as: bytes}]}
    - {name: user, title: Requesters, title_zh: 请求者, by: [user]}

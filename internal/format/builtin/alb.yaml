name: alb
description: The access log of an AWS Application Load Balancer
extends: elb
parse:
  patterns:
    - '$scheme $time $balancer $client $target $request_time $target_time $response_time $status $target_status $received_bytes $bytes "$request" "$user_agent" $ssl_cipher $ssl_protocol $target_group "$trace_id" "$domain_name" "$certificate" $rule_priority $request_creation_time "$actions" "$redirect_url" "$error_reason"'
    - '$scheme $time $balancer $client $target $request_time $target_time $response_time $status $target_status $received_bytes $bytes "$request" "$user_agent" $ssl_cipher $ssl_protocol $target_group "$trace_id"'
detect: {priority: 5}
fields:
  - {name: scheme}
  - {name: target_group}
  - {name: trace_id}
  - {name: actions, optional: true}
  - {name: error_reason, optional: true}

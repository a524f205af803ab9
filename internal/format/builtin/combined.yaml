name: combined
description: Apache's and nginx's combined log format, with any X-Forwarded-For or timings after it
extends: common
parse:
  patterns:
    - '$ip $ident $user [$time] "$request" $status $bytes "$referer" "$user_agent"'
  # A host where the referer should be, then the referer, and the user agent further on.
  shifted: {key: referer, lacks: /, regex: '^[^"]*" "(?:\w+://[^"]*" |[^"/]*" .*"[^"]*(?:/|" "))'}
detect:
  priority: 1
  where: "TRUE"

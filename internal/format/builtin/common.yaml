name: common
description: Apache's and nginx's common log format
extends: web
parse:
  syntax: pattern
  patterns:
    - '$ip $ident $user [$time] "$request" $status $bytes'
  lists: [ip]
  tail: rest
detect:
  priority: 2
  where: _rest IS NULL OR _rest NOT LIKE '"%" "%'
checks:
  - {where: "user IS NULL OR user NOT LIKE '- %' AND user NOT LIKE '% -'", otherwise: "more words stand before the time than an address, an ident and a user"}
fields:
  - {name: _rest, key: rest, internal: true, extra: rest}
  - {name: forwarded_for, from: _rest, part: forwarded_for, optional: true}
  - {name: duration, type: duration, from: _rest, part: request_time, optional: true}

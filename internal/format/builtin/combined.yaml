name: combined
description: Apache's and nginx's combined log format, with any X-Forwarded-For or timings after it
extends: common
parse:
  patterns:
    - '$ip $ident $user [$time] "$request" $status $bytes "$referer" "$user_agent"'
detect:
  priority: 1
  where: "TRUE"
checks:
  - {where: "user IS NULL OR user NOT LIKE '- %' AND user NOT LIKE '% -'", otherwise: "more words stand before the time than an address, an ident and a user"}
  - where: _rest IS NULL OR referer IS NULL OR referer = '' OR referer LIKE '%/%' OR user_agent NOT LIKE 'http%' AND _rest NOT LIKE '%"%/%"%'
    otherwise: what stands in the referer's place is not a URL, and the user agent seems to come later

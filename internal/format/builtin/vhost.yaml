name: vhost
description: The common or combined log format with the virtual host first, as Apache's vhost_combined
extends: combined
parse:
  patterns:
    - '$host $ip $ident $user [$time] "$request" $status $bytes "$referer" "$user_agent"'
    - '$host $ip $ident $user [$time] "$request" $status $bytes'
detect:
  priority: 3
  where: ip LIKE '%.%' OR ip LIKE '%:%'
fields:
  - {name: _server, key: host, internal: true}
  - {name: host, from: _server, part: address}
  - {name: port, type: int, from: _server, part: port, optional: true}
  - {name: referer, optional: true}
  - {name: user_agent, optional: true}

name: syslog
description: Syslog by RFC 3164 or RFC 5424, or with rsyslog's ISO times
parse: {syntax: syslog}
detect: {priority: -1}
fields:
  - {name: time, type: time}
  - {name: host}
  - {name: app}
  - {name: pid, type: int}
  - {name: facility, key: priority, part: facility}
  - {name: severity, key: priority, part: severity}
  - {name: message}
  - {name: priority, type: int, hidden: true}
roles: {time: time}
report:
  counts: events
  totals: [{distinct: host, as: hosts}, {distinct: app, as: programs}]
  panels:
    - {name: app, title: Programs, title_zh: 程序, by: [app]}
    - {name: host, title: Hosts, title_zh: 主机, by: [host]}
    - {name: severity, title: Severities, title_zh: 严重程度, where: "severity IS NOT NULL", by: [severity]}
    - {name: facility, title: Facilities, title_zh: 设施, where: "facility IS NOT NULL", by: [facility]}
    - {name: message, title: Repeated messages, title_zh: 重复的消息, by: [app, message]}

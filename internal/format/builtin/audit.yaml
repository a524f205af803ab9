name: audit
description: A network appliance's syslog, with a JSON object in each line
zone: Asia/Shanghai
parse:
  syntax: json
  prefix: syslog
  otherwise: message
detect:
  priority: 5
  where: >-
    dt NOT LIKE '____-__-__%' AND (type IS NOT NULL OR level IS NOT NULL OR id IS NOT NULL OR time IS NOT NULL OR source_ip IS NOT NULL)
    OR source_ip IS NOT NULL AND (time IS NOT NULL OR subject IS NOT NULL OR account IS NOT NULL) AND (type IS NOT NULL OR source_mac IS NOT NULL)
fields:
  - {name: dt}
  - {name: level, type: int}
  - {name: id, type: int}
  - {name: type}
  - {name: time, type: time}
  - {name: source_ip, key: source.ip}
  - {name: source_port, key: source.port, type: int}
  - {name: source_mac, key: source.mac}
  - {name: destination_ip, key: destination.ip}
  - {name: destination_port, key: destination.port, type: int}
  - {name: destination_mac, key: destination.mac}
  - {name: user}
  - {name: account}
  - {name: protocol}
  - {name: message}
  - {name: subject}
  - {name: repeat_count, key: count, type: int}
roles: {time: time, address: source_ip, visitor: [source_ip]}
report:
  counts: events
  panels:
    - {name: type, title: Types, title_zh: 类型, by: [type]}
    - {name: subject, title: Subjects, title_zh: 主题, where: "subject IS NOT NULL", by: [subject]}
    - {name: source, title: Sources, title_zh: 源地址, by: [source_ip]}
    - {name: destination, title: Destinations, title_zh: 目的地址, by: [destination_ip, destination_port]}
    - {name: account, title: Accounts, title_zh: 账号, where: "account IS NOT NULL", by: [account]}
    - {name: level, title: Levels, title_zh: 级别, by: [level]}
    - {name: protocol, title: Protocols, title_zh: 协议, by: [protocol]}

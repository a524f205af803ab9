name: track
description: A shop's tracking log, of 52 or 36 fields separated by \x01
zone: Asia/Shanghai
parse:
  syntax: delimited
  delimiter: "\x01"
  cells: [52, 36]
  columns: [
    id, url, referer, keyword, type, guid, tracker_page_id, module_id, link_id, attached_info, session_id,
    tracker_u, tracker_type, ip, tracker_src, cookie, order_code, time, end_user_id, first_link,
    session_view_no, product_id, merchant_id, province_id, city_id, fee, edm_activity, edm_email, edm_job_id,
    user_agent, platform, internal_keyword, result_sum, current_page, link_position, button_position]
  nulls: ["", '\N', "null"]
  escapes: none
detect:
  priority: 5
  where: url LIKE '%/%' OR ip LIKE '%.%'
fields:
  - {name: id, type: int}
  - {name: url}
  - {name: referer}
  - {name: keyword}
  - {name: type}
  - {name: guid}
  - {name: tracker_page_id}
  - {name: module_id}
  - {name: link_id}
  - {name: attached_info}
  - {name: session_id}
  - {name: tracker_u}
  - {name: tracker_type}
  - {name: ip}
  - {name: tracker_src}
  - {name: cookie}
  - {name: order_code}
  - {name: time, type: time}
  - {name: end_user_id}
  - {name: first_link}
  - {name: session_view_no}
  - {name: product_id}
  - {name: merchant_id}
  - {name: province_id}
  - {name: city_id}
  - {name: fee}
  - {name: edm_activity}
  - {name: edm_email}
  - {name: edm_job_id}
  - {name: user_agent}
  - {name: platform}
  - {name: internal_keyword}
  - {name: result_sum}
  - {name: current_page}
  - {name: link_position}
  - {name: button_position}
  - {name: site_province, key: "36"}
  - {name: site_city, key: "40"}
  - {name: page_id, type: int, from: url, match: 'topicId=(\d+)'}
roles: {time: time, address: ip, url: url, referer: referer, user_agent: user_agent, visitor: [guid]}
report:
  counts: views
  panels:
    - {name: province, title: Provinces, title_zh: 省份, by: [province], all: true}
    - {name: page, title: Topic pages, title_zh: 专题页面, where: "page_id IS NOT NULL", by: [page_id]}
    - {name: city, title: Cities, title_zh: 城市, by: [city]}
    - {name: referer, title: Referring sites, title_zh: 来源网站, where: "referer_host IS NOT NULL", by: [referer_host]}
    - {name: keyword, title: Search words, title_zh: 搜索词, where: "keyword IS NOT NULL", by: [keyword]}
    - {name: product, title: Products, title_zh: 商品, where: "product_id IS NOT NULL", by: [product_id]}
    - {name: browser, title: Browsers, title_zh: 浏览器, by: [browser]}
    - {name: device, title: Devices, title_zh: 设备, by: [device]}
    - {name: hour, title: Hours of the day, title_zh: 时段分布, by: [hour], all: true}

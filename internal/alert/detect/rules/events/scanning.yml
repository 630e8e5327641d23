title: Scan by a tool that named itself
name: casebook_scanner_agent
signal: scanner
author: casebook
level: low
tags: [attack.t1595.002]
logsource: {product: any}
detection:
  tool:
    casebook.agent|contains: &tools
      - sqlmap/
      - nikto/
      - nmap scripting engine
      - masscan/
      - zgrab/
      - gobuster/
      - dirbuster-
      - feroxbuster/
      - fuzz faster u fool
      - wfuzz/
      - wpscan v
      - nuclei -
      - acunetix-
      - openvas-vt
      - nessus soap
      - whatweb/
      - commix/
  quoted:
    casebook.kind: text
    casebook.payload|contains: *tools
  bare:
    casebook.agent|startswith: [sqlmap, nikto, nmap, nessus, nuclei, masscan, gobuster, dirbuster, acunetix, havij, zmeu, morfeus]
  condition: tool or quoted or bare
---
# Broken pages ask for their own images and fonts by the dozen.
name: casebook_page_not_found
logsource: {category: webserver}
detection:
  missing: {sc-status: 404}
  asset:
    cs-uri-stem|endswith: [.png, .jpg, .jpeg, .gif, .svg, .webp, .ico, .woff, .woff2, .ttf, .eot, .map]
  referred:
    cs-referer|startswith: http
  condition: missing and not (asset and referred)
---
title: Scan for pages that do not exist
name: casebook_path_scan
signal: scanner
author: casebook
level: medium
tags: [attack.t1595.003]
correlation:
  type: value_count
  rules: [casebook_page_not_found]
  group-by: [casebook.ip]
  timespan: 5m
  condition: {field: cs-uri-stem, gte: 15}
---
# Many sites answer a wrong password as they do a right one, so only the number tells.
name: casebook_login_posted
logsource: {category: webserver}
detection:
  posted:
    cs-method: POST
    cs-uri-stem|endswith: [/login, /login/, /login.php, /login.aspx, /logon.aspx, /signin, /sign-in, /sign_in, /xmlrpc.php]
    sc-status: [200, 302, 303]
  condition: posted
---
title: Many posts to a login page
name: casebook_login_flood
signal: login_flood
author: casebook
level: medium
tags: [attack.t1110]
correlation:
  type: event_count
  rules: [casebook_login_posted]
  group-by: [casebook.ip]
  timespan: 5m
  condition: {gte: 50}
---
# Allowed traffic to the commonest ports, and replies to high ones, say nothing.
name: casebook_port_tried
logsource: {category: firewall}
detection:
  refused: {casebook.outcome: refused}
  service: {casebook.port|lt: 10000}
  everyday: {casebook.port: [53, 80, 123, 443]}
  condition: refused or service and not everyday
---
name: casebook_port_unanswered
logsource: {product: zeek, service: conn}
detection:
  unanswered: {conn_state: [S0, REJ, RSTOS0, SH]}
  condition: unanswered
---
title: Port scan
name: casebook_port_scan
signal: port_scan
author: casebook
level: medium
tags: [attack.t1046]
correlation:
  type: value_count
  rules: [casebook_port_tried, casebook_port_unanswered]
  group-by: [casebook.ip, casebook.destination]
  timespan: 5m
  condition: {field: casebook.port, gte: 15}
---
name: casebook_inside_refused
logsource: {category: firewall}
detection:
  refused:
    casebook.outcome: refused
    casebook.port: [22, 23, 135, 139, 445, 1433, 3306, 3389, 5432, 5900, 5985, 5986, 6379]
    casebook.ip|cidr: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 'fc00::/7']
  condition: refused
---
title: Sweep of one service across many hosts
name: casebook_host_sweep
signal: port_scan
author: casebook
level: medium
tags: [attack.t1046]
correlation:
  type: value_count
  rules: [casebook_inside_refused]
  group-by: [casebook.ip, casebook.port]
  timespan: 5m
  condition: {field: casebook.destination, gte: 20}
---
# A server that takes only keys logs no failed password.
name: casebook_unknown_user
logsource: {product: linux, service: sshd}
detection:
  unknown: ['Invalid user ']
  failed: ['Failed ', '[preauth]']
  condition: unknown and not failed
---
title: Guessing of SSH account names
name: casebook_user_enumeration
signal: user_enumeration
author: casebook
level: low
tags: [attack.t1110]
correlation:
  type: event_count
  rules: [casebook_unknown_user]
  group-by: [casebook.ip]
  timespan: 1h
  condition: {gte: 10}
---
name: casebook_wrong_password
logsource: {product: any}
detection:
  attempt: {casebook.signin: failure, casebook.user|exists: true, casebook.ip|exists: true}
  everyones: {casebook.user: [root, admin, administrator]} # the whole internet tries these
  condition: attempt and not everyones
---
title: One account was tried from many addresses
name: casebook_distributed_guessing
signal: distributed_brute_force
author: casebook
level: medium
tags: [attack.t1110.001]
correlation:
  type: value_count
  rules: [casebook_wrong_password]
  group-by: [casebook.user]
  timespan: 1h
  condition: {field: casebook.ip, gte: 20}

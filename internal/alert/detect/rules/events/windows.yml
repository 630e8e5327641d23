title: A Windows account was created
name: casebook_windows_new_account
signal: new_account
author: casebook
level: low
tags: [attack.t1136]
logsource: {product: windows, service: security}
detection:
  created: {EventID: 4720}
  condition: created
---
title: An account joined a Windows administrators' group
name: casebook_windows_admin_group
signal: privilege_change
author: casebook
level: medium
tags: [attack.t1098.007]
logsource: {product: windows, service: security}
detection:
  joined: {EventID: [4728, 4732, 4756]}
  group:
    - TargetSid: S-1-5-32-544
    - TargetSid|endswith: ['-512', '-518', '-519']
    - TargetUserName: [Administrators, Domain Admins, Enterprise Admins, Schema Admins]
  condition: joined and group
---
title: A Windows event log was cleared
name: casebook_windows_log_cleared
signal: log_cleared
quote: [subjectusername]
author: casebook
level: high
tags: [attack.t1070.001]
logsource: {product: windows}
detection:
  security: {EventID: 1102, Channel: Security}
  other: {EventID: 104, Provider_Name|endswith: Eventlog}
  condition: security or other
---
title: An account was locked out
name: casebook_windows_lockout
signal: account_lockout
author: casebook
level: low
tags: [attack.t1110]
logsource: {product: windows, service: security}
detection:
  locked: {EventID: 4740}
  condition: locked
---
name: casebook_weak_service_ticket
logsource: {product: windows, service: security}
detection:
  ticket: {EventID: 4769, TicketEncryptionType: ['0x17', '0x00000017', '23']}
  machine:
    - ServiceName|endswith: $
    - ServiceName: krbtgt
  condition: ticket and not machine
---
title: RC4 tickets were taken for several services (Kerberoasting)
name: casebook_kerberoasting
signal: kerberoasting
author: casebook
level: high
tags: [attack.t1558.003]
correlation:
  type: value_count
  rules: [casebook_weak_service_ticket]
  group-by: [casebook.user]
  timespan: 10m
  condition: {field: ServiceName, gte: 3}
---
title: A logon with injected credentials (pass the hash)
name: casebook_pass_the_hash
signal: pass_the_hash
author: casebook
level: medium
tags: [attack.t1550.002]
falsepositives: [runas /netonly]
logsource: {product: windows, service: security}
detection:
  logon: {EventID: 4624, LogonType: 9, LogonProcessName|startswith: seclogo, AuthenticationPackageName: Negotiate}
  condition: logon
---
title: A remote desktop logon from the internet
name: casebook_external_rdp
signal: external_rdp
author: casebook
level: medium
tags: [attack.t1133, attack.t1021.001]
logsource: {product: windows, service: security}
detection:
  logon: {EventID: 4624, LogonType: 10, casebook.ip|exists: true}
  inside:
    casebook.ip|cidr: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10, 127.0.0.0/8, 169.254.0.0/16, 0.0.0.0/32, '::/127', 'fc00::/7', 'fe80::/10']
  condition: logon and not inside
---
title: The text of a Windows event says that its log was cleared
name: casebook_pasted_log_cleared
signal: log_cleared
author: casebook
level: high
tags: [attack.t1070.001]
logsource: {product: any}
detection:
  said: {casebook.kind: text, casebook.payload|contains: The audit log was cleared}
  visitor: {cs-uri|exists: true}
  condition: said and not visitor

title: An account was given a Windows administrator's rights
name: casebook_windows_admin_group
signal: privilege_change
author: casebook
level: medium
tags: [attack.t1098.007]
logsource: {product: windows}
detection:
  did: {casebook.activity: admin_granted}
  condition: did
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
---
title: An account was created with a name that hides it from lists
name: casebook_hidden_account
signal: new_account
author: casebook
level: medium
tags: [attack.t1564.002]
logsource: {product: windows, service: security}
detection:
  created: {EventID: 4720, TargetUserName|endswith: $}
  condition: created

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
---
title: A remote desktop logon came through a tunnel on the same machine
name: casebook_tunnelled_rdp
signal: tunnel
author: casebook
level: medium
tags: [attack.t1572, attack.t1021.001]
logsource: {product: windows, service: security}
detection:
  logon: {EventID: 4624, LogonType: 10, IpAddress: [127.0.0.1, '::1']}
  condition: logon
---
title: An account added itself to a group
name: casebook_self_granted
signal: privilege_change
author: casebook
level: medium
tags: [attack.t1098.007]
logsource: {product: windows, service: security}
detection:
  joined: {casebook.activity: role_granted, MemberSid|fieldref: SubjectUserSid}
  condition: joined
---
name: casebook_account_made
logsource: {product: windows, service: security}
detection:
  made: {EventID: [4720, 4741]}
  by_system: {SubjectUserName|endswith: $}
  condition: made and not by_system
---
name: casebook_account_removed
logsource: {product: windows, service: security}
detection:
  removed: {EventID: [4726, 4743]}
  condition: removed
---
title: An account was created and deleted within minutes
name: casebook_brief_account
signal: short_lived_account
author: casebook
level: medium
tags: [attack.t1070.009]
correlation:
  type: temporal_ordered
  rules: [casebook_account_made, casebook_account_removed]
  group-by: [Computer, TargetSid]
  timespan: 10m
---
name: casebook_task_made
logsource: {product: windows, service: security}
detection:
  made: {EventID: 4698}
  by_system: {SubjectUserName|endswith: $}
  condition: made and not by_system
---
name: casebook_task_removed
logsource: {product: windows, service: security}
detection:
  removed: {EventID: 4699}
  condition: removed
---
title: A scheduled task was created and deleted within a minute
name: casebook_brief_task
signal: short_lived_task
author: casebook
level: medium
tags: [attack.t1053.005]
correlation:
  type: temporal_ordered
  rules: [casebook_task_made, casebook_task_removed]
  group-by: [Computer, TaskName]
  timespan: 1m
---
title: A remote desktop session came through a tunnel on the same machine
name: casebook_tunnelled_session
signal: tunnel
author: casebook
level: medium
tags: [attack.t1572, attack.t1021.001]
logsource: {product: windows, service: terminalservices-localsessionmanager}
detection:
  session: {EventID: [21, 25], Address: [127.0.0.1, '::1', '::%16777216']}
  condition: session
---
name: casebook_group_joined
logsource: {product: windows, service: security}
detection:
  joined: {EventID: [4728, 4732, 4756]}
  by_system: {SubjectUserName|endswith: $}
  condition: joined and not by_system
---
name: casebook_group_left
logsource: {product: windows, service: security}
detection:
  left: {EventID: [4729, 4733, 4757]}
  everyones: {TargetSid|endswith: ['-513', '-545']} # which making and deleting any account passes through
  condition: left and not everyones
---
title: An account joined a group and left it within minutes
name: casebook_brief_membership
signal: privilege_change
author: casebook
level: medium
tags: [attack.t1098.007]
correlation:
  type: temporal_ordered
  rules: [casebook_group_joined, casebook_group_left]
  group-by: [TargetSid, MemberSid]
  timespan: 10m
---
name: casebook_other_credentials
logsource: {product: windows, service: security}
detection:
  used: {EventID: 4648}
  by_system: {SubjectUserName|endswith: $}
  condition: used and not by_system
---
title: One user tried the credentials of many accounts
name: casebook_many_credentials
signal: password_spraying
author: casebook
level: medium
tags: [attack.t1110.003]
correlation:
  type: value_count
  rules: [casebook_other_credentials]
  group-by: [Computer, SubjectUserName]
  timespan: 10m
  condition: {field: TargetUserName, gte: 10}
---
name: casebook_machine_ticket
logsource: {product: windows, service: security}
detection:
  ticket: {EventID: 4769, ServiceName|endswith: $}
  by_machine: {TargetUserName|contains: $@}
  condition: ticket and not by_machine
---
title: One user took tickets for many machines
name: casebook_machine_sweep
signal: discovery
author: casebook
level: medium
tags: [attack.t1018, attack.t1135]
correlation:
  type: value_count
  rules: [casebook_machine_ticket]
  group-by: [TargetUserName]
  timespan: 1m
  condition: {field: ServiceName, gte: 20}
---
name: casebook_share_opened
logsource: {product: windows, service: security}
detection:
  opened: {EventID: [5140, 5145]}
  by_machine: {SubjectUserName|endswith: $}
  condition: opened and not by_machine
---
title: One user opened many shares
name: casebook_share_sweep
signal: discovery
author: casebook
level: medium
tags: [attack.t1135]
correlation:
  type: value_count
  rules: [casebook_share_opened]
  group-by: [SubjectUserName]
  timespan: 1m
  condition: {field: [Computer, ShareName], gte: 15}
---
name: casebook_directory_read
logsource: {product: windows, service: security}
detection:
  read: {EventID: 4662, ObjectServer: DS, AccessMask: ['0x10', '0x100']}
  by_machine: {SubjectUserName|endswith: $}
  synchroniser: {SubjectUserName|startswith: [MSOL_, AAD_]}
  condition: read and not (by_machine or synchroniser)
---
title: One user read many of the directory's objects
name: casebook_directory_sweep
signal: discovery
author: casebook
level: medium
tags: [attack.t1087.002]
correlation:
  type: value_count
  rules: [casebook_directory_read]
  group-by: [SubjectUserName]
  timespan: 1m
  condition: {field: ObjectName, gte: 50}
---
title: A user looked up the domain's administrators
name: casebook_admins_listed
signal: discovery
author: casebook
level: medium
tags: [attack.t1069.002]
logsource: {product: windows, service: security}
detection:
  listed: {casebook.activity: discovery, EventID: 4661, ObjectName|endswith: ['-512', '-519']}
  condition: listed
---
title: One user changed another's password by giving the old one or its hash
name: casebook_password_taken
signal: account_weakened
author: casebook
level: medium
tags: [attack.t1098]
logsource: {product: windows, service: security}
detection:
  changed: {EventID: 4723, SubjectUserSid|startswith: S-1-5-21-}
  own: {TargetSid|fieldref: SubjectUserSid}
  by_machine: {SubjectUserName|endswith: $}
  condition: changed and not (own or by_machine)

# What was done to machines and containers, in any source.
title: Code was put into another process
name: casebook_process_injected
signal: process_injection
author: casebook
level: medium
tags: [attack.t1055]
logsource: {product: any}
detection:
  did: {casebook.activity: process_injected}
  condition: did
---
title: A machine was given a command from afar
name: casebook_remote_command
signal: remote_execution
author: casebook
level: medium
tags: [attack.t1021]
logsource: {product: any}
detection:
  did: {casebook.activity: remote_command}
  condition: did
---
title: A shell was opened in a container or a virtual machine
name: casebook_shell_opened
signal: remote_execution
author: casebook
level: low
tags: [attack.t1609, attack.t1651]
logsource: {product: any}
detection:
  did: {casebook.activity: shell_opened}
  condition: did
---
title: The system was set to run added code as its own
name: casebook_system_hooked
signal: persistence
author: casebook
level: medium
tags: [attack.t1546]
logsource: {product: any}
detection:
  did: {casebook.activity: system_hooked}
  condition: did
---
title: A container was given access to its host
name: casebook_privileged_container
signal: privileged_container
author: casebook
level: medium
tags: [attack.t1611]
logsource: {product: any}
detection:
  did: {casebook.activity: privileged_container}
  condition: did
---
title: A known way to gain higher privileges was prepared
name: casebook_elevation_abused
signal: privilege_escalation
author: casebook
level: medium
tags: [attack.t1548]
logsource: {product: any}
detection:
  did: {casebook.activity: elevation_abused}
  condition: did
---
title: Privileged accounts were listed
name: casebook_discovery
signal: discovery
author: casebook
level: low
tags: [attack.t1087]
logsource: {product: any}
detection:
  did: {casebook.activity: discovery}
  condition: did
---
title: A service, task or autostart entry runs a script or a program from a temporary folder
name: casebook_suspicious_autostart
signal: persistence
author: casebook
level: medium
tags: [attack.t1543.003, attack.t1053.005, attack.t1547.001]
logsource: {product: any}
detection:
  did: {casebook.activity: [service_installed, task_created, autostart_added]}
  runs:
    casebook.payload|re|i:
      - '%comspec%|\bcmd(?:\.exe)?"?(?: |</Command>\s*<Arguments>)+/[cqk]\b'
      - '\b(?:powershell|pwsh|mshta|wscript|cscript|certutil|bitsadmin)\b'
      - '\\(?:temp|users\\public|perflogs|downloads|desktop)\\[^"]*\.(?:exe|dll|sys|bat|cmd|ps1|vbs|js)\b'
      - '\\admin\$\\|\\\\\.\\pipe\\'
  dropped: {casebook.target|endswith: [.exe, .bat, .cmd, .ps1, .vbs, .js, .hta], casebook.target|contains: \Startup\}
  own: {casebook.target|startswith: \Microsoft\Windows\, casebook.actor|endswith: $}
  tidying: {casebook.target|contains: \RunOnce, casebook.payload|contains: [' del ', ' rmdir ']}
  condition: did and (runs or dropped) and not (own or tidying)
---
title: A remote execution tool installed its service
name: casebook_remote_service
signal: remote_execution
author: casebook
level: medium
tags: [attack.t1569.002]
logsource: {product: any}
detection:
  did: {casebook.activity: service_installed}
  tool:
    - casebook.target|startswith: [PSEXESVC, PAExec, RemComSvc, csexecsvc, winexesvc, BTOBTO]
    - casebook.payload|re|i: '^%systemroot%\\\w+\.exe$'
  condition: did and tool
---
title: A region, a GPU machine, a model or bulk mail was switched on
name: casebook_capacity_added
signal: capacity_added
author: casebook
level: medium
tags: [attack.t1496, attack.t1535]
logsource: {product: any}
detection:
  did: {casebook.activity: capacity_added}
  condition: did
---
title: A client gave the name of an attack tool
name: casebook_attack_tool_used
signal: attack_tool
author: casebook
level: medium
tags: [attack.t1588.002]
logsource: {product: any}
detection:
  did: {casebook.activity: attack_tool_used}
  condition: did

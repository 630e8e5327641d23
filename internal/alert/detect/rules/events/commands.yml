# Here casebook.payload is a command line from Windows, auditd, sudo or cron, or
# the whole of a line with no known layout.
title: Download-and-run command
name: casebook_download_and_run
signal: download_and_run
author: casebook
level: high
tags: [attack.t1105, attack.t1059]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - '\b(?:curl |wget )[^|;]*\| ?(?:sudo )?(?:/usr)?(?:/bin/)?(?:(?:ba|da|z)?sh|python3?|perl)(?:[ ''")]|$)'
      - '\b(?:curl |wget ).*(?:;|&&) ?(?:chmod (?:\+?x|[ua][+ ]x|7\d\d) |(?:ba)?sh [/\w.]|/tmp/|/dev/shm/)'
      - 'sh (?:-c ["'']?\$|<)\((?:curl |wget )'
      - '\b(?:iex|invoke-expression)\b.*(?:downloadstring|invoke-webrequest|invoke-restmethod|\(iwr |\(irm )'
      - '(?:downloadstring|invoke-webrequest|invoke-restmethod|iwr http|irm http).*\| ?(?:iex|invoke-expression)\b'
      - 'downloadfile\(.*start-process'
      - 'certutil.* [-/]urlcache .*https?:'
      - 'bitsadmin.* /transfer .*https?:'
      - 'mshta(?:\.exe)?"? "?https?:'
      - 'regsvr32.* [-/]i:https?:'
  condition: command
---
title: Reverse shell
name: casebook_reverse_shell
signal: reverse_shell
author: casebook
level: high
tags: [attack.t1059.004]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - '(?:sh -i ?>&|exec \d+<>|sh -i \d?[<>]+&?) ?/dev/(?:tcp|udp)/'
      - '\b(?:nc|ncat|netcat)(?:\.exe)? .*(?:-e /bin/|-c /bin/|-e cmd|-e bash|-e powershell|--exec /bin/)'
      - 'mkfifo .*sh -i.*\| ?(?:nc|ncat|openssl) '
      - 'socat .*exec:.*\b(?:ba)?sh\b'
      - 'socket\.socket\(.*(?:dup2\(|pty\.spawn)'
      - 'fsockopen\(.*sh -i'
      - 'sockets\.tcpclient\(.*(?:iex|invoke-expression)\b'
  condition: command
---
title: Encoded PowerShell command
name: casebook_encoded_powershell
signal: encoded_powershell
author: casebook
level: high
tags: [attack.t1059.001, attack.t1027]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - '(?:powershell|pwsh).* [-/–](?:e|ec|en|enc[a-z]*) +["'']?[a-z0-9+/]{16,}'
      - '\b(?:iex|invoke-expression)\b.*frombase64string\('
      - 'frombase64string\(.*\| ?(?:iex|invoke-expression)\b'
  condition: command
---
title: Encoded shell command
name: casebook_encoded_shell
signal: encoded_shell
author: casebook
level: high
tags: [attack.t1059.004, attack.t1027]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - '\bbase64 (?:-d|--decode)(?: ?\| ?(?:gunzip|zcat))? ?\| ?(?:sudo )?(?:/usr)?(?:/bin/)?(?:(?:ba|da|z)?sh|python3?|perl)(?:[ ''");&]|$)'
      - '(?:\beval|sh -c) ["'']?\$\([^)]*\| ?base64 (?:-d|--decode)\)'
  condition: command
---
title: A command erased logs or history
name: casebook_log_erased
signal: log_cleared
author: casebook
level: high
tags: [attack.t1070]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - 'wevtutil(?:\.exe)?"? (?:cl|clear-log) '
      - '\b(?:clear|remove)-eventlog [-\w]'
      - '(?:\b(?:rm|shred|truncate|unlink) (?:[^;|&]* )?|(?:^|[^>2])> ?)/var/log/(?:\*|auth\.log|secure|wtmp|btmp|lastlog|syslog|messages|audit/audit\.log)(?:[ *;''")]|$)'
      - '\b(?:rm|shred|truncate) [^;|&]*\.bash_history'
      - '\bhistory -c\b'
  condition: command
---
title: A command dumped credentials
name: casebook_credential_dump
signal: credential_dumping
author: casebook
level: high
tags: [attack.t1003]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - 'comsvcs(?:\.dll)?"?[, ]+(?:minidump|#24)\b'
      - 'procdump(?:64)?(?:\.exe)?"? .*\blsass'
      - 'sekurlsa::|lsadump::|invoke-mimikatz'
      - '\breg(?:\.exe)?"? save "?(?:hklm|hkey_local_machine)\\+(?:sam|security)\b'
      - 'ntdsutil.*\bifm\b'
      - 'kerberos::(?:golden|ptt|list)|privilege::debug|misc::(?:memssp|skeleton)|dpapi::'
      - '\b(?:copy|esentutl)(?:\.exe)?"? .*(?:\\ntds\.dit|\\config\\sam)\b'
      - '(?:^|[ /])(?:cat|cp|base64|unshadow) (?:/etc/passwd )?/etc/shadow(?: |$)'
  condition: command
---
title: A command destroyed the means of recovery
name: casebook_recovery_destroyed
signal: recovery_destroyed
author: casebook
level: high
tags: [attack.t1490]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - 'vssadmin(?:\.exe)?"? +delete +shadows'
      - 'shadowcopy +delete'
      - 'wbadmin(?:\.exe)?"? +delete +(?:catalog|backup|systemstatebackup)'
      - 'win32_shadowcopy.*(?:\.delete\(|remove-(?:wmiobject|ciminstance))'
      - 'bcdedit.* recoveryenabled +no\b'
  condition: command
---
title: A command turned off auditing or antivirus
name: casebook_defence_disabled
signal: defence_disabled
author: casebook
level: medium
tags: [attack.t1562.001]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - 'set-mppreference .*-disable(?:realtime|behavior)monitoring[ :]+(?:\$true|1)\b'
      - 'systemctl (?:stop|disable|mask) (?:--now )?auditd\b'
      - 'service auditd stop\b'
      - 'auditctl -e ?0\b'
      - 'auditpol(?:\.exe)?"? /clear\b'
  condition: command
---
title: A command added an account to Windows' administrators
name: casebook_admin_added
signal: privilege_change
author: casebook
level: medium
tags: [attack.t1098.007]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - '\bnet1?(?:\.exe)?"? +(?:localgroup +"?administrators|group +"domain admins)"? .*/add\b'
      - 'add-(?:localgroupmember|adgroupmember) .*(?:administrators|(?:domain|enterprise) admins)'
  condition: command

# Here casebook.payload is a command line from auditd, Sysmon, sudo or cron.
title: A command planted a way back in
name: casebook_linux_persistence_command
signal: persistence
author: casebook
level: medium
tags: [attack.t1098.004, attack.t1053.003, attack.t1574.006]
logsource: {product: linux}
detection:
  command:
    casebook.kind: command
    casebook.payload|re|i:
      - '(?:>|\btee (?:-a )?) ?\S*(?:\.ssh/authorized_keys|/etc/ld\.so\.preload|/etc/passwd\b|/etc/rc\.local)'
      - '(?:curl|wget|/tmp/|/dev/shm/).*(?:\| ?crontab\b|> ?/etc/cron|> ?/var/spool/cron|>> ?\S*\.bashrc)'
      - '\binsmod /(?:tmp|dev/shm|var/tmp)/'
      - '\b(?:useradd|usermod) .*(?:-u|--uid) ?0\b'
  condition: command
---
title: A command turned off a Linux defence or its history
name: casebook_linux_defence_command
signal: defence_disabled
author: casebook
level: medium
tags: [attack.t1562]
logsource: {product: linux}
detection:
  command:
    casebook.kind: command
    casebook.payload|re|i:
      - '\bsetenforce (?:0|permissive)\b'
      - '\bufw disable\b'
      - 'systemctl (?:stop|disable|mask) (?:--now )?(?:apparmor|firewalld|rsyslog|falco|osqueryd|wazuh-agent|falcon-sensor)\b'
      - 'unset histfile|histfile=/dev/null|ln -sf? /dev/null \S*_history'
      - '\bp?kill(?:all)? (?:-9 )?(?:auditd|rsyslogd)\b'
  condition: command
---
title: A command used a known way to root, or out of a container
name: casebook_linux_escalation_command
signal: privilege_escalation
author: casebook
level: medium
tags: [attack.t1548, attack.t1611]
logsource: {product: linux}
detection:
  command:
    casebook.kind: command
    casebook.payload|re|i:
      - '\bnsenter .*(?:-t|--target) ?1\b'
      - 'docker run .*-v ?/:/'
      - '\bsetcap \S*cap_setuid'
      - '\bfind .*-exec (?:/usr)?(?:/bin/)?(?:ba)?sh(?: -p)? \\?;'
      - '\b(?:linpeas|linenum|pspy(?:32|64)|linux-exploit-suggester)\b'
      - 'pty\.spawn\('
  condition: command
---
title: A cryptocurrency miner was run
name: casebook_miner
signal: cryptomining
author: casebook
level: high
tags: [attack.t1496]
logsource: {product: any}
detection:
  command:
    casebook.kind: command
    casebook.payload|re|i:
      - 'stratum\+(?:tcp|ssl)://'
      - '--donate-level\b'
  condition: command

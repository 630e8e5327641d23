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
      - '(?:>|\btee (?:-a )?) ?/etc/(?:update-motd\.d/|pam\.d/|shadow\b)'
      - '\bld_preload=/(?:tmp|dev/shm|var/tmp)/'
      - '\b(?:cp|mv) \S+ \S*/(?:pam_unix\.so|ld\.so\.preload)'
      - '\bchattr \+[ia] \S*(?:authorized_keys|ld\.so\.preload|/cron|/tmp/)'
      - '\busermod .*-s /bin/(?:ba)?sh (?:www-data|nobody|daemon|bin|games|apache)\b|\bpasswd -d root\b'
      - '\bsed .*permit(?:rootlogin|emptypasswords) yes.*sshd_config'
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
      - '\bauditctl -(?-i:D)(?: |$)|\baa-teardown\b|\bsed .*selinux=disabled'
      - '\bjournalctl .*--vacuum-(?:time=1s|size=1k?\b)|\bhistsize=0\b|\bset \+o history'
      - '\b(?:randomize_va_space|yama[./]ptrace_scope) ?= ?0'
      - '\bmount .*--bind \S+ /proc/\d|\btouch .*(?:-r|--reference)[ =]/(?:usr/)?s?bin/'
      - '\bsed -i .*/d.? /var/log/(?:auth\.log|secure|syslog|messages|audit/)'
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
      - '\bchroot /(?:host|mnt/host|proc/1/root)\b|> ?\S*/release_agent\b|\| ?\S+.*> ?/proc/sys/kernel/core_pattern'
      - '\bsudo -u ?#(?:-1|4294967295)\b|gconv_path=\.'
      - '--checkpoint-action=exec=|\b(?:vim?|awk) .*(?::!|system\(")(?:/bin/)?(?:ba)?sh\b|os\.setuid\(0\)'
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
---
title: A command went looking for keys or passwords
name: casebook_linux_credential_command
signal: secrets_exposed
author: casebook
level: medium
tags: [attack.t1552, attack.t1003.007]
logsource: {product: linux}
detection:
  command:
    casebook.kind: command
    casebook.payload|re|i:
      - '\bfind (?:/|/home|/root) .*-i?name \S*(?:id_rsa|\.aws|\.git-credentials|\.kdbx)'
      - '\bgrep -\w*r\w* .*(?:passw|private key|aws_secret)\S* /(?:home|root)?(?: |$)'
      - '\b(?:cat|base64|tar|zip) .*(?:/\.aws/credentials|/\.ssh/id_(?:rsa|ed25519|ecdsa)(?: |$)|/tmp/krb5cc_|/proc/\*/environ)'
      - '\b(?:curl|wget) .*169\.254\.169\.254/\S*security-credentials/\w'
      - '\b(?:gcore|strace|gdb) .*(?:pidof|pgrep) (?:-\w+ )?sshd|\b(?:mimipenguin|lazagne)\b'
  condition: command
---
title: A command opened a tunnel, or a shell for anyone to reach
name: casebook_linux_tunnel_command
signal: tunnel
author: casebook
level: medium
tags: [attack.t1572, attack.t1090]
logsource: {product: linux}
detection:
  command:
    casebook.kind: command
    casebook.payload|re|i:
      - '\b(?:ngrok (?:tcp|http) |chisel (?:client|server) |gs-netcat |iodine -|dnscat |tmate -|proxychains4? )'
      - 'cloudflared tunnel .*--url'
      - '\bssh (?:.* )?-\w*(?-i:R) ?\S*:(?:localhost|127\.0\.0\.1):22\b'
  condition: command
---
title: A program was run from shared memory or a hidden temporary folder
name: casebook_linux_hidden_program
signal: masquerading
author: casebook
level: medium
tags: [attack.t1059.004, attack.t1564.001]
logsource: {product: linux}
detection:
  command:
    casebook.kind: command
    casebook.payload|re|i:
      - '^\(?(?:nohup |setsid )?(?:/dev/shm/[\w.]|/(?:var/)?tmp/\.(?:[^m]|m[^o]))' # but not an AppImage's .mount
      - '\bexec -a \S*\[k\w+|\bcp /(?:usr/)?bin/(?:ba|da)?sh /(?:tmp|var/tmp|dev/shm)/'
  condition: command
---
title: A command wiped or encrypted data
name: casebook_linux_impact_command
signal: data_destroyed
author: casebook
level: medium
tags: [attack.t1485, attack.t1486]
logsource: {product: linux}
detection:
  command:
    casebook.kind: command
    casebook.payload|re|i:
      - '\brm -(?:rf|fr) (?:--no-preserve-root )?/\*?(?: |$)'
      - '\bfind .*-exec (?:openssl enc|gpg .*(?:-c|--symmetric)) '
      - 'esxcli vm process kill|vim-cmd vmsvc/snapshot\.removeall'
  condition: command

title: A Linux account was created
name: casebook_linux_new_account
signal: new_account
author: casebook
level: low
tags: [attack.t1136.001]
logsource: {product: linux, service: auth}
detection:
  created: {casebook.activity: account_created}
  root: ['UID=0,']
  service: ['/nologin', 'shell=/bin/false', 'shell=/usr/bin/false']
  condition: created and not (root or service)
---
title: A service account that cannot log in was created
name: casebook_linux_service_account
signal: new_account
author: casebook
level: informational
tags: [attack.t1136.001]
logsource: {product: linux, service: auth}
detection:
  created: {casebook.activity: account_created}
  root: ['UID=0,']
  service: ['/nologin', 'shell=/bin/false', 'shell=/usr/bin/false']
  condition: created and service and not root
---
title: An account was given root's user id
name: casebook_linux_second_root
signal: new_account
author: casebook
level: high
tags: [attack.t1136.001]
logsource: {product: linux, service: auth}
detection:
  root: ['new user: name=*UID=0,', "change user * UID from * to '0'"]
  did: {casebook.activity: [account_created, admin_granted]}
  condition: did and root
---
title: auditd saw an account created
name: casebook_auditd_new_account
signal: new_account
author: casebook
level: low
tags: [attack.t1136.001]
logsource: {product: linux, service: auditd}
detection:
  created: {casebook.activity: account_created}
  condition: created
---
title: An account joined an administrators' group
name: casebook_linux_admin_group
signal: privilege_change
author: casebook
level: low
tags: [attack.t1098.007]
logsource: {product: linux, service: auth}
detection:
  joined: {casebook.activity: admin_granted}
  root: [' UID from ']
  condition: joined and not root
---
title: A command added an account to an administrators' group
name: casebook_linux_admin_command
signal: privilege_change
author: casebook
level: low
tags: [attack.t1098.007]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - '\busermod (?:-a ?-?G|-G|--append --groups) ?(?:\S+,)?(?:sudo|wheel|admin|root|docker)[ ,]'
      - '\bgpasswd -a \S+ (?:sudo|wheel|admin|root|docker)(?: |$)'
  condition: command
---
title: A command granted root without a password
name: casebook_linux_root_granted
signal: privilege_change
author: casebook
level: medium
tags: [attack.t1548]
logsource: {product: any}
detection:
  command:
    casebook.kind: [command, text]
    casebook.payload|re|i:
      - 'nopasswd.*/etc/sudoers'
      - 'chmod (?:u?[+ ]s|4755|4777) \S*/(?:ba|da)?sh\b'
  condition: command
---
title: sudo was refused to a user who has no right to it
name: casebook_sudo_refused
signal: sudo_refused
author: casebook
level: low
tags: [attack.t1548.003]
logsource: {product: linux, service: sudo}
detection:
  refused: [' : user NOT in sudoers ;']
  condition: refused

# What was done to data, mail and credentials, in any source.
title: Stored data was opened to everyone
name: casebook_storage_opened
signal: bucket_opened
author: casebook
level: high
tags: [attack.t1530]
logsource: {product: any}
detection:
  did: {casebook.activity: storage_opened}
  condition: did
---
title: Data was shared beyond its owners
name: casebook_data_shared
signal: data_shared
author: casebook
level: medium
tags: [attack.t1537]
logsource: {product: any}
detection:
  did: {casebook.activity: data_shared}
  condition: did
---
title: A whole disk, database, mailbox or repository was exported
name: casebook_data_exported
signal: data_exported
author: casebook
level: medium
tags: [attack.t1537]
logsource: {product: any}
detection:
  did: {casebook.activity: data_exported}
  condition: did
---
title: A store of data was deleted
name: casebook_data_destroyed
signal: data_destroyed
author: casebook
level: low
tags: [attack.t1485]
logsource: {product: any}
detection:
  did: {casebook.activity: data_destroyed}
  condition: did
---
title: Many stores of data were deleted in a short time
name: casebook_mass_deletion
signal: data_destroyed
author: casebook
level: medium
tags: [attack.t1485]
correlation:
  type: value_count
  rules: [casebook_data_destroyed]
  group-by: [casebook.actor]
  timespan: 10m
  condition: {field: casebook.target, gte: 10}
  generate: true
---
title: A backup, a key or a guard against deletion was removed
name: casebook_backup_removed
signal: recovery_destroyed
author: casebook
level: medium
tags: [attack.t1490]
logsource: {product: any}
detection:
  did: {casebook.activity: recovery_destroyed}
  condition: did
---
title: Mail is being forwarded to another address
name: casebook_mail_forwarded
signal: mail_forwarded
author: casebook
level: medium
tags: [attack.t1114.003]
logsource: {product: any}
detection:
  did: {casebook.activity: mail_forwarded}
  condition: did
---
title: A mail rule deletes or hides messages
name: casebook_mail_hidden
signal: mail_hidden
author: casebook
level: medium
tags: [attack.t1564.008]
logsource: {product: any}
detection:
  did: {casebook.activity: mail_hidden}
  condition: did
---
name: casebook_secret_read
logsource: {product: any}
detection:
  did: {casebook.activity: secret_read}
  workload: {casebook.actor|startswith: 'system:serviceaccount:'}
  condition: did and not workload
---
title: Many different secrets were read in a short time
name: casebook_secrets_harvested
signal: secrets_exposed
author: casebook
level: medium
tags: [attack.t1555.006]
correlation:
  type: value_count
  rules: [casebook_secret_read]
  group-by: [casebook.actor]
  timespan: 10m
  condition: {field: casebook.target, gte: 20}
---
title: Credentials were copied or laid open
name: casebook_secrets_exposed
signal: secrets_exposed
author: casebook
level: medium
tags: [attack.t1552]
logsource: {product: any}
detection:
  did: {casebook.activity: secrets_exposed}
  condition: did
---
title: The system's store of credentials was read
name: casebook_credential_store_read
signal: credential_dumping
author: casebook
level: high
tags: [attack.t1003]
logsource: {product: any}
detection:
  did: {casebook.activity: credential_store_read}
  condition: did
---
title: Data was encrypted with a key that its owner may not hold
name: casebook_data_encrypted
signal: data_encrypted
author: casebook
level: medium
tags: [attack.t1486]
logsource: {product: any}
detection:
  did: {casebook.activity: data_encrypted}
  condition: did
---
name: casebook_downloaded
logsource: {product: any}
detection:
  did: {casebook.activity: data_downloaded}
  condition: did
---
title: Many different files or repositories were downloaded in a short time
name: casebook_mass_download
signal: mass_download
author: casebook
level: medium
tags: [attack.t1213]
correlation:
  type: value_count
  rules: [casebook_downloaded]
  group-by: [casebook.actor]
  timespan: 10m
  condition: {field: casebook.target, gte: 100}

# What was done to accounts and to signing in, in any source. The tables of package
# activity say which events are of each kind.
title: Someone took on the identity of another user
name: casebook_impersonated
signal: impersonation
author: casebook
level: medium
tags: [attack.t1078]
logsource: {product: any}
detection:
  did: {casebook.activity: impersonated}
  condition: did
---
title: An account was locked out
name: casebook_lockout
signal: account_lockout
author: casebook
level: low
tags: [attack.t1110]
logsource: {product: any}
detection:
  did: {casebook.activity: account_locked}
  condition: did
---
title: An account was created
name: casebook_new_account
signal: new_account
author: casebook
level: low
tags: [attack.t1136]
logsource: {product: any}
detection:
  did: {casebook.activity: account_created}
  linux: {casebook.product: linux} # whose own rules tell kinds of account apart
  condition: did and not linux
---
title: An account was made easier to break into or to impersonate
name: casebook_account_weakened
signal: account_weakened
author: casebook
level: medium
tags: [attack.t1098]
logsource: {product: any}
detection:
  did: {casebook.activity: account_weakened}
  condition: did
---
title: An account's second factor was removed or replaced
name: casebook_factor_reset
signal: factor_reset
author: casebook
level: medium
tags: [attack.t1556.006]
logsource: {product: any}
detection:
  did: {casebook.activity: factor_reset}
  condition: did
---
title: A key or password was made for another account
name: casebook_key_for_other
signal: access_key_created
author: casebook
level: medium
tags: [attack.t1098.001]
logsource: {product: any}
detection:
  did: {casebook.activity: key_created, casebook.target|exists: true}
  own: {casebook.target|fieldref: casebook.actor}
  condition: did and not own
---
title: An account made itself a key or token
name: casebook_own_key
signal: access_key_created
author: casebook
level: low
tags: [attack.t1098.001]
logsource: {product: any}
detection:
  did: {casebook.activity: key_created}
  named: {casebook.target|exists: true}
  own: {casebook.target|fieldref: casebook.actor}
  condition: did and (own or not named)
---
title: An account was given an administrator's rights
name: casebook_admin_granted
signal: privilege_change
author: casebook
level: medium
tags: [attack.t1098.003]
logsource: {product: any}
detection:
  did: {casebook.activity: admin_granted}
  rated_apart: {casebook.product: [aws, linux, windows]}
  condition: did and not rated_apart
---
title: An application was given wide access to mail, files or the directory
name: casebook_app_authorized
signal: app_authorized
author: casebook
level: medium
tags: [attack.t1528]
logsource: {product: any}
detection:
  did: {casebook.activity: app_authorized}
  condition: did
---
title: A trusted domain or identity provider was added or changed
name: casebook_trust_changed
signal: trust_changed
author: casebook
level: medium
tags: [attack.t1484.002]
logsource: {product: any}
detection:
  did: {casebook.activity: trust_changed}
  condition: did
---
title: The directory's permissions or controllers were changed
name: casebook_directory_changed
signal: directory_changed
author: casebook
level: medium
tags: [attack.t1484]
logsource: {product: any}
detection:
  did: {casebook.activity: directory_changed}
  condition: did
---
title: A sign-in requirement was removed
name: casebook_sign_in_weakened
signal: sign_in_weakened
author: casebook
level: medium
tags: [attack.t1556]
logsource: {product: any}
detection:
  did: {casebook.activity: sign_in_weakened}
  condition: did
---
name: casebook_factor_denied
logsource: {product: any}
detection:
  did: {casebook.activity: factor_denied}
  condition: did
---
title: A second factor was asked for and refused again and again
name: casebook_mfa_fatigue
signal: mfa_fatigue
author: casebook
level: medium
tags: [attack.t1621]
correlation:
  type: event_count
  rules: [casebook_factor_denied]
  group-by: [casebook.actor]
  timespan: 30m
  condition: {gte: 5}
---
name: casebook_account_deleted
logsource: {product: any}
detection:
  did: {casebook.activity: account_removed}
  condition: did
---
title: Many accounts were removed in a short time
name: casebook_mass_removal
signal: accounts_removed
author: casebook
level: medium
tags: [attack.t1531]
correlation:
  type: value_count
  rules: [casebook_account_deleted]
  group-by: [casebook.actor]
  timespan: 10m
  condition: {field: casebook.target, gte: 10}
---
title: Many accounts were locked out in a short time
name: casebook_mass_lockout
signal: account_lockout
author: casebook
level: medium
tags: [attack.t1110.003, attack.t1531]
correlation:
  type: value_count
  rules: [casebook_lockout]
  group-by: [casebook.product]
  timespan: 10m
  condition: {field: casebook.user, gte: 10}
  generate: true

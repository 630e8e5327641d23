# Package digest evaluates these four correlations, taking their names, levels,
# limits and timespans from here. It can do so across files and for any number
# of addresses. docs/detections.md says where it reads them more widely.
name: casebook_failed_sign_in
logsource: {product: any}
detection:
  attempt: {casebook.signin: failure}
  condition: attempt
---
name: casebook_sign_in
logsource: {product: any}
detection:
  attempt: {casebook.signin: success}
  condition: attempt
---
title: Brute force against a login
name: casebook_brute_force
signal: brute_force
author: casebook
level: medium
tags: [attack.t1110.001]
correlation:
  type: event_count
  rules: [casebook_failed_sign_in]
  group-by: [casebook.ip]
  timespan: 10m
  condition: {gte: 5}
---
title: Slow brute force against a login
name: casebook_slow_brute_force
signal: brute_force
author: casebook
level: medium
tags: [attack.t1110.001]
correlation:
  type: event_count
  rules: [casebook_failed_sign_in]
  group-by: [casebook.ip]
  timespan: 3650d
  condition: {gte: 20}
---
title: A few passwords tried on many accounts
name: casebook_password_spraying
signal: password_spraying
author: casebook
level: medium
tags: [attack.t1110.003]
correlation:
  type: value_count
  rules: [casebook_failed_sign_in]
  group-by: [casebook.ip]
  timespan: 3650d
  condition: {field: casebook.user, gte: 4}
---
title: Login after a brute force
name: casebook_login_after_brute_force
signal: login_after_brute_force
author: casebook
level: high
tags: [attack.t1110, attack.t1078]
correlation:
  type: temporal_ordered
  rules: [casebook_brute_force, casebook_sign_in]
  group-by: [casebook.ip]
  timespan: 1d
  generate: true

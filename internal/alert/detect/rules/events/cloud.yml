title: The AWS root user was used
name: casebook_aws_root
signal: root_account_use
author: casebook
level: medium
tags: [attack.t1078.004]
logsource: {product: aws, service: cloudtrail}
detection:
  root: {userIdentity.type: Root}
  by_aws:
    - userIdentity.invokedBy|exists: true
    - eventType: AwsServiceEvent
  console: {userIdentity.invokedBy: signin.amazonaws.com}
  condition: root and (console or not by_aws)
---
title: AWS console login without MFA
name: casebook_aws_no_mfa
signal: login_without_mfa
author: casebook
level: medium
tags: [attack.t1078.004]
logsource: {product: aws, service: cloudtrail}
detection:
  login:
    responseElements.ConsoleLogin: Success
    additionalEventData.MFAUsed: 'No'
    userIdentity.type: [IAMUser, Root] # a federated login's MFA is its provider's
  condition: login
---
title: An AWS identity was given an administrator's rights
name: casebook_aws_admin_policy
signal: privilege_change
author: casebook
level: high
tags: [attack.t1098.003]
logsource: {product: aws, service: cloudtrail}
detection:
  did: {casebook.activity: admin_granted}
  condition: did
---
title: An anonymous request to a Kubernetes cluster was allowed
name: casebook_kubernetes_anonymous
signal: anonymous_access
author: casebook
level: high
tags: [attack.t1190]
logsource: {product: kubernetes, service: audit}
detection:
  allowed: {user.username: 'system:anonymous', objectRef.resource|exists: true, casebook.outcome: succeeded}
  joining: {objectRef.namespace: kube-public} # where a new node reads the cluster's address
  health: {objectRef.resource: [healthz, livez, readyz, version]}
  condition: allowed and not (joining or health)
---
name: casebook_aws_refused
logsource: {product: aws, service: cloudtrail}
detection:
  refused: {errorCode|contains: [AccessDenied, Unauthorized], userIdentity.arn|exists: true}
  by_aws: {userIdentity.invokedBy|exists: true}
  browsing: {sessionCredentialFromConsole: 'true'} # one page of the console makes dozens of calls
  condition: refused and not (by_aws or browsing)
---
title: One AWS identity was refused many different calls
name: casebook_aws_probing
signal: refused_calls
author: casebook
level: medium
tags: [attack.t1580, attack.t1526]
correlation:
  type: value_count
  rules: [casebook_aws_refused]
  group-by: [userIdentity.arn]
  timespan: 10m
  condition: {field: eventName, gte: 10}
---
name: casebook_kubernetes_refused
logsource: {product: kubernetes, service: audit}
detection:
  refused: {responseStatus.code: 403}
  control_plane: {user.username|startswith: ['system:kube-', 'system:node:', 'system:serviceaccount:kube-system:']}
  condition: refused and not control_plane
---
title: One Kubernetes identity was refused many kinds of resource
name: casebook_kubernetes_probing
signal: refused_calls
author: casebook
level: medium
tags: [attack.t1613]
correlation:
  type: value_count
  rules: [casebook_kubernetes_refused]
  group-by: [user.username]
  timespan: 10m
  condition: {field: objectRef.resource, gte: 8}
---
title: A sign-in used a flow that phishing and password guessing favour
name: casebook_entra_weak_flow
signal: risky_sign_in
author: casebook
level: medium
tags: [attack.t1078.004, attack.t1528]
logsource: {product: azure, service: signinlogs}
detection:
  worked: {casebook.signin: success}
  broker: {authenticationProtocol: deviceCode, appId: [29d9ed98-a469-4536-ade2-f981bc1d605e, d3590ed6-52b3-4102-aeff-aad2292ab01c]} # the authentication broker, and Office
  password_only:
    - authenticationProtocol: ropc
    - userAgent: BAV2ROPC
    - ClientApp: [IMAP4, POP3]
  synchroniser: {casebook.user|startswith: Sync_} # Entra Connect signs in so
  condition: worked and (broker or password_only) and not synchroniser

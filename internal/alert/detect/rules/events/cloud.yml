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
title: An AWS administrator policy was attached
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

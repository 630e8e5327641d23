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
  condition: root and not by_aws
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
title: AWS logging or threat detection was turned off
name: casebook_aws_trail_stopped
signal: logging_disabled
author: casebook
level: high
tags: [attack.t1562.008]
logsource: {product: aws, service: cloudtrail}
detection:
  stopped:
    eventName: [StopLogging, DeleteTrail, DeleteFlowLogs, StopConfigurationRecorder]
  guardduty: {eventSource: guardduty.amazonaws.com, eventName: DeleteDetector}
  condition: stopped or guardduty
---
title: An AWS access key or password was made for another user
name: casebook_aws_key_for_other
signal: access_key_created
author: casebook
level: medium
tags: [attack.t1098.001]
logsource: {product: aws, service: cloudtrail}
detection:
  made:
    eventName: [CreateAccessKey, CreateLoginProfile, UpdateLoginProfile]
    requestParameters.userName|exists: true
  own: {requestParameters.userName|fieldref: userIdentity.userName}
  condition: made and not own
---
title: An AWS administrator policy was attached
name: casebook_aws_admin_policy
signal: privilege_change
author: casebook
level: high
tags: [attack.t1098.003]
logsource: {product: aws, service: cloudtrail}
detection:
  attached:
    eventName: [AttachUserPolicy, AttachRolePolicy, AttachGroupPolicy]
    requestParameters.policyArn|endswith: [/AdministratorAccess, /IAMFullAccess]
  condition: attached
---
title: An AWS user was created
name: casebook_aws_new_user
signal: new_account
author: casebook
level: low
tags: [attack.t1136.003]
logsource: {product: aws, service: cloudtrail}
detection:
  created: {eventSource: iam.amazonaws.com, eventName: CreateUser}
  condition: created
---
title: An S3 bucket was opened to everyone
name: casebook_aws_bucket_opened
signal: bucket_opened
author: casebook
level: high
tags: [attack.t1530]
logsource: {product: aws, service: cloudtrail}
detection:
  acl: {eventName: PutBucketAcl}
  public: [groups/global/AllUsers, groups/global/AuthenticatedUsers, public-read]
  policy:
    eventName: PutBucketPolicy
    requestParameters.bucketPolicy.Statement.Effect: Allow
  anyone:
    - requestParameters.bucketPolicy.Statement.Principal: '\*'
    - requestParameters.bucketPolicy.Statement.Principal.AWS: '\*'
  conditional: ['"Condition"']
  condition: acl and public or policy and anyone and not conditional
---
title: A security group was opened to the internet
name: casebook_aws_group_opened
signal: firewall_opened
author: casebook
level: medium
tags: [attack.t1562.007]
logsource: {product: aws, service: cloudtrail}
detection:
  opened: {eventName: AuthorizeSecurityGroupIngress}
  world: ['"0.0.0.0/0"', '"::/0"']
  web:
    - requestParameters.ipPermissions.items.fromPort: [80, 443]
    - requestParameters.fromPort: [80, 443]
  admin:
    requestParameters.ipPermissions.items.toPort: [22, 3389, 65535]
  condition: opened and world and (admin or not web)

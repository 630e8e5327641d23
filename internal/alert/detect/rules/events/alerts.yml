# What other products have already judged.
title: An intrusion detection system flagged severe activity
name: casebook_ids_alert_high
signal: ids_alert
quote: ['"signature":', 'cef:', 'leef:']
author: casebook
level: high
logsource: {service: security-product}
detection:
  suricata: {casebook.format: suricata, alert.severity: 1}
  cef: {casebook.format: cef, severity: [7, 8, 9, 10, high, very-high]}
  leef: {casebook.format: leef, sev: [7, 8, 9, 10]}
  condition: suricata or cef or leef
---
title: An intrusion detection system flagged activity
name: casebook_ids_alert_medium
signal: ids_alert
quote: ['"signature":', 'cef:', 'leef:']
author: casebook
level: medium
logsource: {product: suricata}
detection:
  alert: {alert.severity: 2}
  condition: alert
---
title: A security product flagged minor activity
name: casebook_ids_alert_low
signal: ids_alert
quote: ['"signature":', 'cef:', 'leef:']
author: casebook
level: low
logsource: {service: security-product}
detection:
  suricata: {casebook.format: suricata, alert.severity: [3, 4]}
  cef: {casebook.format: cef, severity: [4, 5, 6, medium]}
  leef: {casebook.format: leef, sev: [4, 5, 6]}
  condition: suricata or cef or leef
---
title: GuardDuty or Wazuh flagged severe activity
name: casebook_product_alert_high
signal: ids_alert
quote: ['"title":', '"description":']
author: casebook
level: high
logsource: {service: security-product}
detection:
  guardduty: {service.serviceName: guardduty, severity|gte: 7}
  wazuh: {rule.level|gte: 12}
  condition: guardduty or wazuh
---
title: GuardDuty or Wazuh flagged activity
name: casebook_product_alert_medium
signal: ids_alert
quote: ['"title":', '"description":']
author: casebook
level: medium
logsource: {service: security-product}
detection:
  guardduty: {service.serviceName: guardduty, severity|gte: 4, severity|lt: 7}
  wazuh: {rule.level: [8, 9, 10, 11]}
  condition: guardduty or wazuh
---
title: An alert rated high or critical
name: casebook_siem_alert_high
signal: ids_alert
quote: [severity, urgency]
author: casebook
level: high
logsource: {service: security-product}
detection:
  rated: {casebook.severity: [high, critical]}
  condition: rated
---
title: An alert rated medium
name: casebook_siem_alert_medium
signal: ids_alert
quote: [severity, urgency]
author: casebook
level: medium
logsource: {service: security-product}
detection:
  rated: {casebook.severity: [medium, moderate]}
  condition: rated
---
title: An alert rated low
name: casebook_siem_alert_low
signal: ids_alert
quote: [severity, urgency]
author: casebook
level: low
logsource: {service: security-product}
detection:
  rated: {casebook.severity: low}
  condition: rated
---
title: A web application firewall flagged a request
name: casebook_modsecurity
signal: ids_alert
quote: ['[msg "']
author: casebook
level: low
logsource: {service: error}
detection:
  alert: ['ModSecurity: Access denied', 'ModSecurity: Warning.']
  condition: alert
---
title: The text reports malware or a break-in
name: casebook_reported_intrusion
signal: reported_attack
author: casebook
level: high
logsource: {product: any}
detection:
  prose: {casebook.kind: text}
  said:
    casebook.payload|re|i:
      - '\b(?:ransomware|malware|trojan|backdoor|rootkit|mimikatz|cobalt strike|web ?shell|reverse shell|exfiltration|lateral movement)(?: [a-z]+){0,2} (?:detected|found|observed|executed)\b'
      - '\b(?:detected|found|observed):? (?:an? )?(?:ransomware|malware|trojan|backdoor|rootkit|mimikatz|cobalt strike)\b(?:[^ ]| (?:on|in|at) |$)'
  denied:
    casebook.payload|re|i: '\b(?:no|not|never|0|zero|false positive)\b[^.:]*\b(?:detected|found|observed|executed)\b|(?:detected|found)"?[:=] ?"?(?:0|false|no|none)\b'
  judged:
    - cs-uri|exists: true # a visitor's words
    - casebook.format: [cef, leef]
    - rule.level|exists: true
    - service.serviceName: guardduty
  condition: prose and said and not (denied or judged)
---
title: The text reports an attack
name: casebook_reported_attack
signal: reported_attack
author: casebook
level: medium
logsource: {product: any}
detection:
  prose: {casebook.kind: text}
  said:
    casebook.payload|re|i:
      - '\b(?:brute.force|password spray(?:ing)?|credential stuffing|sql injection|path traversal|directory traversal|port scan|phishing|ddos|beaconing|privilege escalation)(?: [a-z]+)? (?:attack|attempts?|detected|observed|from)\b'
      - '\bimpossible travel\b'
      - '\b(?:possible|potential|suspected) (?:data )?(?:exfiltration|brute.force|sql injection|port scan|account takeover|ransomware|malware)\b'
      - '\b(?:multiple|repeated|excessive) failed (?:[a-z]+ )?(?:log[io]n|sign-in|password|authentication)'
  denied:
    casebook.payload|re|i: '\b(?:no|not|never|0|zero|false positive)\b[^.:]*\b(?:detected|observed|attacks?|attempts?)\b|detected"?[:=] ?"?(?:0|false|no|none)\b'
  judged:
    - cs-uri|exists: true # a visitor's words
    - casebook.format: [cef, leef]
    - rule.level|exists: true
    - service.serviceName: guardduty
  condition: prose and said and not (denied or judged)

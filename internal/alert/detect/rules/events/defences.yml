# What was done to logging and protection, in any source, and what that protection found.
title: Audit logging or threat detection was turned off
name: casebook_logging_stopped
signal: logging_disabled
author: casebook
level: high
tags: [attack.t1562.008]
logsource: {product: any}
detection:
  did: {casebook.activity: logging_stopped}
  condition: did
---
title: Less is being logged than before
name: casebook_logging_reduced
signal: logging_reduced
author: casebook
level: medium
tags: [attack.t1562]
logsource: {product: any}
detection:
  did: {casebook.activity: logging_reduced}
  condition: did
---
title: A log was deleted
name: casebook_log_deleted
signal: log_cleared
author: casebook
level: high
tags: [attack.t1070]
logsource: {product: any}
detection:
  did: {casebook.activity: log_cleared}
  windows: {casebook.product: windows}
  condition: did and not windows
---
title: A security control was turned off
name: casebook_protection_disabled
signal: defence_disabled
author: casebook
level: medium
tags: [attack.t1562.001]
logsource: {product: any}
detection:
  did: {casebook.activity: protection_disabled}
  condition: did
---
title: A firewall was opened to the outside
name: casebook_firewall_opened
signal: firewall_opened
author: casebook
level: medium
tags: [attack.t1562.007]
logsource: {product: any}
detection:
  did: {casebook.activity: firewall_opened}
  condition: did
---
title: Network traffic is being copied
name: casebook_traffic_captured
signal: traffic_captured
author: casebook
level: medium
tags: [attack.t1040]
logsource: {product: any}
detection:
  did: {casebook.activity: traffic_captured}
  condition: did
---
title: A product's own protection found a threat
name: casebook_threat_detected
signal: threat_detected
author: casebook
level: high
logsource: {product: any}
detection:
  did: {casebook.activity: threat_detected}
  condition: did
---
title: A product's own protection flagged a risk
name: casebook_risk_detected
signal: threat_detected
author: casebook
level: medium
logsource: {product: any}
detection:
  did: {casebook.activity: risk_detected}
  condition: did
---
title: A name, a date or a record was changed in a way that hides activity
name: casebook_traces_hidden
signal: traces_hidden
author: casebook
level: medium
tags: [attack.t1070]
logsource: {product: any}
detection:
  did: {casebook.activity: traces_hidden}
  condition: did

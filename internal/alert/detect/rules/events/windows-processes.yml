# Programs that are wrong for their parent or their folder.
title: A document started a shell or a script
name: casebook_document_shell
signal: document_ran_code
author: casebook
level: medium
tags: [attack.t1204.002]
logsource: {product: windows, category: process_creation}
detection:
  parent: {ParentImage|endswith: [\winword.exe, \excel.exe, \powerpnt.exe, \onenote.exe, \mspub.exe, \msaccess.exe, \eqnedt32.exe, \acrord32.exe, \hh.exe, \visio.exe, \acrobat.exe, \foxitpdfreader.exe, \wordpad.exe]}
  shell: {Image|endswith: [\cmd.exe, \powershell.exe, \pwsh.exe, \wscript.exe, \cscript.exe, \mshta.exe, \rundll32.exe, \regsvr32.exe, \certutil.exe]}
  condition: parent and shell
---
title: A remote management service or a database started a shell
name: casebook_remote_shell
signal: remote_execution
author: casebook
level: medium
tags: [attack.t1047, attack.t1021.006]
logsource: {product: windows, category: process_creation}
detection:
  parent: {ParentImage|endswith: [\wmiprvse.exe, \wsmprovhost.exe, \winrshost.exe, \psexesvc.exe, \sqlservr.exe, \mysqld.exe, \scrcons.exe, \dns.exe, \umworkerprocess.exe]}
  shell: {Image|endswith: [\cmd.exe, \powershell.exe, \pwsh.exe, \wscript.exe, \cscript.exe, \mshta.exe, \rundll32.exe, \regsvr32.exe, \certutil.exe]}
  inventory: {CommandLine|contains: \Windows\CCM\}
  condition: parent and shell and not inventory
---
title: A program that Windows elevates started a shell
name: casebook_elevated_shell
signal: privilege_escalation
author: casebook
level: medium
tags: [attack.t1548.002, attack.t1546.008]
logsource: {product: windows, category: process_creation}
detection:
  parent: {ParentImage|endswith: [\fodhelper.exe, \computerdefaults.exe, \eventvwr.exe, \sdclt.exe, \wsreset.exe, \slui.exe, \changepk.exe, \cmstp.exe, \sysprep.exe, \consent.exe, \winlogon.exe, \utilman.exe, \sethc.exe, \osk.exe, \magnify.exe, \narrator.exe, \displayswitch.exe, \atbroker.exe, \compmgmtlauncher.exe, \lsass.exe, \spoolsv.exe]}
  shell: {Image|endswith: [\cmd.exe, \powershell.exe, \pwsh.exe, \mshta.exe]}
  condition: parent and shell
---
title: A program has the name of a part of Windows, but is not in its folder
name: casebook_masquerading
signal: masquerading
author: casebook
level: medium
tags: [attack.t1036.005]
logsource: {product: windows, category: process_creation}
detection:
  named: {Image|endswith: [\svchost.exe, \lsass.exe, \csrss.exe, \services.exe, \smss.exe, \winlogon.exe, \wininit.exe, \spoolsv.exe, \taskhostw.exe, \rundll32.exe, \dllhost.exe]}
  home: {Image|contains: [\Windows\System32\, \Windows\SysWOW64\, \Windows\WinSxS\, \SystemRoot\System32\]}
  condition: named and not home
---
title: A shell or a dumping tool was run under another name
name: casebook_renamed_program
signal: masquerading
author: casebook
level: medium
tags: [attack.t1036.003]
logsource: {product: windows, category: process_creation}
detection:
  original: {OriginalFileName: [cmd.exe, powershell.exe, mshta.exe, wscript.exe, cscript.exe, certutil.exe, rundll32.exe, regsvr32.exe, procdump, psexec.c]}
  kept: {Image|contains: [\cmd.exe, \powershell, \mshta, \wscript, \cscript, \certutil, \rundll32, \regsvr32, \procdump, \psexec]}
  condition: original and not kept
---
title: A shell gained the rights of SYSTEM
name: casebook_service_to_system
signal: privilege_escalation
author: casebook
level: medium
tags: [attack.t1134]
logsource: {product: windows, category: process_creation}
detection:
  raised:
    ParentUser|contains: [NETWORK SERVICE, LOCAL SERVICE, 'IIS APPPOOL\']
    User|endswith: \SYSTEM
    Image|endswith: [\cmd.exe, \powershell.exe, \pwsh.exe]
  checked: {Image|endswith: \whoami.exe, User|endswith: \SYSTEM, ParentImage|endswith: \cmd.exe}
  condition: raised or checked
---
title: A program ran from a hiding place, or posed as a document
name: casebook_disguised_program
signal: masquerading
author: casebook
level: medium
tags: [attack.t1036]
logsource: {product: windows, category: process_creation}
detection:
  place: {Image|contains: [':\Users\Public\', ':\PerfLogs\', '\$Recycle.Bin\', ':\Windows\Fonts\', ':\Windows\Tasks\', ':\Windows\debug\']}
  name: {Image|re|i: '\.(?:pdf|docx?|xlsx?|txt|jpg) *\.(?:exe|scr|com)$'}
  condition: place or name
---
title: A script host started PowerShell or a loader
name: casebook_script_chain
signal: proxy_execution
author: casebook
level: medium
tags: [attack.t1059, attack.t1218]
logsource: {product: windows, category: process_creation}
detection:
  parent: {ParentImage|endswith: [\mshta.exe, \regsvr32.exe, \wscript.exe, \wmic.exe, \msxsl.exe, \installutil.exe]}
  child: {Image|endswith: [\powershell.exe, \pwsh.exe, \mshta.exe, \rundll32.exe, \certutil.exe, \bitsadmin.exe, \schtasks.exe]}
  condition: parent and child
---
title: A command was pasted into the Run box to fetch code
name: casebook_run_box
signal: download_and_run
author: casebook
level: medium
tags: [attack.t1204.004]
logsource: {product: windows, category: registry_set}
detection:
  typed: {TargetObject|contains: \Explorer\RunMRU\, Details|re|i: '(?:powershell|mshta|curl|msiexec).*(?:https?:|\biex\b| -e\w* \w{16})'}
  condition: typed
---
title: A program that has no use for the network connected out
name: casebook_odd_connection
signal: proxy_execution
author: casebook
level: medium
tags: [attack.t1218, attack.t1055]
logsource: {product: windows, category: network_connection}
detection:
  connected:
    Initiated: 'true'
    Image|endswith: [\notepad.exe, \calc.exe, \regsvr32.exe, \mshta.exe, \cmstp.exe, \eqnedt32.exe, \msxsl.exe, \regasm.exe, \regsvcs.exe, \installutil.exe, \addinutil.exe, \mavinject.exe]
  inside: {DestinationIp|cidr: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 127.0.0.0/8, 169.254.0.0/16, '::1/128', 'fc00::/7', 'fe80::/10']}
  store: {Image|contains: \WindowsApps\}
  condition: connected and not (inside or store)
---
title: A command-line tool started a background transfer
name: casebook_bits_job
signal: proxy_execution
author: casebook
level: medium
tags: [attack.t1197]
logsource: {product: windows, service: bits-client}
detection:
  made: {EventID: 3, processPath|endswith: \bitsadmin.exe}
  fetched: {EventID: [59, 16403]}
  program:
    - url|re|i: &program '^https?://(?:\d+\.){3}\d+[:/].*\.(?:exe|dll|ps1|bat|hta|vbs)$'
    - RemoteName|re|i: *program
  condition: made or fetched and program

# Here casebook.payload is a command line, a script block, or what a service, task or
# autostart entry runs.
title: A command weakened Defender, the firewall or auditing
name: casebook_windows_defence_command
signal: defence_disabled
author: casebook
level: medium
tags: [attack.t1562]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '(?:set|add)-mppreference .*-(?:exclusion(?:path|process|extension) |disable\w+[ :]+(?:\$?true|1)\b|(?:enable\w+|mapsreporting|puaprotection) +(?:disabled|0)\b|\w+defaultaction +(?:allow|6)\b)'
      - '\b(?:sc|net1?)(?:\.exe)?"? +(?:stop|delete|config) +"?(?:windefend|sense|wdnissvc|mpssvc|eventlog|sysmon)'
      - '(?:stop|set)-service .*\b(?:windefend|mpssvc|eventlog|sysmon)'
      - 'mpcmdrun.* -removedefinitions'
      - '(?:uninstall-windowsfeature|disable-windowsoptionalfeature|/disable-feature).*defender'
      - '(?:enable-windowsoptionalfeature|/enable-feature).*smb1protocol|-enablesmb1protocol[ :]+\$?true'
      - 'taskkill.* (?:msmpeng|mssense|sysmon)'
      - '(?:certutil.* -addstore .*|import-certificate .*\\)root\b'
      - '(?:\badd|-itemproperty) .*(?:enablescriptblocklogging|etwenabled|amsienable).* (?:/d|-value) +"?0'
      - 'historysavestyle +savenothing|(?:remove-item|\bdel) .*(?:consolehost_history|historysavepath)'
      - 'fltmc(?:\.exe)?"? +unload'
      - 'sysmon(?:64)?(?:\.exe)?"? +[-/]u\b'
      - 'netsh.* (?:state +off|opmode +(?:mode=)?disable)'
      - 'set-netfirewallprofile .*-enabled[ :]+\$?(?:false|0)'
      - 'auditpol.* /(?:remove|(?:success|failure):disable)'
      - 'wevtutil(?:\.exe)?"? +(?:sl|set-log) .*/e(?:nabled)?:false'
      - 'logman(?:\.exe)?"? +(?:stop|delete) .*eventlog'
      - 'appcmd.*dontlog:true'
      - 'fsutil.* usn +deletejournal'
      - 'bcdedit.* (?:testsigning +on|nointegritychecks +on|safeboot |ignoreallfailures)'
      - 'amsiinitfailed|amsiscanbuffer|automation\.amsiutils'
      - '(?:\badd|-itemproperty) .*(?:disableantispyware|disablerealtimemonitoring|localaccounttokenfilterpolicy|disablerestrictedadmin|enablelua|runasppl|control\\minint)\b'
  condition: command
---
title: A command hooked into how Windows starts programs
name: casebook_windows_hook_command
signal: persistence
author: casebook
level: medium
tags: [attack.t1546, attack.t1543.003, attack.t1547]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '(?:\badd|-itemproperty|new-item) .*(?:image file execution options|silentprocessexit|appinit_dlls|userinitmprlogonscript|\\winlogon.* (?:shell|userinit)|\\lsa.*(?:security|notification) packages|\\print\\monitors)'
      - '(?:\badd|-itemproperty) .*\\services\\.*\b(?:imagepath|servicedll|failurecommand)\b'
      - '\bsc(?:\.exe)?"? .*(?:config .*binpath ?=|failure .*command ?=|sdset )'
      - '\b(?:copy|move|takeown|icacls)\b.*\b(?:sethc|utilman|osk|narrator|magnify|displayswitch)\.exe'
      - 'dnscmd.*serverlevelplugindll'
      - 'add-printerport .*\.(?:dll|exe)\b'
      - '(?:install|enable)-transportagent '
      - 'appcmd.* (?:install|add) +module'
      - '\bsdbinst(?:\.exe)?"? .*\\(?:temp|public|users)\\'
      - '(?:add-content|set-content|out-file|>) .*\$profile\b'
      - '(?:set-itemproperty|set-service) .*-(?:binarypathname|securitydescriptorsddl) '
      - 'netsh(?:\.exe)?"? +add +helper'
      - 'bitsadmin.*/setnotifycmdline'
      - '(?:create|set-wmiinstance|new-ciminstance).*(?:commandline|activescript)eventconsumer|eventconsumer"? +create'
  condition: command
---
title: A command made a service, task or autostart entry for a script or a temporary file
name: casebook_windows_autostart_command
signal: persistence
author: casebook
level: medium
tags: [attack.t1053.005, attack.t1543.003, attack.t1547.001]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '(?:schtasks.* /create |new-scheduledtaskaction |\bsc(?:\.exe)?"? .*create |new-service |(?:\badd|-itemproperty) .*\\currentversion\\run).*(?:\b(?:cmd|powershell|mshta|wscript|cscript|rundll32|regsvr32)\b|\\(?:temp|public|perflogs|downloads|desktop)\\|%temp%)'
  condition: command
---
title: A command ran a program on another machine, or in the session of another user
name: casebook_windows_remote_command
signal: remote_execution
author: casebook
level: medium
tags: [attack.t1021, attack.t1047]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - 'wmic.*/node:.*call +create'
      - '(?:psexec|paexec)(?:64)?(?:\.exe)?"? .*(?:\\\\\w|-s\b)'
      - '(?:schtasks.* /create.* /s |schtasks.* /s .* /create|\bsc(?:\.exe)?"? +\\\\\S+ +create )'
      - '\bwinrs(?:\.exe)?"? .*[-/]r(?:emote)?:'
      - 'invoke-(?:wmi|cim)method .*win32_process.*create'
      - 'mmc20\.application|9ba05972-f6a8-11cf-a442-00a0c90a8f39|c08afd90-f2a1-11d1-8455-00a0c91f3880'
      - '\btscon(?:\.exe)?"? +\d'
      - 'mstsc.*/noconsentprompt'
      - '> ?\\\\(?:127\.0\.0\.1|localhost)\\\w+\$\\'
      - '/c .*> ?\S*\\temp\\\w+(?:\.tmp)? 2>&1'
  condition: command
---
title: A command opened a tunnel or remote access
name: casebook_windows_tunnel_command
signal: tunnel
author: casebook
level: medium
tags: [attack.t1572, attack.t1090]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - 'netsh.* portproxy +add'
      - '(?:netsh.*firewall +(?:add|set) |new-netfirewallrule ).*(?:port[= ]+"?(?:22|3389|5985)\b|remote ?desktop)'
      - 'setallowtsconnections.?\(?1'
      - 'add-windowscapability .*openssh\.server'
      - 'namedpipeserverstream'
      - '\b(?:plink|ssh)(?:\.exe)?"? .*-[rl] \S*:(?:3389|445|5985)\b'
      - '\b(?:ngrok(?:\.exe)?"? +(?:tcp|http) |chisel(?:\.exe)?"? +(?:client|server) )'
      - 'fdenytsconnections.* (?:/d|-value) +"?0'
      - 'net1?(?:\.exe)?"? +share +\S+=[a-z]:\\?(?: |$)'
  condition: command
---
title: A command went looking for credentials
name: casebook_windows_credential_command
signal: secrets_exposed
author: casebook
level: medium
tags: [attack.t1003, attack.t1552, attack.t1558]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - 'vssadmin.* create +shadow|shadowcopy +call +create|harddiskvolumeshadowcopy\d+\\windows'
      - 'uselogoncredential.* (?:/d|-value) +"?1'
      - 'minidumpwritedump|rdrleakdiag.*/fullmemdmp'
      - '\breg(?:\.exe)?"? +(?:save|export) +"?(?:hklm|hkey_local_machine)\\(?:system|sam|security)"? '
      - '\breg(?:\.exe)?"? +query .*/f +"?passw'
      - 'findstr.*cpassword'
      - 'netsh.* key=clear'
      - 'vaultcmd.*/listcreds|keymgr.*krshowkeymgr|security\.credentials\.passwordvault'
      - 'appcmd.*/text:\S*password'
      - 'diskshadow(?:\.exe)?"? +[-/]s '
      - 'get-process .*lsass|tasklist.*lsass'
      - '(?:get-addbaccount|get-adreplaccount|get-bootkey|get-lapsadpassword|get-admpwdpassword) '
      - 'certutil.* -(?:backupkey|exportpfx) '
      - '\b(?:copy|copy-item|esentutl)\b.*\\(?:login data|key4\.db|logins\.json)'
      - 'kerberosrequestorsecuritytoken'
      - 'setspn(?:\.exe)?"? .*-q +"?\*/\*'
      - 'ntdsutil.*(?:snapshot|dsrm)'
      - 'pktmon(?:\.exe)?"? +start|netsh.* trace +start.*capture=yes'
  condition: command
---
title: A known attack tool was run
name: casebook_attack_tool
signal: attack_tool
author: casebook
level: high
tags: [attack.t1588.002]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '\b(?:mimikatz|mimidrv|rubeus|sharphound|safetykatz|lazagne|seatbelt|winpeas\w*|secretsdump|crackmapexec|nanodump|pwdump\d?|\w{3,6}potato|printspoofer\d*)\.(?:exe|sys|py|ps1)"?(?: |$)'
      - '\binvoke-(?:kerberoast|bloodhound|dcsync|smbexec|wmiexec|psexec|thehash|shellcode|reflectivepeinjection|dllinjection|tokenmanipulation|ninjacopy|inveigh|allchecks|sharefinder|userhunter|powershelltcp|obfuscation|nightmare)\b'
      - '\b(?:get-gpppassword|get-keystrokes|out-minidump|powercat -)'
      - ' (?:asktgt|asreproast|kerberoast|s4u) +/\w'
  searched: {casebook.payload|re|i: '\b(?:findstr|select-string|taskkill|del|dir|remove-item)(?:\.exe)?"? '}
  condition: command and not searched
---
title: A trusted Windows program was used to fetch or run other code
name: casebook_windows_proxy_execution
signal: proxy_execution
author: casebook
level: medium
tags: [attack.t1218, attack.t1105]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - 'rundll32.*(?:javascript:|runhtmlapplication|\b(?:url|ieframe|shdocvw)\.dll.*(?:openurl|fileprotocolhandler) +"?(?:file:|[a-z]:)|advpack.*(?:registerocx|launchinfsection)|pcwutl.*launchapplication|zipfldr.*routethecall|\\(?:public|perflogs)\\)'
      - 'mshta.*(?:vbscript:|javascript:|\\(?:temp|public|appdata|downloads)\\)'
      - 'regsvr32.*scrobj'
      - 'wmic.*/format:\s*"?(?:https?:|\\\\)'
      - 'msiexec.*[-/](?:i|package) *"?https?:'
      - 'cmstp.* /(?:s|au|ni) '
      - 'certutil.* [-/](?:decode|decodehex|urlcache|verifyctl) '
      - 'bitsadmin.* /(?:transfer|addfile) |start-bitstransfer .*https?:'
      - 'mavinject.*/injectrunning'
      - 'odbcconf.*regsvr'
      - 'installutil.*/logtoconsole=false.* /u '
      - 'mpcmdrun.*-downloadfile'
      - '\.download(?:string|data|file)\(\s*["'']https?:'
  condition: command
---
title: PowerShell was run in a way that hides what it does
name: casebook_hidden_powershell
signal: encoded_powershell
author: casebook
level: medium
tags: [attack.t1059.001, attack.t1027]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - 'powershell.* -w\w* +(?:hidden|1)\b.*(?:\biex\b|invoke-expression|https?:|frombase64string)'
      - 'powershell(?:\.exe)?"? +-v\w* +2\b'
      - 'frombase64string.*(?:gzipstream|deflatestream)|(?:gzipstream|deflatestream).*frombase64string'
      - 'assembly\]::load\(.*frombase64string'
      - '\$(?:shellid|pshome|env:comspec)\[\d'
      - '(?:\[char\] ?\d+ ?\+ ?){4}'
      - 'getdelegateforfunctionpointer.*virtualalloc|virtualalloc.*getdelegateforfunctionpointer'
  condition: command
---
title: A command added or hid an account, or made one easier to impersonate
name: casebook_windows_account_command
signal: account_weakened
author: casebook
level: medium
tags: [attack.t1098]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - 'setspn(?:\.exe)?"? +(?:-u +)?[-/][as] '
      - 'set-adaccountcontrol .*-(?:doesnotrequirepreauth|trustedfordelegation|passwordnotrequired|usedeskeyonly|allowreversiblepasswordencryption)[ :]+\$?true'
      - 'set-ad(?:user|computer) .*-(?:serviceprincipalnames|principalsallowedtodelegatetoaccount) '
      - 'dsacls.* /g '
      - 'net1?(?:\.exe)?"? +user +\S+ +[^/ ]\S* +.*/add'
      - 'net1?(?:\.exe)?"? +user +(?:\S+\$ .*/add|(?:guest|administrator) .*/active:y)'
      - 'specialaccounts\\userlist'
  condition: command
---
title: A command surveyed accounts, trusts, shares or defences
name: casebook_windows_discovery_command
signal: discovery
author: casebook
level: low
tags: [attack.t1087, attack.t1482]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '\bnet(?:\.exe)?"? +(?:group|user|accounts) .*/dom'
      - '\bnet(?:\.exe)?"? +localgroup +administrators *$'
      - 'nltest.*/(?:domain_trusts|dclist|all_trusts)'
      - '\b(?:adfind|dsquery)(?:\.exe)?"? '
      - 'whoami(?:\.exe)?"? +/(?:all|priv|groups)'
      - '^\S*\b(?:whoami|systeminfo|quser|qwinsta|klist|gpresult)(?:\.exe)?"?(?: |$)'
      - '\bnet(?:\.exe)?"? +(?:view|share|session|user|localgroup|accounts) *(?:$|\\\\|/)'
      - 'auditpol.* /get|cmdkey.* /list|netsh.*firewall +show|setspn.* -[lqt] '
      - 'get-(?:adforest|addomain|addefaultdomainpasswordpolicy|localgroupmember|localuser|smbshare)\b|getalltrustrelationships|antivirusproduct'
      - 'get-ad(?:user|computer|groupmember|trust) .*(?:-filter +\*|admins)'
  condition: command
---
title: Several survey commands were run in a short time
name: casebook_windows_survey
signal: discovery
author: casebook
level: medium
tags: [attack.t1087, attack.t1482]
correlation:
  type: value_count
  rules: [casebook_windows_discovery_command]
  group-by: [casebook.host]
  timespan: 10m
  condition: {field: casebook.payload, gte: 5}
  generate: true

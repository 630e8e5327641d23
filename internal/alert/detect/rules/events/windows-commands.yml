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
      - '(?:\badd|(?:set|new)-itemproperty) .*(?:enablescriptblocklogging|etwenabled|amsienable).* (?:/d|-value) +"?0'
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
      - '(?:\badd|(?:set|new)-itemproperty) .*(?:disableantispyware|disablerealtimemonitoring|localaccounttokenfilterpolicy|disablerestrictedadmin|enablelua|runasppl|control\\minint)\b'
      - '(?:\badd|(?:set|new)-itemproperty) .*(?:windows defender\\exclusions|tamperprotection|consentpromptbehavioradmin|lmcompatibilitylevel|\\winevt\\channels\\|\\wmi\\autologger\\|\\control\\safeboot\\|accessvbom|vbawarnings)'
      - '(?:\badd|(?:set|new)-itemproperty) .*\\services\\(?:windefend|sense|wdfilter|eventlog|mpssvc|sysmon\w*)\b.* (?:/d|-value) +"?4'
      - '\b(?:delete|remove-item) .*\\amsi\\providers'
      - 'wmic.*(?:msft_mppreference +call|product .*(?:antivirus|endpoint|security|sensor).*call +uninstall|nteventlog.*cleareventlog)'
      - 'schtasks.* /(?:delete|change) .*(?:windows defender|systemrestore|exploitguard)'
      - 'wevtutil(?:\.exe)?"? +(?:sl|set-log) .*/(?:ca:|(?:ms|maxsize):\d{1,7}\b)'
      - 'auditpol.* /restore'
      - 'complus_etwenabled|etweventwrite|psetwlogprovider|cachedgrouppolicysettings'
      - 'manage-bde.* -(?:off|protectors +-(?:delete|disable)) |disable-bitlocker -'
      - 'set-processmitigation .*-disable'
      - '(?:\bsc(?:\.exe)?"? +sdset|set-service .*-securitydescriptorsddl) .*\(d;;'
      - 'remove-module +(?:-name +)?psreadline'
      - 'set-dnsserverglobalqueryblocklist |dnscmd.*globalqueryblocklist'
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
      - '(?:\badd|(?:set|new)-itemproperty|new-item) .*(?:image file execution options|silentprocessexit|appinit_dlls|userinitmprlogonscript|\\winlogon.* (?:shell|userinit)|\\lsa.*(?:security|notification) packages|\\print\\monitors)'
      - '(?:\badd|(?:set|new)-itemproperty) .*\\services\\.*\b(?:imagepath|servicedll|failurecommand)\b'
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
      - '(?:\badd|(?:set|new)-itemproperty) .*(?:appcertdlls|\\timeproviders\\|\\print processors\\|\\networkprovider\b|office test\\|bootexecute|scrnsave\.exe|cor_profiler|\\inprocserver32|\\command processor.*autorun|authentication packages)'
      - '\b(?:copy|move|copy-item|out-file)\b.*\\programs\\startup\b'
      - '\bmofcomp(?:\.exe)?"? .*\\(?:temp|public|users)\\'
      - '\bftype \w+=.*(?:cmd|powershell|\\temp\\)'
      - 'set-acl .*\\currentcontrolset\\services|subinacl.* /service .*/grant'
      - 'new-webglobalmodule -|gacutil.* [-/]i .*\\(?:temp|public)\\'
      - 'sp_procoption|sp_addextendedproc'
      - '(?:add-content|set-content|out-file|>) ?.*authorized_keys'
  condition: command
---
title: A command made a service, task or autostart entry that runs a script, a temporary file or as SYSTEM
name: casebook_windows_autostart_command
signal: persistence
author: casebook
level: medium
tags: [attack.t1053.005, attack.t1543.003, attack.t1547.001]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '(?:schtasks.* /create |new-scheduledtaskaction |\bsc(?:\.exe)?"? .*create |new-service |(?:\badd|(?:set|new)-itemproperty) .*\\currentversion\\run).*(?:\b(?:cmd|powershell|mshta|wscript|cscript|rundll32|regsvr32)\b|\\(?:temp|public|perflogs|downloads|desktop)\\|%temp%)'
      - 'schtasks.* /create .*(?:/sc +(?:onlogon|onstart|onidle|minute) .*/ru +"?(?:nt authority\\)?system|/ru +"?(?:nt authority\\)?system.* /sc +(?:onlogon|onstart|onidle|minute))'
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
      - '(?:^|\\|/c )at(?:\.exe)?"? +(?:\\\\\S+ +)?\d\d?:\d\d +\S'
      - '\b(?:x?copy|copy-item|robocopy|move)(?:\.exe)?"? .*\.(?:exe|dll|ps1|bat)"? .*\\\\[\w.-]+\\(?:admin|c)\$'
      - '\bnet(?:\.exe)?"? +use .*\\\\[\w.-]+\\(?:admin|c|ipc)\$ .*/u(?:ser)?:'
      - 'mstsc.* /(?:shadow:|restrictedadmin)'
      - '\b(?:sqlcmd|osql|invoke-sqlcmd)\b.*xp_cmdshell'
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
      - 'cloudflared.* tunnel .*(?:--url|--token)|\bcode(?:-tunnel)?(?:\.exe)?"? +tunnel\b|devtunnel(?:\.exe)?"? +host'
      - '\b(?:plink|ssh)(?:\.exe)?"? (?:.* )?-[nf]*r +\d+(?: |$)|\bfrpc(?:\.exe)?"? +-c |\\tor\.exe'
      - '(?:netsh.*firewall +add .*(?:allowedprogram|program=)|new-netfirewallrule .*-program ).*\\(?:temp|public|perflogs)\\'
      - 'rdp-tcp.*(?:portnumber|userauthentication).* (?:/d|-value) '
      - '\bnet1?(?:\.exe)?"? +localgroup +"remote (?:desktop|management) users" .*/add'
      - '(?:net1?(?:\.exe)?"? +share .*/grant:|new-smbshare .*-fullaccess +"?)everyone'
      - 'enable-psremoting -|winrm(?:\.cmd)?"? +(?:quickconfig|qc)\b|trustedhosts.*[ =]["'']?\*|allowunencrypted.*true'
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
      - '\b(?:createdump|dumpminitool|sqldumper|tttracer|adplus|procdump(?:64)?)(?:\.exe)?"? .*(?:-u -f |--full|0x01100|-dumpfull|-pn lsass|lsass\S*\.dmp)'
      - '\breg(?:\.exe)?"? +query .*(?:defaultpassword|simontatham|winscp 2|\\realvnc|\\tightvnc)'
      - '(?:findstr(?:\.exe)?"? +(?:/\w+ +)*/s\w* .*|select-string .*-pattern +"?)passw'
      - '\b(?:type|get-content|findstr|copy)\b.*(?:consolehost_history\.txt|unattend\.xml|\\\.aws\\credentials|\\\.ssh\\id_\w+(?:"| |$))'
      - '\bdir .*/s .*\*\.(?:kdbx|pfx|ppk)\b'
      - 'export-pfxcertificate -|ms-mcs-admpwd|msds-managedpassword\b'
      - 'win32_shadowcopy.*\.create\(|esentutl.* /vss\b|mklink .*harddiskvolumeshadowcopy'
      - 'wbadmin.* start +(?:backup|recovery) .*ntds'
      - 'promptforcredential\(.*getnetworkcredential'
      - '--remote-debugging-port=.*--(?:headless|user-data-dir=\S*user data)|--headless.*--remote-debugging-port=.*user data'
      - 'davclnt.*davsetcookie .*https?://\d'
      - 'get-ad(?:user|object) .*(?:doesnotrequirepreauth|serviceprincipalname +-(?:ne|like))|samaccounttype=805306368.*serviceprincipalname=\*'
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
      - '\b(?:certipy|whisker|sharp(?:up|view|dpapi|chrome|wmi|rdp|gpoabuse|sccm)|snaffler|kerbrute|krbrelay\w*|petitpotam|inveigh|responder|netexec|dumpert|ppldump|handlekatz|fgdump|gsecdump|pypykatz|(?:smb|wmi|dcom|at)exec|ntlmrelayx|edrsilencer|edrsandblast|soaphound|azurehound)\.(?:exe|py|ps1)"?(?: |$)'
      - 'certify(?:\.exe)?"? +(?:find|request) +/|\b(?:get-domain(?:spnticket|objectacl)|find-(?:localadminaccess|domainshare|interestingdomainacl)|add-domainobjectacl|get-(?:modifiableservice|unquotedservice)|new-machineaccount) +-'
      - '\binvoke-(?:rubeus|asreproast|domainpasswordspray|phant0m|privesccheck|serviceabuse|powerdump|sessiongopher|dcom|credentialinjection|internalmonologue)\b'
      - ' (?:golden|silver|diamond|ptt|tgtdeleg) +/(?:ticket|rc4|aes256|nowrap|krbkey)| --collectionmethods? +\w'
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
      - '\b(?:regasm|regsvcs|msbuild|installutil|msxsl)(?:\.exe)?"? .*\\(?:public|perflogs|windows\\temp|windows\\tasks)\\'
      - 'regsvr32.*\\(?:public|perflogs|downloads)\\|(?:regsvr32|rundll32)(?:\.exe)?"? +(?:[-/]s +)?[^ ,]*\.(?:jpg|png|gif|txt|dat)(?:"|,|$)'
      - 'rundll32(?:\.exe)?"? +"?\\\\\S+@(?:ssl|\d+)\\|rundll32.* -sta +\{'
      - '\bhh(?:\.exe)?"? +"?https?:|pubprn.*script:|syncappvpublishingserver.*;'
      - 'msdt.*it_(?:re)?browseforfile|verclsid.* /s .*/c +\{.*\\temp\\'
      - 'conhost(?:\.exe)?"? +--headless .*(?:powershell|cmd|mshta)|forfiles.* /m +\w+\.exe +/c |pcalua(?:\.exe)?"? +-a .*(?:cmd|powershell|\\temp\\)'
      - '\b(?:desktopimgdownldr.*/lockscreenurl:|certreq.* -post .*|certoc.* -getcacaps +|imewdbld\S* +)"?https?:|certoc.* -loaddll '
      - '\b(?:curl(?:\.exe)?"? |invoke-webrequest |iwr |wget ).*https?://\d+\.\d+\.\d+\.\d+\S*\.(?:exe|dll|ps1|bat|hta)\b'
      - '\b(?:wscript|cscript)(?:\.exe)?"? .*(?:\\(?:public|downloads)\\[^"]*|\.zip\\[^"]*)\.(?:js|jse|vbs|vbe|wsf)\b'
      - 'wmic.*process +call +create .*(?:rundll32|regsvr32|mshta|powershell|cmd(?:\.exe)? +/c|\\(?:temp|public)\\)'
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
      - 'virtualalloc.*(?:createthread|writeprocessmemory)|writeprocessmemory.*createremotethread'
      - '[''"]\{[1-9]\d?\}(?:\{\d+\}){2,}[''"] ?-f ?[''"]|-bxor.*\biex\b|\biex\b.*-bxor'
      - '\biex\b.*(?:get-itemproperty|\(gp |\$env:\w+\)|get-clipboard|resolve-dnsname)'
      - '\bcmd(?:\.exe)?"? .*(?:\w\^){4}|(?:%\w+:~-?\d+,\d+%){3}'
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
      - '\bnet1?(?:\.exe)?"? +accounts .*/(?:lockoutthreshold:0|minpwlen:0|maxpwage:unlimited)'
      - 'useraccount .*passwordexpires *= *false|-passwordneverexpires[ :]+\$?true'
      - '(?:enable-localuser|enable-adaccount) .*\b(?:guest|administrator)\b'
      - 'add-adsidhistory |dsrmadminlogonbehavior'
      - 'new-localuser .*-(?:no)?password\b'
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
---
title: A command listed a domain's administrators, trusts or whole directory
name: casebook_domain_survey
signal: discovery
author: casebook
level: medium
tags: [attack.t1069.002, attack.t1482, attack.t1087.002]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '\bnet1?(?:\.exe)?"? +group +"?(?:domain admins|enterprise admins|schema admins|domain controllers|domain computers)"? +/do'
      - 'get-adgroupmember .*(?:(?:domain|enterprise|schema) admins|administrators)|dsquery.*(?:domain admins|trusteddomain|admincount=1)'
      - 'nltest.*/(?:domain_trusts|all_trusts|trusted_domains)|getalltrustrelationships\('
      - '\bget-(?:domain(?:user|computer|groupmember|trust)|net(?:session|loggedon|domaintrust)) +-'
      - 'adfind\S* .*(?:objectcategory=|trustdmp|dclist|-gcb|-subnets)'
      - '\b(?:csvde|ldifde)(?:\.exe)?"? +-f |adexplorer\S* .*-snapshot'
      - 'useraccountcontrol:1\.2\.840\.113556\.1\.4\.803:=(?:524288|4194304)|get-ad\w+ .*trustedfordelegation +-eq'
  condition: command
---
title: A command hid a file, or changed or wiped its traces
name: casebook_windows_hiding_command
signal: traces_hidden
author: casebook
level: medium
tags: [attack.t1070, attack.t1564]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '\.(?:creationtime|lastwritetime)(?:utc)? *= *(?:["'']\d|\(get-item )|\[(?:system\.)?io\.file\]::setcreationtime\('
      - '\battrib(?:\.exe)?"? +(?:\+r +)?(?:\+h +\+s|\+s +\+h) .*\.(?:exe|dll|bat|ps1|vbs)\b'
      - '\btype .*> *\S+\.\w+:\w+\.(?:exe|dll|ps1|vbs|js)\b'
      - '\b(?:del|erase|remove-item) .*(?:\\prefetch\\|\\winevt\\logs\\|\\inetpub\\logs\\)'
      - 'ping .*(?:127\.0\.0\.1|localhost).*& *del .*\.exe'
      - 'fsutil.* file +setzerodata'
  condition: command
---
title: A command stopped backups, or wiped or locked a disk
name: casebook_windows_impact_command
signal: recovery_destroyed
author: casebook
level: medium
tags: [attack.t1490, attack.t1489, attack.t1561, attack.t1486]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - 'vssadmin.* resize +shadowstorage.*maxsize=\d+mb|reagentc(?:\.exe)?"? +/disable|disable-computerrestore -'
      - '\b(?:net1?|sc)(?:\.exe)?"? +(?:stop|delete|config) +"?(?:vss|wbengine|sdrsvc|veeam\w*|backupexec\w*|acronis\w*)\b'
      - '\bcipher(?:\.exe)?"? +/w:|\bsdelete(?:64)?(?:\.exe)?"? +[-/]'
      - '\bdel .*/s .*\*\.(?:bak|bkf|vhdx?|wbcat)\b'
      - 'manage-bde.* -on .*-(?:pw|password)\b|enable-bitlocker .*-passwordprotector'
  condition: command
---
title: A command gathered data, or sent it away
name: casebook_windows_collection_command
signal: data_collected
author: casebook
level: medium
tags: [attack.t1560.001, attack.t1567, attack.t1056.001, attack.t1113]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '\b(?:rar|winrar|7za?)(?:\.exe)?"? +a .* -(?:hp|p)\S'
      - '\brclone(?:\.exe)?"? +(?:copy|sync|move) .* [\w-]{2,}:|\bmega(?:cmd|sync|client)\S* +(?:put|login) '
      - '\b(?:curl(?:\.exe)?"? .*(?:-T|--upload-file|-F) |invoke-(?:webrequest|restmethod) .*-infile ).*(?:transfer\.sh|file\.io|temp\.sh|gofile\.io|pastebin\.com|discord(?:app)?\.com/api/webhooks|api\.telegram\.org)'
      - 'getasynckeystate\(|setwindowshookex\(.*wh_keyboard|\.copyfromscreen\(|\bpsr(?:\.exe)?"? .*/start .*/gui +0'
      - 'new-mailboxexportrequest .*-filepath '
  condition: command
---
title: A command prepared a way to higher privileges
name: casebook_windows_escalation_command
signal: privilege_escalation
author: casebook
level: medium
tags: [attack.t1548.002, attack.t1134]
logsource: {product: windows}
detection:
  command:
    casebook.payload|re|i:
      - '(?:\badd|(?:set|new)-itemproperty|new-item) .*classes\\(?:ms-settings|mscfile|exefile|folder)\\shell\\'
      - '(?:\badd|(?:set|new)-itemproperty) .*(?:\\environment"? .*windir|alwaysinstallelevated)'
      - '\becho +\w+ *> *\\\\\.\\pipe\\'
      - '\\windows \\system32\b'
      - '\bwusa(?:\.exe)?"? .*/extract:\S*\\windows\\'
  condition: command
---
title: Remote control software was installed or started
name: casebook_remote_control
signal: remote_control
author: casebook
level: medium
tags: [attack.t1219]
logsource: {product: windows}
detection:
  installed:
    casebook.activity: service_installed
    casebook.payload|contains: [\anydesk, screenconnect.client, \ateraagent, \rustdesk, \meshagent, \tacticalrmm, \rutserv, \ammyy, \client32.exe, \dwagsvc, \rserver3]
  unattended:
    casebook.payload|re|i: '(?:anydesk|rustdesk)\S* .*--(?:set-password|password|silent)\b'
  condition: installed or unattended

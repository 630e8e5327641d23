# Here casebook.payload is the decoded URI, or the whole of a line with no known
# layout. Each regular expression holds a telling string of four bytes or more,
# which is what the prefilter finds fastest.
title: SQL injection
name: casebook_sql_injection
signal: sql_injection
author: casebook
level: high
tags: [attack.t1190]
logsource: {product: any}
detection:
  syntax:
    casebook.payload|re|i:
      - '(?:[\d''")]|\bnull)\s*union[\s(]+(?:all[\s(]+|distinct[\s(]+)?select\b'
      - '\bunion[\s(]+(?:all[\s(]+)?select[\s(]+(?:\d|null\b|@@|\*|\w+\s*[,(])'
      - '[''")\d](?: or | and )\(*\d+ ?[=<>] ?\(?\d'
      - '[''")](?: or | and )\(*[''"]\w*[''"] ?(?:=|like) ?\(?[''"]'
      - '''(?:or|and|\|\|)''\w*''='''
      - ''' or (?:true\b|''''=''|1 ?(?:--|#))'
      - '=\w*[a-z0-9](?:''--|'' --|''\)--)(?: |-|&|$)'
      - '\d''? order by \d+ ?(?:--|#)'
      - '(?:\b(?:and|or|select) ?\(*|[;''=])(?:pg_)?sleep\(\d+\)'
      - '\bbenchmark\(\d{4,},'
      - '(?:''\)?|=\d+) ?; ?(?:drop table|insert into|delete from|exec master|declare @|shutdown ?--)'
      - '(?:''|=\d+) (?:and|or) ?\(select[ (]'
  functions:
    casebook.payload|contains:
      - waitfor delay '
      - from information_schema.
      - extractvalue(
      - updatexml(
      - load_file(
      - into outfile '
      - ..xp_cmdshell
      - exec xp_cmdshell
      - dbms_pipe.receive_message(
  web:
    casebook.kind: [request, text]
  condition: web and (syntax or functions)
---
title: Path traversal
name: casebook_path_traversal
signal: path_traversal
author: casebook
level: high
tags: [attack.t1190, attack.t1083]
logsource: {product: any}
detection:
  climbs:
    casebook.payload|contains: ['../../', '..\\..\\', '..\\\\..\\\\', '....//', '/..;/']
  in_request:
    casebook.kind: request
  quotes_request:
    casebook.payload|re|i: '(?:\b(?:get|post|put|head) /|https?://|\?\w+=|"(?:url|uri|path|request)": ?")[^ ]*\.\.[/\\;]'
  reaches:
    casebook.payload|re|i:
      - '(?:\.\.[/\\]+|\w=/|file:///)etc/(?:passwd|shadow|hosts|group)\b'
      - '(?:\.\.[/\\]+|=/)proc/self/'
      - '\.\.[/\\]+(?:windows[/\\]+(?:win\.ini|system32)|boot\.ini|web-inf[/\\]|\.ssh/|wp-config\.php|\.env\b)'
      - '=php://(?:filter|input)'
  web:
    casebook.kind: [request, text]
  condition: web and (reaches or climbs and (in_request or quotes_request))
---
title: Script injection (XSS)
name: casebook_script_injection
signal: script_injection
author: casebook
level: medium
tags: [attack.t1190, attack.t1059.007]
logsource: {product: any}
detection:
  markup:
    casebook.payload|re|i:
      - '<script[ >/]'
      - '[ /"'']on(?:error|load|mouseover|focus|toggle|click) ?= ?["'']?(?:alert|prompt|confirm|eval|fetch|document\.|window\.|location)'
      - 'javascript: ?(?:alert|prompt|confirm|eval|fetch|document\.)'
      - '<(?:img|body|video|details|input)[ /][^>]*on(?:error|load|focus|toggle) ?='
      - '<iframe src ?='
      - '<svg[ /]onload'
      - '["''];? ?-?alert\((?:\d|document)'
  web:
    casebook.kind: [request, text]
  condition: web and markup
---
title: Command injection
name: casebook_command_injection
signal: command_injection
author: casebook
level: high
tags: [attack.t1190, attack.t1059]
logsource: {product: any}
detection:
  shell:
    casebook.payload|re|i:
      - '[?&][\w.\[\]-]+=[^ &]* ?(?:;|\||&&|`|\$\(|\n) ?(?:/usr)?(?:/bin/)?(?:whoami|uname -|cat /|wget |curl |ping -|nslookup |bash -|sh -c|nc -|ls -l|ls /|rm -rf|cd /tmp|sleep \d|powershell|cmd /c|net user|ipconfig)'
      - '=[^ &]*(?:;id|\|id|`id`|\$\(id\)|; id|\| id|&&id)(?:[ ;&|#"]|$)'
      - '(?:shell_exec|passthru|call_user_func_array|allow_url_include=)[(&1o]'
      - '<\?php (?:system|exec|eval|echo|die)'
      - '\$\{ifs\}'
      - 'getruntime\(\)\.exec\('
  web:
    casebook.kind: [request, text]
  condition: web and shell
---
title: Log4Shell or Shellshock payload
name: casebook_lookup_injection
signal: command_injection
author: casebook
level: high
tags: [attack.t1190]
logsource: {product: any}
detection:
  request:
    casebook.payload|contains: &payloads ['${jndi:', '${${', '${::-', '${lower:', '${upper:', '() { :;}', '() { :; }']
  agent:
    casebook.agent|contains: *payloads
  referer:
    cs-referer|contains: ['${jndi:', '${${', '() { :']
  condition: request or agent or referer
---
title: Request to a web shell
name: casebook_web_shell_request
signal: web_shell
author: casebook
level: high
tags: [attack.t1505.003]
logsource: {product: any}
detection:
  command:
    casebook.payload|re|i: '\.(?:php\d?|phtml|jspx?|aspx?|ashx|cfm)\?(?:[^ ]*&)?(?:cmd|exec|command|shell|c)=(?:whoami|id|pwd|ls|dir|uname|cat|type|wget|curl|net user|ipconfig|ifconfig|powershell|bash|nc|echo)(?:[ ;&|"]|$)'
  known_name:
    casebook.payload|re|i: '/(?:c99|r57|b374k|wso|alfa|indoxploit|webshell|china_?chopper|weevely)\.(?:php|jsp|aspx?)\b'
  web:
    casebook.kind: [request, text]
  condition: web and (command or known_name)
---
title: A web server started a shell
name: casebook_web_shell_process
signal: web_shell
author: casebook
level: high
tags: [attack.t1505.003]
logsource: {category: process_creation}
detection:
  spawned:
    ParentImage|endswith: ['\w3wp.exe', '\httpd.exe', '\nginx.exe', '\php-cgi.exe', /apache2, /httpd, /nginx]
    Image|endswith: ['\cmd.exe', '\powershell.exe', '\pwsh.exe', '\whoami.exe', /whoami, /bash]
  condition: spawned
---
title: Request for a file of secrets
name: casebook_secret_file
signal: secret_file_request
author: casebook
level: medium
tags: [attack.t1552.001]
falsepositives: [a site that answers every path with its front page]
logsource: {category: webserver}
detection:
  file:
    casebook.payload|re|i: '^[^?]*(?:/\.env(?:\.(?:local|prod|production|bak))?|/\.git/(?:config|head)|/\.aws/credentials|/\.ssh/id_\w+|/\.htpasswd|/wp-config\.php(?:\.\w+|~))(?:\?|$)'
  condition: file
---
title: Request forgery aimed at a cloud metadata service
name: casebook_metadata_forgery
signal: request_forgery
author: casebook
level: high
tags: [attack.t1190, attack.t1552.005]
logsource: {category: webserver}
detection:
  target:
    casebook.payload|re|i: '=https?://(?:169\.254\.169\.254|169\.254\.170\.2|metadata\.google\.internal)\b'
  condition: target

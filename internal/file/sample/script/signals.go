package script

import (
	"regexp"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
)

// The families. Honest scripts do much of what is in administration, so those
// signals must not add up.
const (
	administration = "script_administration"
	delivery       = "script_delivery"
	control        = "remote_control"
	evasion        = "defence_evasion"
	phishing       = "credential_phishing"
)

// Redirect is the signal of a page that only leads elsewhere.
const Redirect = "page_redirect"

var (
	downloadAndRun   = notebook.NewSignal("download_and_run", administration, 0.3, "T1105", "It downloads something and runs it, as installers and droppers do.")
	encodedCommand   = notebook.NewSignal("encoded_command", administration, 0.3, "T1027.010", "It runs code that is encoded, which keeps it from a reader.")
	persistence      = notebook.NewSignal("script_persistence", administration, 0.2, "T1547.001 T1053", "It arranges for something to start by itself later.")
	loosens          = notebook.NewSignal("loosens_defences", administration, 0.3, "T1685", "It exempts something from scanning, turns off a firewall or clears a log.")
	embeddedProgram  = notebook.NewSignal("encoded_program", administration, 0.4, "T1027.009", "It carries a program in encoded form.")
	passwordForm     = notebook.NewSignal("password_form", administration, 0.15, "", "The page asks for a password.")
	encodedDownload  = notebook.NewSignal("encoded_download_and_run", delivery, 0.75, "T1027.010 T1105", "An encoded layer downloads something and runs it.")
	hiddenDownload   = notebook.NewSignal("hidden_download_and_run", delivery, 0.6, "T1105 T1564.003", "It downloads something and runs it out of the user's sight.")
	bareDownload     = notebook.NewSignal("download_from_bare_address", delivery, 0.55, "T1105", "It downloads something from an address that has no name, and runs it.")
	borrowedDownload = notebook.NewSignal("certutil_download_and_run", delivery, 0.55, "T1105", "It downloads something with certutil, a tool for certificates, and runs it.")
	proxyExecution   = notebook.NewSignal("proxy_execution", delivery, 0.6, "T1218", "It has a Windows tool run remote code, which gets round application controls.")
	scriptEncoder    = notebook.NewSignal("script_encoder", delivery, 0.5, "T1027.013", "It is scrambled with Script Encoder, which little but malware still uses.")
	smuggling        = notebook.NewSignal("html_smuggling", delivery, 0.65, "T1027.006", "The page builds a program or an archive from its own text and saves it, out of a gateway's sight.")
	reverseShell     = notebook.NewSignal("reverse_shell", control, 0.7, "T1059", "It connects a shell to another machine.")
	webShell         = notebook.NewSignal("web_shell", control, 0.7, "T1505.003", "It runs whatever a web request tells it to.")
	disables         = notebook.NewSignal("disables_defences", evasion, 0.6, "T1685", "It turns off malware scanning.")
	destroysBackups  = notebook.NewSignal("destroys_backups", evasion, 0.55, "T1490", "It deletes the copies that Windows would recover from.")
	credentialForm   = notebook.NewSignal("credential_form", phishing, 0.55, "T1056.003", "The page is a file, yet it sends a password to a site that it does not belong to.")
	redirect         = notebook.NewSignal(Redirect, administration, 0.1, "", "The page does little but send its reader to a site.")
	encodedRedirect  = notebook.NewSignal("encoded_redirect", phishing, 0.55, "T1027 T1204.001", "The page does little but send its reader to a site, whose address it hides.")
	encodedForm      = notebook.NewSignal("encoded_credential_form", phishing, 0.65, "T1056.003 T1027", "An encoded layer holds a form that asks for a password.")
)

// A pattern is tried, on lower-case text, only near one of its cues.
type pattern struct {
	cues string // separated by spaces
	re   func() *regexp.Regexp
}

var (
	downloads = pattern{
		"download invoke-web invoke-rest iwr irm curl wget bitstransfer bitsadmin certutil xmlhttp winhttp urlopen urlretrieve requests.get http.get https.get fetch(",
		match.Lazy(`\.download(string|file|data)\b|urldownloadtofile|invoke-(webrequest|restmethod)|start-bitstransfer|\b(iwr|irm|curl|wget)(\.exe)? +["'$-]|\b(iwr|irm|curl|wget)(\.exe)? +\S+[./]|bitsadmin.*/transfer|certutil.*urlcache|(msxml2|microsoft)\.(server)?xmlhttp|winhttprequest|(urlopen|urlretrieve|requests\.get)\(|(\bfetch|https?\.get)\(["']https?:`),
	}
	runs = pattern{
		"iex invoke- start saps sh .run exec chmod system( subprocess ::load ::create eval child_process python perl ruby php node",
		match.Lazy(`\biex\b|invoke-(expression|item)|start-process|\bsaps |(?m:(^|&) *start +\S)|\| *(sudo +(-\w+ +)*)?(/\w+/)*((ba|z|da)?sh\b|(python[\d.]*|perl|ruby|php|node)( +-)? *(?m:$|[;&)\r]))|\b(ba)?sh +(-c +"?\$\(|<\(|/tmp/)|wscript\.shell|shellexecute|(?m:(^|[ :=])shell[ (]+["a-z])|(^|[^.\w])(exec|eval)\(|\.then\(eval\)|child_process|chmod +(\+x|[0-7]?7[0-7]{2})|os\.system\(|subprocess\.(run|call|popen)|assembly\]::load|scriptblock\]::create`),
	}
	hides = pattern{
		"hid -w savetofile",
		match.Lazy(`(powershell|pwsh).* -w[a-z]* +(h[iden]*|1)\b|\.savetofile\b`),
	}
	evaluates = pattern{
		"powershell pwsh frombase64string base64 b64decode atob(",
		match.Lazy(`(powershell|pwsh).* [-/](e|ec|en[a-z]*) +["']?[a-z0-9+/]{16}|(\biex\b|invoke-expression).*frombase64string|base64 +(-d|--decode) *\| *(ba)?sh\b|\b(eval|sh +-c) +"?\$\(.*base64 +(-d|--decode)|\bexec\(.*b64decode|\beval\((\w+\()?(atob|base64_decode)\(`),
	}
	saves = pattern{
		"createobjecturl mssave .download",
		match.Lazy(`createobjecturl|mssave(oropen)?blob|\.download *=`),
	}
	leaves       = pattern{"location", match.Lazy(`\blocation(\.href)? *=[^=]|\blocation\.(replace|assign)\(`)}
	asksPassword = pattern{"password", match.Lazy(`<input[^>]*type *= *["']?password`)}
)

// rules are the patterns that are a signal in themselves.
var rules = []struct {
	signal *notebook.Signal
	pattern
}{
	{&encodedCommand, evaluates},
	{&reverseShell, pattern{
		"/dev/tcp/ /dev/udp/ /bin/ cmd tcpclient dup2",
		match.Lazy(`sh +-i\b.*/dev/(tcp|udp)/|/dev/(tcp|udp)/.*\bsh +(-i|<&)|\b(nc|ncat|netcat)(\.exe)? .*-[ec] +(/bin/\w*sh|cmd)|/bin/\w*sh +-i.*\| *(nc|ncat|openssl) |socat .*tcp.*exec:["']?/bin/\w*sh|(?s:sockets\.tcpclient.*getstream.*(\biex\b|invoke-expression))|(?s:\.connect\(.*dup2\(.*(pty\.spawn|/bin/\w*sh["'], *["']-i))`),
	}},
	{&webShell, pattern{
		"$_get $_post $_request $_cookie request( request[ request.item request.form request.getparameter",
		match.Lazy(`(^|[^\w>.:])(eval|assert|system|(shell_)?exec|passthru|popen) *\( *(\w+\( *)?\$_(get|post|request|cookie)\b|getruntime\(\)\.exec\( *request\.getparameter|<%.*\b(eval|execute)[ (]+request(\.item|\.form)?[(\[]`),
	}},
	{&proxyExecution, pattern{
		"mshta regsvr32 rundll32 /format:",
		match.Lazy(`mshta(\.exe)?"? +["']?(https?:|vbscript:|javascript:)|regsvr32.*[/-]i:"?https?:|rundll32(\.exe)?"? +(javascript:|\\\\[\w.-]+@)|wmic.*/format:"?https?:`),
	}},
	{&disables, pattern{
		"mppreference amsi windefend",
		match.Lazy(`set-mppreference.*-disable(realtimemonitoring|behaviormonitoring|ioavprotection)[ :]+(\$true|1)|amsiinitfailed|automation\.amsiutils|\b(sc|net)(\.exe)? +(stop|delete) +windefend`),
	}},
	{&destroysBackups, pattern{
		"shadow wbadmin recoveryenabled",
		match.Lazy(`vssadmin.*delete +shadows.*/all|wmic.*shadowcopy +delete|wbadmin.*delete +catalog|bcdedit.*recoveryenabled +no`),
	}},
	{&loosens, pattern{
		"mppreference wevtutil advfirewall setenforce",
		match.Lazy(`mppreference.*-exclusion|wevtutil(\.exe)? +cl |advfirewall +set .*state +off|setenforce +0`),
	}},
	{&persistence, pattern{
		`currentversion\run schtasks register-scheduledtask crontab authorized_keys`,
		match.Lazy(`(reg(\.exe)? +add|itemproperty|regwrite).*currentversion\\run|schtasks.*/create|register-scheduledtask|\| *crontab +-|>> *\S*authorized_keys`),
	}},
}

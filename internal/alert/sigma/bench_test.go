package sigma_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/alert/sigma"
)

// windowsEvents invents an ordinary day on a workstation, by kind of event.
func windowsEvents(tb testing.TB) map[string][]sigma.Event {
	rng := rand.New(rand.NewPCG(1, 2))
	hex := func(n int) string { return pick(rng, n, strings.Split("0123456789ABCDEF", "")...) }
	guid := func() string { return fmt.Sprintf("{%s-%s-%s-%s-%s}", hex(8), hex(4), hex(4), hex(4), hex(12)) }
	programs := [][2]string{
		{`C:\Windows\System32\svchost.exe`, `-k netsvcs -p -s Schedule`},
		{`C:\Windows\System32\conhost.exe`, `0xffffffff -ForceV1`},
		{`C:\Windows\System32\cmd.exe`, `/c "C:\Program Files\Example\build.bat" --config release`},
		{`C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe`, `-NoLogo -File "C:\Program Files\Example\inventory.ps1" -Verbose`},
		{`C:\Program Files\Google\Chrome\Application\chrome.exe`, `--type=renderer --lang=en-US --device-scale-factor=1 --num-raster-threads=4 --enable-main-frame-before-activation --renderer-client-id=42 --field-trial-handle=1844,i,5216340,1120391,262144 /prefetch:1`},
		{`C:\Program Files\Microsoft Office\root\Office16\WINWORD.EXE`, `/n "C:\Users\user1\Documents\Quarterly report.docx" /o ""`},
		{`C:\Windows\System32\rundll32.exe`, `C:\Windows\system32\shell32.dll,SHCreateLocalServerRunDll {9aa46009-3ce0-458a-a354-715610a075e6} -Embedding`},
	}
	events := make(map[string][]sigma.Event)
	add := func(kind, service, id string, data ...string) {
		channel := map[string]string{"sysmon": "Microsoft-Windows-Sysmon/Operational", "security": "Security"}[service]
		pairs := append([]string{
			"Provider_Name", "Microsoft-Windows-" + service, "ProviderGuid", guid(), "EventID", id, "Version", "5", "Level", "4",
			"Task", id, "Opcode", "0", "Keywords", "0x8000000000000000", "SystemTime", "2026-03-12T10:15:32.1234567Z",
			"EventRecordID", fmt.Sprint(rng.Uint32()), "ThreadID", "3312", "Channel", channel, "Computer", "ws-017.corp.example",
		}, data...)
		object := make(map[string]string)
		for pair := range slices.Chunk(pairs, 2) {
			object[pair[0]] = pair[1]
		}
		text, err := json.Marshal(object)
		if err != nil {
			tb.Fatal(err)
		}
		event := sigma.Event{Source: sigma.Source{Product: "windows", Service: service}, Text: text, Fields: newFields(pairs...)}
		events[kind], events["mixed"] = append(events[kind], event), append(events["mixed"], event)
	}
	for range 200 {
		p := programs[rng.IntN(len(programs))]
		sysmon := func(kind, id string, data ...string) {
			add(kind, "sysmon", id, append([]string{"RuleName", "-", "UtcTime", "2026-03-12 10:15:32.123", "ProcessGuid", guid(), "ProcessId", "4120", "Image", p[0], "User", `CORP\user1`}, data...)...)
		}
		sysmon("process", "1", "FileVersion", "10.0.19041.1 (WinBuild.160101.0800)", "Description", "Host Process for Windows Services",
			"Product", "Microsoft® Windows® Operating System", "Company", "Microsoft Corporation", "OriginalFileName", p[0][strings.LastIndex(p[0], `\`)+1:],
			"CommandLine", `"`+p[0]+`" `+p[1], "CurrentDirectory", `C:\Windows\system32\`, "LogonGuid", guid(), "LogonId", "0x4a2f1", "IntegrityLevel", "Medium",
			"Hashes", "MD5="+hex(32)+",SHA256="+hex(64)+",IMPHASH="+hex(32), "ParentProcessGuid", guid(), "ParentProcessId", "812",
			"ParentImage", `C:\Windows\explorer.exe`, "ParentCommandLine", `C:\Windows\Explorer.EXE`, "ParentUser", `CORP\user1`)
		sysmon("network", "3", "Protocol", "tcp", "Initiated", "true", "SourceIsIpv6", "false", "SourceIp", "192.0.2.17", "SourcePort", "50122",
			"DestinationIp", fmt.Sprint("198.51.100.", rng.IntN(255)), "DestinationHostname", "updates.example.com", "DestinationPort", "443")
		sysmon("registry", "13", "EventType", "SetValue", "Details", "DWORD (0x00000001)",
			"TargetObject", `HKU\S-1-5-21-1004336348-1177238915-682003330-1104\SOFTWARE\Microsoft\Windows\CurrentVersion\Explorer\UserAssist\`+guid()+`\Count`)
		sysmon("file", "11", "TargetFilename", `C:\Users\user1\AppData\Local\Temp\`+hex(8)+".tmp", "CreationUtcTime", "2026-03-12 10:15:32.120")
		add("logon", "security", "4624", "SubjectUserSid", "S-1-5-18", "SubjectUserName", "WS-017$", "SubjectDomainName", "CORP", "SubjectLogonId", "0x3e7",
			"TargetUserSid", "S-1-5-21-1004336348-1177238915-682003330-1104", "TargetUserName", "user1", "TargetDomainName", "CORP", "LogonType", "3",
			"LogonProcessName", "Kerberos", "AuthenticationPackageName", "Kerberos", "WorkstationName", "-", "LogonGuid", guid(), "KeyLength", "0",
			"ProcessName", `C:\Windows\System32\lsass.exe`, "IpAddress", "-", "IpPort", "0", "ElevatedToken", "%%1843")
	}
	return events
}

// textRules writes 40 rules of ten strings each, for any source.
func textRules(tb testing.TB) *sigma.Engine {
	rng := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields(`select union from where sleep( exec /etc/ passwd shadow ../ <script onerror= wget curl /bin/ bash
		-c base64 failed password user root admin .php .env /wp- config login session invalid nmap scan ${jndi: cmd= /tmp/`)
	rules := make([]string, 40)
	for i := range rules {
		values := make([]string, 10)
		for j := range values {
			values[j] = fmt.Sprintf("%q", pick(rng, 1, words...)+pick(rng, 1, "", " ", "/")+pick(rng, 1, words...))
		}
		key := []string{"'|contains'", "'|contains'", "cs-uri-query|contains", "cs-user-agent|contains"}[i%4]
		rules[i] = selecting(key + ": [" + strings.Join(values, ", ") + "]")
	}
	return compile(tb, rules...)
}

func textEvents() map[string][]sigma.Event {
	const agent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36"
	rng := rand.New(rand.NewPCG(1, 2))
	events := make(map[string][]sigma.Event)
	for i := range 250 {
		uri := pick(rng, 2, "/shop", "/images", "/blog", "/static/app") + pick(rng, 1, "/index.html", "/logo.png", "/items?page=2&sort=price")
		events["access"] = append(events["access"], sigma.Event{
			Source: sigma.Source{Category: "webserver"},
			Text:   fmt.Appendf(nil, `203.0.113.%d - - [12/Mar/2026:10:15:32 +0000] "GET %s HTTP/1.1" 200 %d "https://www.example.com/" "%s"`, i, uri, rng.IntN(9999), agent),
			Fields: newFields("c-ip", "203.0.113.9", "cs-method", "GET", "cs-uri-query", uri, "sc-status", "200", "cs-user-agent", agent),
		})
		message := pick(rng, 1, "Failed password for invalid account test from 203.0.113.9 port 50122 ssh2",
			"pam_unix(sshd:session): session opened for deploy by (uid=0)", "Received disconnect from 198.51.100.7 port 41022:11: Bye Bye [preauth]")
		events["syslog"] = append(events["syslog"], sigma.Event{
			Source: sigma.Source{Product: "linux", Service: "sshd"},
			Text:   fmt.Appendf(nil, "Mar 12 10:15:32 web-1 sshd[%d]: %s", rng.IntN(9999), message),
		})
	}
	return events
}

func TestMatchDoesNotAllocate(t *testing.T) {
	check := func(t *testing.T, e *sigma.Engine, events map[string][]sigma.Event) {
		m := e.NewMatcher()
		for kind, list := range events {
			for _, event := range list {
				m.Match(event) // builds the prefilters and grows the buffers
			}
			// The average is rounded down, which forgives package regexp its pools.
			i := 0
			if n := testing.AllocsPerRun(len(list), func() { m.Match(list[i%len(list)]); i++ }); n > 0 {
				t.Errorf("%s: %v allocations for each event", kind, n)
			}
		}
	}
	t.Run("text", func(t *testing.T) { check(t, textRules(t), textEvents()) })
	t.Run("windows", func(t *testing.T) {
		e, _ := publicRules(t)
		check(t, e, windowsEvents(t))
	})
}

func benchmarkMatch(b *testing.B, e *sigma.Engine, events map[string][]sigma.Event) {
	for _, kind := range slices.Sorted(maps.Keys(events)) {
		b.Run(kind, func(b *testing.B) {
			m, list, size, matches := e.NewMatcher(), events[kind], 0, 0
			for _, event := range list {
				size, matches = size+len(event.Text), matches+len(m.Match(event))
			}
			b.SetBytes(int64(size / len(list)))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				m.Match(list[i%len(list)])
			}
			b.ReportMetric(float64(matches)/float64(len(list)), "matches/op")
		})
	}
}

func BenchmarkMatchWindows(b *testing.B) {
	e, _ := publicRules(b)
	benchmarkMatch(b, e, windowsEvents(b))
}

func BenchmarkMatchText(b *testing.B) { benchmarkMatch(b, textRules(b), textEvents()) }

// BenchmarkCompile includes building the prefilter of every log source.
func BenchmarkCompile(b *testing.B) {
	var e *sigma.Engine
	for b.Loop() {
		e, _ = publicRules(b)
		m := e.NewMatcher()
		for _, r := range e.Rules() {
			m.Match(sigma.Event{Source: r.Source})
		}
	}
	b.ReportMetric(liveMegabytes(), "live-MB")
	runtime.KeepAlive(e)
}

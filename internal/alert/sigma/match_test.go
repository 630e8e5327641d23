package sigma_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/casebook/casebook/internal/alert/sigma"
)

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func TestModifiers(t *testing.T) {
	type values = []string
	const date = "2026-03-12T23:45:10+09:00"
	for _, tt := range []struct {
		selection string
		yes, no   values
	}{
		{`f: Admin`, values{"admin", "ADMIN"}, values{"admins", " admin", ""}},
		{`f: [4625, '4771', 0x17]`, values{"4625", "4771", "0x17"}, values{"23", "46250"}},
		{`f: ''`, values{""}, values{"x"}},
		{`f: '*'`, values{"", "x"}, nil},
		{`f: 'null'`, values{"null"}, values{""}},
		{`f: ΣΊΣΥΦΟΣ-kiss`, values{"σίσυφος-\u212aIſS"}, values{"σισυφος-kiss"}},
		{`f: 'a*b?c'`, values{"abxc", "a\nbbéc"}, values{"abc", "abxxc"}},
		{`f: 'ab*ba'`, values{"abba"}, values{"aba"}},
		{`f: 'C:\dir\*'`, values{`C:\dir*`}, values{`C:\dir\x`}},
		{`f: 'C:\dir\\*'`, values{`C:\dir\x`}, values{`C:\dir*`}},
		{`f: 'a\?\\\\'`, values{`a?\\`}, values{`ax\\`, `a?\`}},
		{`f|contains: '\temp\'`, values{`c:\Temp\x`}, values{`c:\temp*`}},
		{`f|startswith: adm`, values{"Admin"}, values{"sadm"}},
		{`f|endswith: '\cmd.exe'`, values{`C:\CMD.exe`}, values{`C:\cmd.exe.bak`}},
		{`f|contains|all: [one, two]`, values{"two one"}, values{"one", "two"}},
		{`f|cased: Admin`, values{"Admin"}, values{"admin"}},
		{`f|contains|cased: É`, values{"xÉx"}, values{"xéx"}},
		{`f|neq: [a, b]`, values{"c", ""}, values{"A", "b"}},
		{`f|contains|windash: ' -f Get-Item'`, values{"x /f get-item", "x –f get-item", "x —f get-item", "x ―f get-item", " -f get-item"}, values{"x +f get-item", " -f get/item"}},
		{`f|windash|contains|all: ['/a', '-b']`, values{"-a /b"}, values{"-a /a"}},
		{`f|base64: whoami`, values{b64("whoami")}, values{"whoami"}},
		{`f|base64offset|contains: /bin/bash`, values{b64("/bin/bash -i"), b64("x/bin/bash"), b64("xy/bin/bash!")}, values{b64("/bin/dash")}},
		{`f|wide|base64offset|contains: cmd`, values{b64("x\x00c\x00m\x00d\x00 \x00")}, values{b64("cmd")}},
		{`f|utf16le|base64: cmd`, values{b64("c\x00m\x00d\x00")}, values{b64("\x00c\x00m\x00d")}},
		{`f|utf16be|base64: cmd`, values{b64("\x00c\x00m\x00d")}, values{b64("c\x00m\x00d\x00")}},
		{`f|utf16|base64: cmd`, values{b64("\xff\xfec\x00m\x00d\x00")}, values{b64("c\x00m\x00d\x00")}},
		{`f|wide|contains: ø`, values{"\xf8\x00"}, values{"x\x00"}},
		{`f|re: 'a\d+\sB'`, values{"xa12 Bx"}, values{"a12 b"}},
		{`f|re|i: '^kiss$'`, values{"KISS", "\u212aiſs"}, values{"x\nkiss"}},
		{`f|re|m: '^b$'`, values{"a\nb\nc"}, values{"abc"}},
		{`f|re|s: 'a.b'`, values{"a\nb"}, values{"ab"}},
		{`f|re: 'a.b'`, values{"a-b"}, values{"a\nb"}},
		{`f|lt: 10`, values{"9.5", "-1"}, values{"10", "-", ""}},
		{`f|lte: 10`, values{"10", "0xA"}, values{"11"}},
		{`f|gt: 10`, values{"11", "1e3"}, values{"10", "Inf", "NaN"}},
		{`f|gte: 10`, values{"10"}, values{"9"}},
		{`f|cidr: [192.0.2.0/24, '2001:db8::/32', 'fe80::/10']`, values{"192.0.2.9", "::ffff:192.0.2.9", "2001:DB8::1", "fe80::1%eth0"}, values{"192.0.3.1", "-", "host"}},
		{`f|expand: '%admins%'`, values{"root", "adm-7"}, values{"%admins%"}},
		{`f|expand: '\%a\%\\%admins%'`, values{`%a%\root`}, values{"root"}},
		{`f|expand|cidr: '%nets%'`, values{"192.0.2.1"}, values{"198.51.100.1"}},
		{`f: '%admins%'`, values{"%admins%"}, values{"root"}},
		{`f|fieldref: other`, values{"ALICE"}, values{"other", "alice2"}},
		{`f|fieldref|cased: other`, values{"alice"}, values{"ALICE"}},
		{`f|fieldref|contains: other`, values{"xalicex"}, values{"ali"}},
		{`f|fieldref|startswith: other`, values{"alicex"}, values{"xalice"}},
		{`f|fieldref|endswith: other`, values{"xalice"}, values{"alicex"}},
		{`f|fieldref|neq: other`, values{"bob"}, values{"alice"}},
		{`f|minute: 45`, values{date}, values{"2026-03-12T23:44:45Z", "45"}},
		{`f|hour|gte: 22`, values{date, "2026-03-12 22:00:00.123"}, values{"2026-03-12T14:45:10Z", "2026-03-12"}},
		{`f|day: 12`, values{date}, values{"2026-12-03"}},
		{`f|week: 11`, values{date}, values{"2026-03-16"}},
		{`f|month: [3, 4]`, values{date}, values{"2026-12-03"}},
		{`f|year: 2026`, values{date}, values{"2025-03-12", ""}},
		{`f|exists: true`, values{"", "x"}, nil},
	} {
		t.Run(tt.selection, func(t *testing.T) {
			e := compile(t, selecting(tt.selection))
			for i, v := range append(tt.yes, tt.no...) {
				if got := titles(t, e, sigma.Event{Fields: newFields("f", v, "other", "alice")}) != ""; got != (i < len(tt.yes)) {
					t.Errorf("%q: matched = %v", v, got)
				}
			}
			if titles(t, e, sigma.Event{}) != "" {
				t.Error("matched an event without the field")
			}
		})
	}
}

func TestSelections(t *testing.T) {
	text := func(s string) sigma.Event { return sigma.Event{Text: []byte(s)} }
	with := func(pairs ...string) sigma.Event { return sigma.Event{Fields: newFields(pairs...)} }
	for _, tt := range []struct {
		selection string
		yes, no   sigma.Event
	}{
		{`f: null`, with("g", ""), with("f", "")},
		{`f|exists: false`, with(), with("f", "")},
		{`{f: a, g: b}`, with("f", "a", "g", "b"), with("f", "a")},
		{`[{f: a}, {g: b}]`, with("g", "b"), with("f", "b")},
		{`f|all: [a, b]`, with("f", "b", "f", "a"), with("f", "a")},
		{`[evil, 'rm *history']`, text("$ RM ~/.bash_history;"), text("history rm")},
		{`'|all': [one, two]`, text("two, one"), text("one")},
		{`'|re': 'id=\d+'`, text("a id=7 b"), text("a id=x")},
		{`['C:\tmp\a "é😀"']`, text(`{"p":"c:\\tmp\\a \"\u00c9\ud83d\ude00\""}`), text(`{"p":"c:\\tmp\\b\u12\`)},
		{`['C:\new']`, text(`"C:\new"`), text(`"C:new"`)},
		{`[union select]`, sigma.Event{Decoded: []byte("union select")}, text("union%20select")},
	} {
		e := compile(t, selecting(tt.selection))
		if titles(t, e, tt.yes) == "" || titles(t, e, tt.no) != "" {
			t.Errorf("%s: wanted the first event only", tt.selection)
		}
	}
}

func TestConditions(t *testing.T) {
	for condition, want := range map[string]func(a, b, c bool) bool{
		"s_a or s_b and _c":           func(a, b, c bool) bool { return a || b && c },
		"(s_a OR s_b)AND _c":          func(a, b, c bool) bool { return (a || b) && c },
		"not s_a and s_b":             func(a, b, _ bool) bool { return !a && b },
		"not (s_a and not not s_b)":   func(a, b, _ bool) bool { return !a || !b },
		"_c and not 1 of s_*":         func(a, b, c bool) bool { return c && !a && !b },
		"all of s*":                   func(a, b, _ bool) bool { return a && b },
		"all of *":                    func(a, b, c bool) bool { return a && b && c },
		"1 of them":                   func(a, b, _ bool) bool { return a || b },
		"all of them or 1 of *c":      func(a, b, c bool) bool { return a && b || c },
		"[s_a and s_b, not s_a, _c ]": func(a, b, c bool) bool { return b || !a || c },
	} {
		e := compile(t, "title: t\ndetection: {s_a: {a: 1}, s_b: {b: 1}, _c: {c: 1}, condition: "+condition+"}")
		for n := range 8 {
			event := sigma.Event{Fields: newFields("a", fmt.Sprint(n&1), "b", fmt.Sprint(n>>1&1), "c", fmt.Sprint(n>>2))}
			if got := titles(t, e, event) != ""; got != want(n&1 != 0, n&2 != 0, n&4 != 0) {
				t.Errorf("%s: got %v for cba=%03b", condition, got, n)
			}
		}
	}
}

func pick(rng *rand.Rand, count int, parts ...string) string {
	var b strings.Builder
	for range count {
		b.WriteString(parts[rng.IntN(len(parts))])
	}
	return b.String()
}

// Wildcards and regexps are both compared with package regexp, which knows
// nothing of folding, segments or required literals.
func TestPatternsAgreeWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 1500 {
		source := pick(rng, 1+rng.IntN(6), "a", "k", "É", "*", "?")
		selection, oracle := "f: '"+source+"'", "(?is)^"+strings.NewReplacer("*", ".*", "?", ".").Replace(source)+"$"
		if i%2 == 0 {
			oracle = pick(rng, 1+rng.IntN(4), "a", "aK", "É", "k?", "(a|kk)", "(ak|)", "[aé]", "[^a]", "(ka)+", "a{0,2}", "(é.a|k){2}", ".", "|", "^", `\b`, "(?i)", `\x{fffd}`)
			selection = "f|re: '" + oracle + "'"
		}
		re, m := regexp.MustCompile(oracle), compile(t, selecting(selection)).NewMatcher()
		for range 60 {
			v := pick(rng, rng.IntN(7), "a", "a", "k", "K", "\u212a", "é", "É", "\xff")
			if got := len(m.Match(sigma.Event{Fields: newFields("f", v)})) > 0; got != re.MatchString(v) {
				t.Fatalf("%s on %q: matched = %v", selection, v, got)
			}
		}
	}
}

func TestRouting(t *testing.T) {
	var rules []string
	for _, source := range []string{
		"//", "any//", "linux//", "linux//auth", "linux//syslog", "linux//sshd", "linux/process_creation/", "/webserver/",
		"windows//security", "windows//sysmon", "windows//windefend", "windows/process_creation/", "windows/ps_script/",
		"windows/registry_event/", "windows/registry_add/", "windows/registry_delete/", "windows/file_delete/",
	} {
		s := strings.Split(source, "/")
		rules = append(rules, fmt.Sprintf("title: %s\nlogsource: {product: %q, category: %q, service: %q}\ndetection: {s: ['*'], condition: s}", source, s[0], s[1], s[2]))
	}
	e := compile(t, rules...)
	const sysmon = "Microsoft-Windows-Sysmon/Operational"
	windows := func(service string) sigma.Source { return sigma.Source{Product: "windows", Service: service} }
	for _, tt := range []struct {
		source sigma.Source
		fields []string
		want   string
	}{
		{sigma.Source{}, []string{"Channel", sysmon, "EventID", "1"}, ""},
		{sigma.Source{Product: "nginx", Category: "webserver"}, nil, "/webserver/"},
		{sigma.Source{Product: "linux", Service: "sshd"}, nil, "linux// linux//auth linux//syslog linux//sshd"},
		{sigma.Source{Product: "linux", Service: "cron"}, nil, "linux// linux//syslog"},
		{sigma.Source{Product: "linux", Service: "auditd"}, []string{"type", "EXECVE"}, "linux// linux/process_creation/"},
		{sigma.Source{Product: "linux", Service: "auditd"}, []string{"type", "PATH"}, "linux//"},
		{sigma.Source{Product: "linux", Service: "sysmon"}, []string{"EventID", "1"}, "linux// linux//syslog linux/process_creation/"},
		{windows("sysmon"), []string{"EventID", "1"}, "windows//sysmon windows/process_creation/"},
		{windows("sysmon"), []string{"EventID", "12", "EventType", "CreateKey"}, "windows//sysmon windows/registry_event/ windows/registry_add/"},
		{windows("sysmon"), []string{"EventID", "12", "EventType", "DeleteValue"}, "windows//sysmon windows/registry_event/ windows/registry_delete/"},
		{windows("sysmon"), []string{"EventID", "26"}, "windows//sysmon windows/file_delete/"},
		{windows("security"), []string{"EventID", "4688"}, "windows//security windows/process_creation/"},
		{windows("security"), []string{"EventID", "4657", "EventType", "DeleteValue"}, "windows//security windows/registry_event/ windows/registry_delete/"},
		{windows("security"), []string{"EventID", "1"}, "windows//security"},
		{windows("powershell"), []string{"EventID", "4104"}, "windows/ps_script/"},
		{windows("windefend"), nil, "windows//windefend"},
	} {
		got := titles(t, e, sigma.Event{Source: tt.source, Fields: newFields(tt.fields...)})
		if want := strings.TrimSpace("// any// " + tt.want); got != want {
			t.Errorf("%v %q went to %q, want %q", tt.source, tt.fields, got, want)
		}
	}
}

func TestFieldMapping(t *testing.T) {
	e := compile(t, `
title: generic
logsource: {product: windows, category: process_creation}
detection: {s: {Image|endswith: '\cmd.exe', ParentImage|endswith: '\w3wp.exe', ProcessId: 2, ParentProcessId: 1}, condition: s}`, `
title: native
logsource: {product: windows, service: security}
detection: {s: {ProcessId: 1, Image: null}, condition: s}`, `
title: audit
logsource: {product: linux, category: process_creation}
detection: {s: {Image|endswith: /curl, CommandLine: 'curl -s example.com'}, condition: s}`)

	created := newFields("EventID", "4688", "NewProcessName", `C:\cmd.exe`, "ParentProcessName", `C:\w3wp.exe`, "ProcessId", "1", "NewProcessId", "2")
	if got := titles(t, e, sigma.Event{Source: sigma.Source{Product: "windows", Service: "security"}, Fields: created}); got != "generic native" {
		t.Errorf("event 4688 matched %q", got)
	}
	execve := newFields("type", "EXECVE", "a0", "curl", "a1", "-s", "a2", "example.com")
	if got := titles(t, e, sigma.Event{Source: sigma.Source{Product: "linux", Service: "auditd"}, Fields: execve}); got != "audit" {
		t.Errorf("EXECVE matched %q", got)
	}
}

func TestSecurityEventsHaveSysmonsFields(t *testing.T) {
	started := []string{"EventID", "4688", "NewProcessName", `C:\Tools\cmd.exe`, "MandatoryLabel", "S-1-16-12288", "SubjectUserName", "WS7$", "SubjectDomainName", "EX", "SubjectLogonId", "0x3E7"}
	asAnn := append([]string{"TargetUserName", "ann", "TargetDomainName", "EX"}, started...)
	for _, tt := range []struct {
		category, selection string
		fields              []string
		want                bool
	}{
		{"process_creation", "{OriginalFileName: Cmd.Exe, IntegrityLevel: High}", started, true},
		{"process_creation", `{User|all: ['NT AUTHORITY\SYSTEM', WS7$], IntegrityLevel: S-1-16-12288}`, started, true},
		{"process_creation", `{User: 'EX\ann', ParentUser|endswith: \SYSTEM}`, asAnn, true},
		{"process_creation", "{User|contains: AUTHORI}", asAnn, false},
		{"file_access", "{FileName: a, Image: b}", []string{"EventID", "4663", "ObjectType", "File", "ObjectName", "a", "ProcessName", "b"}, true},
		{"file_access", "{FileName: a}", []string{"EventID", "4663", "ObjectType", "Key", "ObjectName", "a"}, false},
	} {
		e := compile(t, "title: it\nlogsource: {product: windows, category: "+tt.category+"}\ndetection: {s: "+tt.selection+", condition: s}")
		event := sigma.Event{Source: sigma.Source{Product: "windows", Service: "security"}, Fields: newFields(tt.fields...)}
		if got := titles(t, e, event) == "it"; got != tt.want {
			t.Errorf("%s on %q: got %v", tt.selection, tt.fields, got)
		}
	}
}

func TestMatchersShareAnEngine(t *testing.T) {
	e := compile(t, selecting("[needle]"))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			m := e.NewMatcher()
			for i := range 2000 { // more services than a Matcher remembers
				if len(m.Match(sigma.Event{Source: sigma.Source{Service: fmt.Sprint(i)}, Text: []byte("a needle")})) != 1 {
					t.Errorf("no match for service %d", i)
				}
			}
		})
	}
	wg.Wait()
}

func TestFilters(t *testing.T) {
	e := compile(t,
		"title: f1\nlogsource: {product: p}\nfilter: {rules: [a], s: {user: admin}, condition: not s}",
		"title: f2\nlogsource: {product: p}\nfilter: {rules: any, s: {user: backup}, condition: not s}",
		"name: a\nlogsource: {product: p}\ndetection: {s: {user: '*'}, condition: s}",
		"name: b\nlogsource: {product: p}\ndetection: {s: {user: '*'}, condition: s}",
		"name: c\ndetection: {s: {user: '*'}, condition: s}")
	for user, want := range map[string]string{"eve": "a b c", "admin": "b c", "backup": "c"} {
		if got := titles(t, e, sigma.Event{Source: sigma.Source{Product: "p"}, Fields: newFields("user", user)}); got != want {
			t.Errorf("%s matched %q, want %q", user, got, want)
		}
	}
}

func TestANullExists(t *testing.T) {
	event := sigma.Event{Fields: newFields("null", "f")}
	for selection, want := range map[string]string{"f|exists: true": "t", "f|exists: false": "", "f: null": "t", "g|exists: true": ""} {
		if got := titles(t, compile(t, selecting(selection)), event); got != want {
			t.Errorf("%s: matched %q, want %q", selection, got, want)
		}
	}
}

func TestAFilterOutlivesAnAbsentRule(t *testing.T) {
	e := compile(t, "name: a\n"+selecting("f: x"), "title: quiet\nfilter: {rules: [gone, a], s: {g: y}, condition: not s}")
	for g, want := range map[string]string{"y": "", "z": "t"} {
		if got := titles(t, e, sigma.Event{Fields: newFields("f", "x", "g", g)}); got != want {
			t.Errorf("g is %s: matched %q, want %q", g, got, want)
		}
	}
}

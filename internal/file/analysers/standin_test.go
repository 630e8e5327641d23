package analysers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A script gives a stand-in's reply to each argument. It is the file to scan.
type script map[string]reply

type reply struct {
	Out, Err string
	Exit     int
}

func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "yr", "capa", "vol":
		os.Exit(standIn(os.Args[1:]))
	case "unruly":
		unruly(os.Args[1], os.Args[2:])
	default:
		m.Run()
	}
}

func standIn(args []string) int {
	var replies script
	content, _ := os.ReadFile(args[slices.IndexFunc(args, filepath.IsAbs)])
	if err := json.Unmarshal(content, &replies); err != nil {
		panic(err)
	}
	for _, arg := range args {
		if r, ok := replies[arg]; ok {
			fmt.Print(r.Out)
			fmt.Fprint(os.Stderr, r.Err)
			return r.Exit
		}
	}
	return 2
}

func unruly(mode string, args []string) {
	switch mode {
	case "env":
		fmt.Print(os.Environ())
	case "flood":
		for chunk := make([]byte, 1<<20); ; {
			_, _ = os.Stdout.Write(chunk)
		}
	case "sleep":
		time.Sleep(time.Minute)
	case "parent":
		_ = exec.Command(os.Args[0], "child", args[0]).Run()
	case "child":
		if conn, err := net.Dial("tcp", args[0]); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	}
}

func installSelf(t *testing.T, name string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	install(t, name, self)
}

func scripted(t *testing.T, s script) Target {
	t.Helper()
	content, _ := json.Marshal(s)
	dir := t.TempDir()
	return Target{Path: write(t, dir, "sample", string(content)), Rules: []string{write(t, dir, "a.yar", "")}}
}

func TestMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, a := range []Analyser{YARA(os.Getenv), ClamAV(os.Getenv), Capa(os.Getenv), Volatility(os.Getenv)} {
		if !strings.Contains(a.Missing(), "install") {
			t.Errorf("%s: %q", a.Name(), a.Missing())
		}
	}
}

func TestLimits(t *testing.T) {
	installSelf(t, "unruly")
	t.Setenv("CAPE_TOKEN", "private")
	p := find(os.Getenv, time.Minute, "unruly")
	if out, err := p.run(t.Context(), "env"); err != nil || !strings.Contains(out.stdout, "PATH=") || strings.Contains(out.stdout, "CAPE_TOKEN") {
		t.Errorf("environment: %v, %v", out, err)
	}
	if _, err := p.run(t.Context(), "flood"); err == nil || !strings.Contains(err.Error(), "output limit") {
		t.Errorf("flood: %v", err)
	}
	p.limit = 20 * time.Millisecond
	if _, err := p.run(t.Context(), "sleep"); err == nil || !strings.Contains(err.Error(), "time limit") {
		t.Errorf("sleep: %v", err)
	}
}

func TestCancelKillsChildren(t *testing.T) {
	installSelf(t, "unruly")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() {
		_, err := find(os.Getenv, time.Minute, "unruly").run(ctx, "parent", listener.Addr().String())
		listener.Close()
		done <- err
	}()
	child, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer child.Close()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_ = child.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(child); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the child outlived the scan")
	}
}

func TestYARAX(t *testing.T) {
	installSelf(t, "yr")
	yr := YARA(os.Getenv)
	expect(t, yr, scripted(t, script{"ndjson": {Out: `{"path":"/f","rules":[{"identifier":"Demo","meta":[["author","x"],["score",70]]}]}`}}), "yara_match 0.7 Demo")
	expect(t, yr, scripted(t, script{"ndjson": {Out: `{"path":"/f","rules":[]}`}}), "")
	expectError(t, yr, scripted(t, script{"ndjson": {Err: "error: can't open"}}), "can't open")
}

func TestCapa(t *testing.T) {
	installSelf(t, "capa")
	capa := Capa(os.Getenv)
	notes := expect(t, capa, scripted(t, script{"-j": {Out: `{"rules":{
		"read file":{"meta":{"namespace":"host-interaction/file-system/read","maec":{}}},
		"inject":{"meta":{"namespace":"host-interaction/process/inject","attack":[{"id":"T1055"}]}},
		"loop":{"meta":{"lib":true}},
		"packer":{"meta":{"namespace":"internal/limitation/static"}}}}`}}),
		"capability 0.2 inject; capabilities_hidden 0 packer; capability 0 read file")
	if got := notes.Traits[0].Attack; !slices.Equal(got, []string{"T1055"}) {
		t.Errorf("techniques %v", got)
	}
	expectError(t, capa, scripted(t, script{"-j": {Exit: 16}}), "does not apply")
	expectError(t, capa, scripted(t, script{"-j": {Exit: 10, Err: "no rules"}}), "no rules")
	expectError(t, capa, scripted(t, script{"-j": {Out: "{}"}}), "documented form")
}

func TestVolatility(t *testing.T) {
	installSelf(t, "vol")
	vol := Volatility(os.Getenv)
	notes := expect(t, vol, scripted(t, script{
		"windows.pslist": {Out: `
		[{"PID":1,"ImageFileName":"services.exe","CreateTime":null},{"PID":2,"PPID":1,"ImageFileName":"svchost.exe"},
		{"PID":3,"ImageFileName":"WINWORD.EXE"},{"PID":4,"PPID":3,"ImageFileName":"powershell.exe"},{"PID":5,"PPID":4,"ImageFileName":"lsass.exe"}]`},
		"windows.cmdline": {Out: `[{"PID":1,"Args":null},{"PID":6,"Process":"mshta.exe","Args":"mshta http://a.example.com/x"}]`},
		"windows.netscan": {Out: `[{"ForeignAddr":"*"},{"ForeignAddr":"203.0.113.9","ForeignPort":443,"Owner":"a.exe","PID":null}]`},
		"windows.malfind": {Out: `[{"PID":7,"Process":"MsMpEng.exe","Start VPN":16},{"PID":8,"Process":"a.exe","Start VPN":18446744073709551615,"Notes":"MZ header"}]`},
	}), "injected_program 0.7 a.exe (8) at 0xffffffffffffffff; document_starts_shell 0.6 WINWORD.EXE (3) started powershell.exe (4); "+
		"false_system_process 0.6 powershell.exe (4) started lsass.exe (5); download_command 0.5 mshta.exe (6): mshta http://a.example.com/x; "+
		"executable_memory 0 MsMpEng.exe (7) at 0x10")
	if len(notes.Indicators) != 3 || notes.Gaps != nil {
		t.Errorf("got %+v", notes)
	}
	if notes := expect(t, vol, scripted(t, script{"windows.pslist": {Out: `[{"PID":4}]`}}), ""); len(notes.Gaps) != 3 {
		t.Errorf("three failed plugins left the gaps %v", notes.Gaps)
	}
	offline := scripted(t, script{"--offline": {Exit: 1, Err: "Unable to validate the plugin requirements"}})
	offline.Offline = true
	expectError(t, vol, offline, "Unable to validate")
}

func TestIsMemoryImage(t *testing.T) {
	core := "\x7fELF" + strings.Repeat("\x00", 12) + "\x04\x00"
	for _, c := range []struct {
		name, head string
		want       bool
	}{
		{"pc.VMEM", "\x00\x00", true}, {"x", "EMiL\x01\x00\x00\x00", true}, {"x.bin", "\x00\x00", false},
		{"app.dmp", "MDMP\x00", false}, {"a.raw", "MZ\x00", false}, {"notes.mem", "text", false},
		{"vm.elf", core + "VBCORE\x00", true}, {"vm.dmp", core, true}, {"core", core + "CORE\x00", false},
	} {
		if got := IsMemoryImage(c.name, []byte(c.head)); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

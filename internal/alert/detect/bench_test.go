//go:build unix

package detect

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/dev/testenv"
)

var megabytes = flag.Int("megabytes", 32, "the size of each benchmark's log")

// generate writes a log of the size asked for.
func generate(b *testing.B, line func(i int, rng *rand.Rand) string) *os.File {
	file, err := os.Create(filepath.Join(b.TempDir(), "generated.log"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { file.Close() })
	out, rng := bufio.NewWriterSize(file, 1<<20), rand.New(rand.NewPCG(1, 2))
	for i, size := 0, 0; size < *megabytes*1e6 && err == nil; i++ {
		var n int
		n, err = out.WriteString(line(i, rng))
		size += n
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file
}

// measure reports the speed of a scan, and the most memory that the Go runtime
// held from the system meanwhile.
func measure(b *testing.B, d *Detector, file *os.File) (result digest.Digest, cpuSeconds float64) {
	info, err := file.Stat()
	if err != nil {
		b.Fatal(err)
	}
	debug.FreeOSMemory()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for most := uint64(0); ; {
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(10 * time.Millisecond):
				metrics.Read(samples)
				most = max(most, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			}
		}
	}()
	b.SetBytes(info.Size())
	before := cpuTime(b)
	for b.Loop() {
		if result, err = d.Scan(b.Context(), file, info.Size(), "generated.log", Options{Year: 2024}); err != nil {
			b.Fatal(err)
		}
	}
	close(done)
	cpuSeconds = (cpuTime(b) - before).Seconds() / float64(b.N)
	b.ReportMetric(cpuSeconds, "cpu-s")
	b.ReportMetric(float64(info.Size())/1e6/cpuSeconds, "MB/cpu-s")
	b.ReportMetric(float64(<-peak)/1e6, "peak-MB")
	b.ReportMetric(float64(len(asJSON(b, result)))/1e3, "digest-KB")
	return result, cpuSeconds
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// compareWithRipgrep measures a scan beside rg, which counts the lines that hold any
// of the rules' literals. It searches one file on one core.
func compareWithRipgrep(b *testing.B, d *Detector, file *os.File) {
	_, cpuSeconds := measure(b, d, file)
	literals := []string{"failed password", "accepted ", "authentication failure"}
	for _, r := range d.engine.Rules() {
		literals = append(literals, r.Literals()...)
	}
	literals = slices.DeleteFunc(literals, func(l string) bool { return len(l) < 4 || strings.Contains(l, "\n") })
	patterns := writeFile(b, "literals", strings.Join(literals, "\n"))[0]
	rg := exec.CommandContext(b.Context(), testenv.Program(b, "rg"), "-c", "-i", "-F", "-f", patterns, file.Name())
	start := time.Now()
	if err := rg.Run(); err != nil {
		b.Fatal(err)
	}
	took := time.Since(start).Seconds()
	b.ReportMetric(took, "rg-s")
	rgCPU := (rg.ProcessState.UserTime() + rg.ProcessState.SystemTime()).Seconds()
	b.ReportMetric(rgCPU, "rg-cpu-s")
	b.ReportMetric(cpuSeconds/rgCPU, "x-rg-cpu")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/took, "x-rg")
}

// webLine is an attack once in 1,000 lines, and a missing page once in 50.
func webLine(i int, rng *rand.Rand) string {
	pages := []string{"/", "/shop/items?page=2&sort=price", "/static/app.js", "/images/logo.png", "/blog/2024/03/notes.html", "/search?q=red+shoes%2C+size+9"}
	attacks := []string{"/item?id=1%27%20OR%201=1--", "/get?f=../../etc/passwd", "/?q=%3Cscript%3E"}
	uri, status := pages[rng.IntN(len(pages))], 200
	if n := rng.IntN(1000); n == 0 {
		uri = attacks[rng.IntN(len(attacks))]
	} else if n <= 20 {
		uri, status = fmt.Sprint("/old/", rng.IntN(999)), 404
	}
	return access(i/50, nthAddress(rng.IntN(50_000)), uri, status)
}

// authLine is a failed password, with PAM's line for it, once in 10 times.
func authLine(i int, rng *rand.Rand) string {
	second, pid, ip := i/50, i%30_000+1, nthAddress(rng.IntN(5000))
	switch rng.IntN(10) {
	case 0:
		return pam(second, pid, ip) + failed(second, pid, ip)
	case 1, 2, 3:
		return sshd(second, pid, "Received disconnect from "+ip+" port 4022:11: Bye Bye [preauth]")
	case 4, 5:
		return at(second).Format(time.Stamp) + " web-1 systemd[1]: Started Session 812 of user deploy.\n"
	}
	return at(second).Format(time.Stamp) + " web-1 CRON[812]: pam_unix(cron:session): session opened for user root by (uid=0)\n"
}

func windowsLine(i int, rng *rand.Rand) string {
	programs := [][2]string{
		{`C:\\Windows\\System32\\svchost.exe`, `-k netsvcs -p -s Schedule`},
		{`C:\\Windows\\System32\\cmd.exe`, `/c build.bat --config release`},
		{`C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`, `-NoLogo -File inventory.ps1`},
		{`C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe`, `--type=renderer --lang=en-US --num-raster-threads=4`},
	}
	p := programs[rng.IntN(len(programs))]
	id, channel := []int{1, 3, 11, 13, 4624}[rng.IntN(5)], "Microsoft-Windows-Sysmon/Operational"
	data := fmt.Sprintf(`"RuleName":"-","ProcessGuid":"{%032x}","ProcessId":4120,"Image":"%s","User":"CORP\\user1",`, rng.Uint64(), p[0])
	switch id {
	case 1:
		data += fmt.Sprintf(`"CommandLine":"%s %s","Company":"Microsoft Corporation","CurrentDirectory":"C:\\Windows\\system32\\","IntegrityLevel":"Medium",`+
			`"Hashes":"SHA256=%064x","ParentImage":"C:\\Windows\\explorer.exe","ParentCommandLine":"C:\\Windows\\Explorer.EXE"`, p[0], p[1], rng.Uint64())
	case 3:
		data += `"Protocol":"tcp","Initiated":true,"SourceIp":"10.0.0.17","DestinationIp":"10.0.0.2","DestinationHostname":"updates.example.com","DestinationPort":443`
	case 11:
		data += fmt.Sprintf(`"TargetFilename":"C:\\Users\\user1\\AppData\\Local\\Temp\\%x.tmp"`, rng.Uint32())
	case 13:
		data += `"EventType":"SetValue","TargetObject":"HKU\\S-1-5-21-1104\\SOFTWARE\\Example\\Recent","Details":"Binary Data"`
	default:
		channel, data = "Security", `"SubjectUserSid":"S-1-5-18","TargetUserName":"user1","LogonType":3,"LogonProcessName":"Kerberos","IpAddress":"10.0.0.17"`
	}
	return fmt.Sprintf(`{"Event":{"System":{"Provider":{"#attributes":{"Name":"Microsoft-Windows-Sysmon"}},"EventID":%d,"Version":5,"Level":4,`+
		`"Keywords":"0x8000000000000000","TimeCreated":{"#attributes":{"SystemTime":%q}},"EventRecordID":%d,"Channel":%q,`+
		`"Computer":"ws-017.corp.example"},"EventData":{%s}}}`+"\n", id, at(i/50).Format(time.RFC3339), i, channel, data)
}

func BenchmarkAccessLog(b *testing.B) {
	compareWithRipgrep(b, compile(b, Config{}), generate(b, webLine))
}

func BenchmarkAuthLog(b *testing.B) {
	compareWithRipgrep(b, compile(b, Config{}), generate(b, authLine))
}

func BenchmarkPublicRulesOnWindows(b *testing.B) {
	measure(b, compile(b, Config{RulePaths: []string{testenv.Data(b, "sigma", "rules.tar.gz")}}), generate(b, windowsLine))
}

// Every line is hostile, and a million addresses take turns if the log is long
// enough: a failed password, a traversal that gets a 404, or a blocked port.
func BenchmarkMillionAddresses(b *testing.B) {
	result, _ := measure(b, compile(b, Config{}), generate(b, func(i int, _ *rand.Rand) string {
		second, ip := i/5000, nthAddress(i/3%1_000_000)
		switch {
		case i == 1000:
			return repeat(9, func(i int) string { return failed(i, i, attacker) }) + accepted(9, 9, attacker)
		case i%3 == 0:
			return failed(second, i%30_000, ip)
		case i%3 == 1:
			return access(second, ip, "/../../etc/passwd", 404)
		}
		return at(second).Format(time.Stamp) + " gw kernel: [UFW BLOCK] IN=eth0 OUT= SRC=" + ip + " DST=192.0.2.1 PROTO=TCP DPT=23\n"
	}))
	expect(b, "first", outline(result.Groups[:1]), "login_after_brute_force 203.0.113.9 as ops 9")
}

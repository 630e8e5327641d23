package logs_test

import (
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/read/logs"
)

var typical = []struct{ name, lines string }{
	{"syslog", `Mar  3 10:00:00 web1.example sshd[8112]: Failed password for invalid user admin from 203.0.113.9 port 40222 ssh2
Mar  3 10:00:01 web1.example CRON[8113]: pam_unix(cron:session): session opened for user root by (uid=0)
Mar  3 10:00:02 web1.example systemd[1]: Started Daily apt download activities for the local package cache.
`},
	{"access", `203.0.113.9 - - [03/Mar/2024:10:00:00 +0000] "GET /shop/items/blue-kettle?ref=home HTTP/1.1" 200 20481 "https://shop.example/" "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36"
`},
	{"windows", `{"Event":{"System":{"Provider":{"#attributes":{"Name":"Microsoft-Windows-Sysmon"}},"EventID":1,"Version":5,"Level":4,"Task":1,"Opcode":0,"Keywords":"0x8000000000000000","TimeCreated":{"#attributes":{"SystemTime":"2024-03-03T10:00:00.123456Z"}},"EventRecordID":81234,"Correlation":null,"Execution":{"#attributes":{"ProcessID":2100,"ThreadID":3300}},"Channel":"Microsoft-Windows-Sysmon/Operational","Computer":"pc1.example"},"EventData":{"RuleName":"-","UtcTime":"2024-03-03 10:00:00.123","ProcessGuid":"00000000-1111-2222-3333-444444444444","ProcessId":4812,"Image":"C:\\Windows\\System32\\svchost.exe","FileVersion":"10.0.19041.1","Description":"Host Process for Windows Services","Company":"Microsoft Corporation","OriginalFileName":"svchost.exe","CommandLine":"C:\\Windows\\system32\\svchost.exe -k netsvcs -p -s Schedule","CurrentDirectory":"C:\\Windows\\system32\\","User":"NT AUTHORITY\\SYSTEM","LogonId":"0x3e7","IntegrityLevel":"System","ParentProcessId":640,"ParentImage":"C:\\Windows\\System32\\services.exe","ParentCommandLine":"C:\\Windows\\system32\\services.exe"}}}
`},
}

// BenchmarkRead splits and parses on one core.
func BenchmarkRead(b *testing.B) {
	for _, c := range typical {
		input := strings.Repeat(c.lines, (64<<20)/len(c.lines))
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			b.ReportAllocs()
			for b.Loop() {
				each(b, input, logs.Options{}, func(*logs.Record) {})
			}
		})
	}
}

// BenchmarkRecords parses one chunk again and again.
func BenchmarkRecords(b *testing.B) {
	for _, c := range typical {
		chunk := firstChunk(b, strings.Repeat(c.lines, 10_000))
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(chunk.Bytes())))
			for b.Loop() {
				for r := range chunk.Records() {
					if !r.Understood {
						b.Fatalf("not understood: %s", r.Raw)
					}
				}
			}
		})
	}
}

func firstChunk(t testing.TB, input string) *logs.Chunk {
	t.Helper()
	chunk := new(logs.Chunk)
	if err := logs.NewSplitter(strings.NewReader(input), "", logs.Options{}).Next(chunk); err != nil {
		t.Fatal(err)
	}
	return chunk
}

func TestParsingDoesNotAllocate(t *testing.T) {
	for _, c := range typical {
		chunk := firstChunk(t, strings.Repeat(c.lines, 100))
		allocations := testing.AllocsPerRun(5, func() {
			for r := range chunk.Records() {
				r.Field("CommandLine")
			}
		})
		if allocations > 3 {
			t.Errorf("%s: %v allocations for a chunk of %d records", c.name, allocations, chunk.Len())
		}
	}
}

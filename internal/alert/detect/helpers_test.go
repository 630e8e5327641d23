package detect

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
)

func compile(tb testing.TB, cfg Config) *Detector {
	tb.Helper()
	d, err := Compile(cfg)
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

func writeFile(tb testing.TB, name, content string) []string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return []string{path}
}

// scanText returns a digest as it comes back from a transcript.
func scanText(tb testing.TB, d *Detector, name, content string, opt Options) (decoded digest.Digest) {
	tb.Helper()
	opt.Year = 2024
	result, err := d.Scan(tb.Context(), strings.NewReader(content), int64(len(content)), name, opt)
	if err == nil {
		err = json.Unmarshal([]byte(asJSON(tb, result)), &decoded)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return decoded
}

func asJSON(tb testing.TB, v any) string {
	tb.Helper()
	encoded, err := json.Marshal(v)
	if err != nil {
		tb.Fatal(err)
	}
	return string(encoded)
}

// outline gives the signal, actor and count of each group.
func outline(groups []digest.Group) string {
	var parts []string
	for _, g := range groups {
		parts = append(parts, fmt.Sprintf("%s %s %d", g.Rule.Signal, g.Actor, g.Count))
	}
	return strings.Join(parts, "; ")
}

func expect[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func at(second int) time.Time { return time.Date(2024, 3, 3, 10, 0, second, 0, time.UTC) }

func sshd(second, pid int, message string) string {
	return fmt.Sprintf("%s web-1 sshd[%d]: %s\n", at(second).Format(time.Stamp), pid, message)
}

func failed(second, pid int, ip string) string {
	return sshd(second, pid, "Failed password for ops from "+ip+" port 4022 ssh2")
}

func accepted(second, pid int, ip string) string {
	return sshd(second, pid, "Accepted password for ops from "+ip+" port 4022 ssh2")
}

func pam(second, pid int, ip string) string {
	return sshd(second, pid, "pam_unix(sshd:auth): authentication failure; logname= uid=0 euid=0 tty=ssh ruser= rhost="+ip+"  user=ops")
}

func access(second int, ip, uri string, status int) string {
	const agent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36"
	return fmt.Sprintf("%s - - [%s] \"GET %s HTTP/1.1\" %d 5120 \"https://www.example.com/\" %q\n",
		ip, at(second).Format("02/Jan/2006:15:04:05 -0700"), uri, status, agent)
}

func repeat(n int, line func(i int) string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(line(i))
	}
	return b.String()
}

// nthAddress gives a different address for each n.
func nthAddress(n int) string { return fmt.Sprintf("10.%d.%d.%d", n>>16&255, n>>8&255, n&255) }

package lists_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/lookup/lists"
	"github.com/casebook/casebook/internal/threat/indicator"
)

func Example() {
	list, err := lists.Read("drop.txt", strings.NewReader("; Blocked networks\n203.0.113.0/24 ; SBL1\n203.0.113\n"))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(list.MatchAddr(netip.MustParseAddr("203.0.113.9")))
	fmt.Println(list.Warning())
	// Output:
	// {drop.txt 2 203.0.113.0/24 SBL1} true
	// drop.txt: skipped 1 line with no indicator, first line 3: "203.0.113"
}

func read(tb testing.TB, content string) *lists.List {
	tb.Helper()
	list, err := lists.Read("list", strings.NewReader(content))
	if err != nil {
		tb.Fatalf("%q: %v", content, err)
	}
	return list
}

func TestForms(t *testing.T) {
	const md5 = "0123456789abcdef0123456789abcdef"
	for _, c := range []struct{ content, in, out, want string }{
		{"\ufeff# list\r\n\r\n 203.0.113.9  # seen twice\r\n", "::ffff:203.0.113.9", "203.0.113.90", "3|203.0.113.9|seen twice"},
		{"192.0.2.1\r203[.]0[.]113[.]9:443\r", "http://203.0.113.9/a", "192.0.2.2", "2|203[.]0[.]113[.]9:443|"},
		{"192.0.2.1, 192.0.2.9 gw.example", "192.0.2.9", "gw.example", "1|192.0.2.9|gw.example"},
		{"192.0.2.77/25", "192.0.2.0", "192.0.2.128", "1|192.0.2.77/25|"},
		{"192[.]0[.]2[.]0/24", "192.0.2.255", "192.0.3.0", "1|192[.]0[.]2[.]0/24|"},
		{"192.0.2.5-192.0.2.9", "192.0.2.9", "192.0.2.4", "1|192.0.2.5-192.0.2.9|"},
		{"192.0.2.5 – 192.0.2.9 lab", "192.0.2.7", "192.0.2.10", "1|192.0.2.5 – 192.0.2.9|lab"},
		{"192.0.2.0 255.255.255.128", "192.0.2.127", "255.255.255.128", "1|192.0.2.0 255.255.255.128|"},
		{"192.0.2.*", "192.0.2.200", "192.0.3.0", "1|192.0.2.*|"},
		{"2001:DB8::/48", "2001:db8:0:ffff::1", "2001:db8:1::", "1|2001:DB8::/48|"},
		{"127.0.0.1\tlocalhost\n::1 ip6-localhost\n0.0.0.0 a.example b.example # ads", "x.b.example", "127.0.0.1", "3|b.example|ads"},
		{"Domain\nBAD.example.\n*.a.bad.example", "x.a.bad.example", "notbad.example", "3|*.a.bad.example|"},
		{"! ads\n||bad.example^", "user@bad.example", "example.com", "2|bad.example^|"},
		{"hxxp://bad[.]example/a,b;c", "http://BAD.example/a,b;c", "bad.example", "1|hxxp://bad[.]example/a,b;c|"},
		{strings.ToUpper(md5) + "  dropper.exe", md5, md5 + md5, "1|" + strings.ToUpper(md5) + "|dropper.exe"},
		{"# domain, IP or URL\nbad.example # a, b, c", "bad.example", "example.com", "2|bad.example|a, b, c"},
		{"2026-03-01,203.0.113.9,scanner", "203.0.113.9", "192.0.2.1", "1|203.0.113.9|scanner"},
		{"Our list\n\nAdded;IP Address;Source;Reason\n1;203.0.113.9;feed.example;\"a; b\"", "203.0.113.9", "feed.example", "4|203.0.113.9|a; b"},
		{"# \"id\",\"ioc_value\",\"host\"\n\"1\", \"bad.example\", \"192.0.2.1\"", "bad.example", "192.0.2.1", "2|bad.example|"},
		{"ip\tdomain\n\tbad.example\n192.0.2.1\t", "bad.example", "192.0.2.2", "2|bad.example|"},
		{"start_ip,end_ip,note\n192.0.2.5,192.0.2.9,lab", "192.0.2.7", "192.0.2.10", "2|192.0.2.5 - 192.0.2.9|lab"},
		{"192.0.2.1\nip,note\n192.0.2.2,x", "192.0.2.1", "192.0.2.3", "1|192.0.2.1|"},
	} {
		list := read(t, c.content)
		match := func(value string) (lists.Hit, bool) {
			subject, err := indicator.Parse(value)
			if err != nil {
				t.Fatal(err)
			}
			return lists.Set{list}.Match(subject)
		}
		if hit, _ := match(c.in); fmt.Sprintf("%d|%s|%s", hit.Line, hit.Entry, hit.Comment) != c.want || list.Skipped > 0 {
			t.Errorf("%q: %s hit %+v, want %s; %s", c.content, c.in, hit, c.want, list.Warning())
		}
		if hit, ok := match(c.out); ok {
			t.Errorf("%q: %s hit %+v", c.content, c.out, hit)
		}
	}
}

func TestWhatIsNoEntryIsCounted(t *testing.T) {
	for _, line := range []string{"192.0.2.9-192.0.2.1", "192.0.2.1-9", "192.0.2.0/33", "co.uk", "@@||good.example^", "ask admin.example first", "0.0.0.0 a.nosuchtld"} {
		if list := read(t, "203.0.113.9\n"+line); list.Len() != 1 || list.Skipped != 1 {
			t.Errorf("%q: %d entries, %d skipped", line, list.Len(), list.Skipped)
		}
	}
}

func TestAListMayBeEmpty(t *testing.T) {
	for _, content := range []string{"", "# none yet\n", "ip\n", "ip,reason\n"} {
		if list := read(t, content); list.Len() != 0 || list.Warning() != "" {
			t.Errorf("%q: %d entries; %s", content, list.Len(), list.Warning())
		}
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "list.txt")
	for content, want := range map[string]string{
		"<html>Not found</html>":              "has no indicator: line 1",
		"ip,note\n192.0.2.1,a\n192.0.2.2,a,b": "line 3 has 3 cells",
		"ip,note\n192.0.2.1,a\n192.0.2.2":     "seems cut off",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := lists.Load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func TestOverlappingRangesAgreeWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, format := range []string{"192.0.2.%d", "2001:db8::%x"} {
		for range 50 {
			var content strings.Builder
			var ranges [][2]int
			for range 20 {
				first := random.IntN(200)
				last := first + random.IntN(1+random.IntN(56))
				ranges = append(ranges, [2]int{first, last})
				fmt.Fprintf(&content, format+"-"+format+"\n", first, last)
			}
			list := read(t, content.String())
			for n := range 256 {
				want, best := 0, [2]int{-1, 0}
				for i, r := range ranges {
					if r[0] <= n && n <= r[1] && (r[0] > best[0] || r[0] == best[0] && r[1] < best[1]) {
						want, best = i+1, r
					}
				}
				if hit, _ := list.MatchAddr(netip.MustParseAddr(fmt.Sprintf(format, n))); hit.Line != want {
					t.Fatalf("%d hit line %d, want %d, of\n%s", n, hit.Line, want, &content)
				}
			}
		}
	}
}

func TestMatchAddrDoesNotAllocate(t *testing.T) {
	set := lists.Set{read(t, "192.0.2.0/24 # a\n2001:db8::/32 # b\n")}
	for _, addr := range []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1"), {}} {
		if n := testing.AllocsPerRun(10, func() { set.MatchAddr(addr) }); n > 0 {
			t.Errorf("%s: %v allocations", addr, n)
		}
	}
}

func randomAddr(random *rand.Rand) netip.Addr {
	n := random.Uint32()
	return netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)})
}

func million(line func(*rand.Rand) string) string {
	random := rand.New(rand.NewPCG(1, 2))
	var content strings.Builder
	for range 1_000_000 {
		content.WriteString(line(random) + "\n")
	}
	return content.String()
}

func addressLine(random *rand.Rand) string { return randomAddr(random).String() }

func BenchmarkReadAMillion(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	for name, line := range map[string]func(*rand.Rand) string{
		"addresses": addressLine,
		"domains":   func(random *rand.Rand) string { return fmt.Sprintf("h%x.example", random.Uint32()) },
	} {
		b.Run(name, func(b *testing.B) {
			content := million(line)
			before := heap()
			var list *lists.List
			for b.Loop() {
				list = read(b, content)
			}
			b.ReportMetric(heap()-before, "MB-held")
			runtime.KeepAlive(list)
			runtime.KeepAlive(content)
		})
	}
}

func BenchmarkMatchAddrInAMillion(b *testing.B) {
	list, random := read(b, million(addressLine)), rand.New(rand.NewPCG(3, 4))
	b.ReportAllocs()
	for b.Loop() {
		list.MatchAddr(randomAddr(random))
	}
}

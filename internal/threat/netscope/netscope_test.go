package netscope_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/threat/netscope"
)

func Example() {
	class, reason := netscope.Classify("hxxp://0x7f.1:8080/admin", netscope.Own{})
	fmt.Printf("%s: it is %s\n", class, reason)
	// Output: private: it is a loopback address
}

func TestClassify(t *testing.T) {
	own, err := netscope.ParseOwn([]string{" *.Shop.example ", "", "bücher.example.", "198.51.100.0/25", "2001:db8:1::5"})
	if err != nil {
		t.Fatal(err)
	}
	for want, values := range map[netscope.Class]string{
		netscope.Public: `192.0.3.1 172.32.0.1 100.128.0.1 2001:db9::1 ::ffff:192.0.3.1 64:ff9b::c000:301 192.0.3.0/24
			iana.org WWW.IANA.ORG. a.github.io a.co.za www.ck _dmarc.iana.org r3---sn.iana.org пример.рф bob@iana.org
			hxxps://iana[.]org/v/1.2/index.php?a=1 https://iana.org/.env 1.3.0.192.in-addr.arpa ec2-192-0-3-1.iana.org
			deadbeef.iana.org ` + strings.Repeat("9F", 16) + " sha256:" + strings.Repeat("0", 64),
		netscope.Documentation: `192.0.2.1 198.51.100.200 [2001:db8::1]:443 3fff::1 example.com a.example.org a.test a.invalid
			myshop.example bob@example.net 2002:cb00:7101::`,
		netscope.Private: `127.0.0.1 10.1.2.3 172.31.0.1 192.168.0.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 0.0.0.0 0
			198.19.0.1 ::1 :: fd00::1 FE80::1%eth0 [fe80::1%25eth0]:80 ff02::1 2130706433 0x7F000001 0177.0.0.1 127.1 10.1.515
			010.0.0.1 012.0.0.1 192.168.001.009 ::ffff:10.0.0.1 ::ffff:a00:1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::
			10.0.0.1:22 10.0.0.1. 10[.]0(.)0[dot]1 １０．０。０．１ http://%31%30.0.0.1/ http://iana.org@10.0.0.1/ http://10.0.0.1\@iana.org/
			bob@[10.0.0.1] 1.0.0.10.in-addr.arpa. 168.192.in-addr.arpa d.f.ip6.arpa 10.0.0.1.nip.io app-10-0-0-1.sslip.io
			0a000001.nip.io fe80--1.sslip.io ip-10-0-0-1 ip-10-0-0-1.iana.org 10.0.0.0/8 8.0.0.0/5
			https://iana.org/?next=http%3A%2F%2F0x7f.1%2F https://iana.org/ip/10.0.0.1`,
		netscope.Internal: `localhost db01 a.local a.internal a.corp a.lan a.home.arpa cart.prod.svc a.svc.cluster.local a.notatld
			http://wiki/ bob@corp 999.1.1.1 a..org file:///etc/passwd C:\Users\bob db.corp,iana.org db.corp:iana.org
			https://iana.org/?host=db.corp`,
		netscope.Owned: `shop.example A.SHOP.example. bob@shop.example xn--bcher-kva.example 198.51.100.7 ::ffff:198.51.100.7
			0xc6336407 2001:db8:1::5 7.100.51.198.in-addr.arpa 198-51-100-7.nip.io https://iana.org/?u=bob%40shop.example`,
		netscope.Secret: "https://bob:" + "pw@iana.org/ hxxps://iana[.]org/?token=" + "a1b2c3d4 ghp_" + strings.Repeat("a1", 18),
	} {
		for value := range strings.FieldsSeq(values) {
			if got, reason := netscope.Classify(value, own); got != want || reason == "" {
				t.Errorf("Classify(%q) = %s (%s), want %s", value, got, reason, want)
			}
		}
	}
}

func TestParseOwnRefusesMistakes(t *testing.T) {
	for _, entry := range []string{"192.0.2.0/33", "192.0.2", "192.0.2.1-192.0.2.9", "192.0.2.*", "a.example b.example", "https://a.example", "."} {
		if _, err := netscope.ParseOwn([]string{entry}); err == nil || !strings.Contains(err.Error(), entry) {
			t.Errorf("ParseOwn(%q): %v", entry, err)
		}
	}
}

func TestLoopback(t *testing.T) {
	for want, endpoints := range map[bool][]string{
		true: {"localhost", "LOCALHOST.:1", "http://127.9.0.1:80/v1", "::1", "[::1]:53", "http://[::ffff:127.0.0.1]", "0.0.0.0:1", ":11434"},
		false: {"", "http://", "10.0.0.1", "localhost.example.com", "http://localhost@example.com", "http://example.com#@localhost",
			"127.0.0.1.example.com", "127.1", "example.com/?u=http://localhost"},
	} {
		for _, endpoint := range endpoints {
			if netscope.Loopback(endpoint) != want {
				t.Errorf("Loopback(%q) = %t", endpoint, !want)
			}
		}
	}
}

func FuzzClassify(f *testing.F) {
	for _, seed := range []string{"", "http://a@[::1]:1/?b=//c", "1.f.ip6.arpa", "ip-10-0-0-1.nip.io"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if class, reason := netscope.Classify(value, netscope.Own{}); class == "" || class == netscope.Owned || reason == "" {
			t.Errorf("Classify(%q) = %q, %q", value, class, reason)
		}
	})
}

func TestShareableCutsWhatMayBeATokenOrAPerson(t *testing.T) {
	// What follows the bar must not leave.
	for _, marked := range []string{
		"http://203.0.113.9/bins/mirai.x86", "https://example.com/wp-content/uploads/2026/03/Invoice_1042.exe", "http://example.com/gate.php?id=1&os=win",
		"https://example.com/verify/login.php", "https://example.com", "example.com",
		"https://example.com/account|?t=Zq7vK2pLm9xW", "https://example.com/go|?code=482913", "https://example.com/in|?user=jdoe",
		"https://example.com/|?e=jane%40example.org", "https://example.com/a|#jane@example.org", "https://example.com/a/|jane.doe%2540example.org/b",
		"https://example.com/r/|amFuZUBleGFtcGxlLm9yZw", "https://example.com/reset/|quietmeadow", "https://example.com/users/|jdoe",
		"https://example.com/d/|3f2504e0-4f89-11d3-9a0c-0305e82c3301/view", "https://example.com/|ab12-cd34-ef56", "https://example.com/|a;jsessionid=1",
		"https://example.com/go/|48291377", "https://example.com/go|?kqzvwxtrplmn",
	} {
		want, _, cut := strings.Cut(marked, "|")
		whole := strings.ReplaceAll(marked, "|", "")
		if got := netscope.Shareable(whole); got != want || netscope.Shareable(got) != got {
			t.Errorf("Shareable(%q) = %q, want %q", whole, got, want)
		}
		if class, _ := netscope.Classify(whole, netscope.Own{}); cut != (class == netscope.Secret) {
			t.Errorf("%q is classed as %s", whole, class)
		}
	}
	if got := netscope.Shareable("ftp://jane@example.com/a"); got != "ftp://example.com/a" {
		t.Errorf("the user stayed in %q", got)
	}
}

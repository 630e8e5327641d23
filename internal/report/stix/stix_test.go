package stix_test

import (
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/report/stix"
	"github.com/casebook/casebook/internal/threat/indicator"
)

func TestObservable(t *testing.T) {
	for _, c := range []struct{ value, id, pattern string }{
		{"198.51.100.3", "ipv4-addr--28bb3599-77cd-5a82-a950-b5bc3caf07c4", `[ipv4-addr:value = '198.51.100.3']`},
		{"https://example.com/?a=1&b=2", "url--dbd5b9e0-b7e4-5562-ba6e-5d3a7363e377", `[url:value = 'https://example.com/?a=1&b=2']`},
		{"2001:db8::1", "ipv6-addr--", `[ipv6-addr:value = '2001:db8::1']`},
		{"9aecc12f3158a39c7baea6375a24800b0a9a15e5", "file--", `[file:hashes.'SHA-1' = '9aecc12f3158a39c7baea6375a24800b0a9a15e5']`},
	} {
		parsed, err := indicator.Parse(c.value)
		if o, pattern := stix.Observable(parsed); err != nil || !strings.HasPrefix(o.ID, c.id) || pattern != c.pattern {
			t.Errorf("%s: got %s, %s, %v", c.value, o.ID, pattern, err)
		}
	}
}

func TestAValueCannotEndItsPattern(t *testing.T) {
	_, got := stix.Observable(indicator.Indicator{Type: indicator.URL, Value: `http://a.example/\'] OR [x`})
	if want := `[url:value = 'http://a.example/\\\'] OR [x']`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

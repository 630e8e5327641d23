package indicator_test

import (
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/threat/indicator"
)

// suspect returns what each suspicion of name resembles, or else its kind.
func suspect(t *testing.T, name string) string {
	t.Helper()
	found, err := indicator.Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range indicator.Suspicions(found.Value, []string{"Northwind.example", "ours.xyz"}) {
		if s.Kind == indicator.Lookalike {
			s.Kind = s.Resembles
		}
		got = append(got, s.Kind)
	}
	return strings.Join(got, " ")
}

func TestImitationsAreSuspect(t *testing.T) {
	for name, want := range map[string]string{
		"demo.xyz":                   "suspicious_tld",
		"paypal.top":                 "suspicious_tld paypal.com",
		"paypa1.example":             "paypal.com",
		"pаypal.example":             "mixed_scripts paypal.com",
		"аррӏе.example":              "apple.com",
		"rnicrosoft-login.example":   "microsoft.com",
		"micosoft.example":           "microsoft.com",
		"gooogle.example":            "google.com",
		"amázon.example":             "amazon.com",
		"paypal.com.demo.example":    "paypal.com",
		"my-netflix.example":         "netflix.com",
		"apple-id.example":           "apple.com",
		"securepaypal.example":       "paypal.com",
		"paypal-demo.github.io":      "paypal.com",
		"northwlnd.example":          "northwind.example",
		"north-wind.example":         "northwind.example",
		"northwind.test":             "northwind.example",
		"northwind-payroll.example":  "northwind.example",
		"northwind.sso-demo.example": "northwind.example",
	} {
		if got := suspect(t, name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestOrdinaryNamesAreNot(t *testing.T) {
	for name := range strings.FieldsSeq(`example.com www.paypal.com google.de amazon.co.uk login.microsoftonline.com
		google-analytics.com www.microsoft.com.edgekey.net apple.forum.example github.demo.example apple-orchard.example
		pineapple.example finance.example cloud.example email.example goggle.example phase.example ups.example
		bücher.example пример.example vpn.northwind.example northwind.supplier.example www.ours.xyz 203.0.113.9`) {
		if got := suspect(t, name); got != "" {
			t.Errorf("%s: suspected of %q", name, got)
		}
	}
}

package patterns_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/incident/patterns"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// entries are each one entry of trouble, with the quote that it should give.
var entries = map[string]struct{ text, quote string }{
	"Java": {
		"ERROR [main] c.e.Cart - Saving failed\njava.lang.IllegalStateException: no session\n\tat c.e.Cart.save(Cart.java:7)\n" +
			"Caused by: java.io.IOException: disk full\n\tat c.e.Disk.write(Disk.java:9)\n\t... 12 more",
		"ERROR [main] c.e.Cart - Saving failed | Caused by: java.io.IOException: disk full",
	},
	"bare Java": {
		"java.lang.NullPointerException: basket\n\tat c.e.Cart.save(Cart.java:7)",
		"java.lang.NullPointerException: basket",
	},
	"Python": {
		"Traceback (most recent call last):\n  File \"cart.py\", line 7, in save\n    price[item]\n    ~~~~~^^^^^^\nKeyError: 'hat'\n\n" +
			"During handling of the above exception, another exception occurred:\n\n" +
			"Traceback (most recent call last):\n  File \"cart.py\", line 9, in save\n    give_up()\nshop.Unpriced: hat",
		"Traceback (most recent call last): | shop.Unpriced: hat",
	},
	"Python without indents": {
		"ERROR:root:saving failed\nTraceback (most recent call last):\nFile \"cart.py\", line 7, in save\nprice[item]\n^^^^^\nKeyError: 'hat'",
		"ERROR:root:saving failed | KeyError: 'hat'",
	},
	"Go": {
		"panic: assignment to entry in nil map\n\ngoroutine 7 [running]:\nmain.(*Cart).save(0xc000010000, {0x0, 0x1})\n\t/src/cart.go:7 +0x1d\n" +
			"created by main.main in goroutine 1\n\t/src/main.go:3 +0x2",
		"panic: assignment to entry in nil map",
	},
	".NET": {
		"fail: Shop.Cart[0]\n      Saving failed\n      System.IO.IOException: disk full\n         at Shop.Cart.Save()",
		"fail: Shop.Cart[0] | Saving failed | System.IO.IOException: disk full",
	},
	"Node":   {"TypeError: basket is undefined\n    at save (/src/cart.js:7:3)", "TypeError: basket is undefined"},
	"klog":   {"E0301 10:00:00.123456       1 cart.go:7] lost the basket", "E0301 10:00:00.123456 1 cart.go:7] lost the basket"},
	"JSON":   {`{"level":"error","msg":"saving","error":"disk full"}`, "saving | disk full"},
	"pino":   {`{"level":50,"msg":"lost the basket"}`, "lost the basket"},
	"logfmt": {`level=error msg="lost the basket" basket=7 user=ada`, "lost the basket"},
	"access": {`192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET /basket HTTP/1.1" 500 1 "-" "curl"`, "HTTP 500 for GET /basket"},
	"colour": {"\x1b[31mERROR\x1b[0m lost the \u202ebasket", `ERROR lost the \u202ebasket`},
}

// fiveTimes gives a Miner an entry five times, in one of the ways that logs come.
func fiveTimes(t *testing.T, entry, way string) *patterns.Miner {
	t.Helper()
	var (
		m   patterns.Miner
		log strings.Builder
	)
	for i := range 5 {
		at := broke.Add(time.Duration(i) * time.Second)
		stamp := at.Format("2006-01-02T15:04:05.000000000Z ")
		if way == "added whole" {
			m.Add("cart", at, entry, "loki")
		}
		for line := range strings.SplitSeq(entry, "\n") {
			switch way {
			case "plain":
				log.WriteString(line + "\n")
			case "kubectl":
				log.WriteString(stamp + line + "\n")
			case "CRI and CRLF":
				log.WriteString(stamp + "stderr F " + line + "\r\n")
			case "added by line":
				m.Add("cart", at, line, "loki")
			}
		}
	}
	if err := m.Read(t.Context(), "cart.log", "cart", strings.NewReader(log.String())); err != nil {
		t.Fatal(err)
	}
	return &m
}

func TestAnEntryIsReadWholeHoweverItComes(t *testing.T) {
	for name, e := range entries {
		for _, way := range []string{"plain", "kubectl", "CRI and CRLF", "added whole", "added by line"} {
			t.Run(name+"/"+way, func(t *testing.T) {
				m := fiveTimes(t, e.text, way)
				found := m.Compare(broke)
				if m.Len() != 5 || len(found) != 1 || found[0].Quote != e.quote || !strings.Contains(found[0].What, "5 times") {
					t.Errorf("got %d entries and %+v, want 5 of %q", m.Len(), found, e.quote)
				}
			})
		}
	}
}

func TestReadStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var m patterns.Miner
	if err := m.Read(ctx, "cart.log", "cart", strings.NewReader("hello\n")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestServiceOf(t *testing.T) {
	for path, want := range map[string]string{
		"logs/cart.log.gz":                         "cart",
		`C:\logs\cart-v2.LOG`:                      "cart-v2",
		"cart.log.1":                               "cart",
		"cart-2026-03-01.log":                      "cart",
		"cart-7d9f8b6c5d-x2x4z.previous.log":       "cart",
		"redis-cart.txt":                           "redis-cart",
		"order-store.log":                          "order-store",
		"proxy-https.log":                          "proxy-https",
		"dump/shop/cart-7d9f8b6c5d-x2x4z/logs.txt": "cart",
		"agent-x2x4z.log":                          "agent",
		"logs.tar.gz!cart/stdout.log":              "cart",
		"pods/shop_cart-7d9f8b6c5d-x2x4z_0af76519-16cd-43dd-8448-eb211c80319c/app/0.log": "cart",
		"cart-7d9f8b6c5d-x2x4z_shop_app-" + strings.Repeat("0a", 32) + ".log":            "cart",
		"logs/output.log": "",
	} {
		if got := patterns.ServiceOf(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, e := range entries {
		f.Add(e.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var m patterns.Miner
		for i := range 3 {
			_ = m.Read(t.Context(), "cart.log", "cart", strings.NewReader(text))
			m.Add("web", broke.Add(time.Duration(i)*time.Second), text, "loki")
		}
		for _, a := range m.Compare(time.Time{}) {
			if !(a.Strength > 0 && a.Strength <= 10) || !utf8.ValidString(a.What) || strings.ContainsAny(a.What+a.Quote, "\n\x1b") {
				t.Errorf("unfit to show: %+v", a)
			}
		}
	})
}

func TestTimesWithNoYearAreNearestThePage(t *testing.T) {
	paris, paged := timestamp.Locale{Zone: "Europe/Paris"}, time.Date(2021, 1, 1, 0, 5, 0, 0, time.UTC)
	for name, log := range map[string]string{
		"klog":       "I1231 23:59:00.000000       1 cart.go:7] saved\nE0101 01:04:00.000000       1 cart.go:9] \"Lost\" basket=7 user=\"ada\"\n",
		"with years": "I20201231 23:59:00.000000 1 cart.cc:7] saved\nE20210101 01:04:00.000000 1 cart.cc:9] lost\n",
		"syslog":     "Dec 31 23:59:00 web cart[1]: saved\nJan  1 01:04:00 web cart[1]: lost\n",
	} {
		m := patterns.Miner{Locale: paris, Paged: paged}
		if err := m.Read(t.Context(), "cart.log", "cart", strings.NewReader(log)); err != nil {
			t.Fatal(err)
		}
		if first, last := m.Extent("cart"); !first.Equal(paged.Add(-66*time.Minute)) || !last.Equal(paged.Add(-time.Minute)) {
			t.Errorf("%s: from %v to %v", name, first, last)
		}
	}
}

func TestAnExportGivesTheProgramsOwnMessageAndTime(t *testing.T) {
	for name, record := range map[string]string{
		"Elastic": `{"_source":{"@timestamp":"AT","log":{"level":"error"},"message":"lost the basket"}}`,
		"Google":  "{\n  \"timestamp\": \"AT\",\n  \"severity\": \"ERROR\",\n  \"textPayload\": \"lost the basket\"\n}",
		"Serilog": `{"@t":"AT","@l":"Error","@mt":"lost the basket"}`,
	} {
		var m patterns.Miner
		var log strings.Builder
		for i := range 5 {
			log.WriteString(strings.Replace(record, "AT", broke.Add(time.Duration(i)*time.Second).Format(time.RFC3339), 1) + "\n")
		}
		if err := m.Read(t.Context(), "cart.log", "cart", strings.NewReader(log.String())); err != nil {
			t.Fatal(err)
		}
		if first, _ := m.Extent("cart"); !first.Equal(broke) {
			t.Errorf("%s starts at %v", name, first)
		}
		if found := m.Compare(broke); len(found) != 1 || found[0].Quote != "lost the basket" {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

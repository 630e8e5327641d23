package page_test

import (
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/incident/page"
	"github.com/casebook/casebook/internal/read/timestamp"
)

func TestAnAlertIsReadAsItStandsInAChat(t *testing.T) {
	for _, c := range []struct{ pasted, title, service, severity string }{
		{"[FIRING:1] HighLatency cart (critical)", "HighLatency cart (critical)", "", ""},
		{"\ufeff\n:fire: *[FIRING:12]* DiskFull\r\n", "DiskFull", "", ""},
		{"🔥 [FIRING:2, RESOLVED:1] Queue: too long", "Queue: too long", "", ""},
		{"Subject: Fwd: [RESOLVED] PodDown", "PodDown", "", ""},
		{"[FIRING:2]\nLabels:\n - alertname = Slow\n - service = cart\n - severity = critical\nLabels:\n - service = ads", "Slow", "cart", "critical"},
		{"[FIRING:1] Slow\r\u00a0-\u00a0service\u00a0=\u00a0cart", "Slow", "cart", ""},
		{`title: "[FIRING:1] Slow"` + "\nservice: ads", "[FIRING:1] Slow", "ads", ""},
		{"# [FIRING:1] Slow\ntitle: Ads are slow", "Ads are slow", "", ""},
	} {
		p, err := page.Read(strings.NewReader(c.pasted), timestamp.Locale{})
		if err != nil || p.Title != c.title || p.Service != c.service || p.SeverityHint != c.severity {
			t.Errorf("%q gave %+v, %v", c.pasted, p, err)
		}
	}
}

package intel

import (
	"context"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

func virusTotal(e env, types ...indicator.Type) Source {
	keyVar := "VIRUSTOTAL_API_KEY"
	if e.get(keyVar) == "" && e.get("VT_API_KEY") != "" {
		keyVar = "VT_API_KEY"
	}
	return e.keyed(fetch.Config{
		Name: "virustotal", BaseURL: "https://www.virustotal.com/api/v3",
		KeyVar: keyVar, KeyHeader: "x-apikey",
		Every: 15 * time.Second, Burst: 4, MaxWait: quotaWait,
		Answers: []int{http.StatusNotFound},
	}, askVirusTotal, types...)
}

func virusTotalPath(subject indicator.Indicator) string {
	switch subject.Type {
	case indicator.IP:
		return "ip_addresses/" + subject.Value
	case indicator.Domain:
		return "domains/" + subject.Value
	case indicator.URL:
		return "urls/" + base64.RawURLEncoding.EncodeToString([]byte(subject.Value))
	}
	return "files/" + subject.Value
}

// askVirusTotal only ever reads. A POST would share the subject with every
// subscriber, and have VirusTotal visit it.
func askVirusTotal(ctx context.Context, service *fetch.Service, subject indicator.Indicator) (Answer, error) {
	return ask(ctx, service, fetch.Request{URL: virusTotalPath(subject)}, func(r fetch.Reply, a *Answer) error {
		var reply struct {
			Error struct{ Code string }
			Data  *struct {
				Attributes struct {
					Stats  struct{ Malicious, Suspicious, Undetected, Harmless int } `json:"last_analysis_stats"`
					Date   int64                                                     `json:"last_analysis_date"`
					Threat struct {
						Label string `json:"suggested_threat_label"`
					} `json:"popular_threat_classification"`
				}
			}
		}
		switch err := r.JSON(&reply); {
		case err != nil, reply.Error.Code == "NotFoundError":
			return err
		case reply.Data == nil:
			return errShape
		}
		report := reply.Data.Attributes
		stats := report.Stats
		votes := stats.Malicious + stats.Suspicious + stats.Undetected + stats.Harmless
		if votes == 0 {
			return nil
		}
		// One or two detections are common on harmless things.
		a.raise(grade(max(stats.Malicious, min(stats.Suspicious, 1)), 3, 5))
		a.note("detections", "VirusTotal: %d of %s call %s malicious and %d suspicious", stats.Malicious, text.Count(votes, "engine"), subject.Value, stats.Suspicious)
		if report.Threat.Label != "" {
			a.note("threat_label", "VirusTotal labels %s as %s", subject.Value, report.Threat.Label)
		}
		if report.Date > 0 {
			a.note("last_analysed", "%s was last analysed on %s", subject.Value, day(time.Unix(report.Date, 0)))
		}
		return nil
	})
}

package intel

import (
	"context"
	"net/url"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

func abuseIPDB(e env, types ...indicator.Type) Source {
	return e.keyed(fetch.Config{
		Name: "abuseipdb", BaseURL: "https://api.abuseipdb.com/api/v2",
		KeyVar: "ABUSEIPDB_API_KEY", KeyHeader: "Key",
		Every: time.Second, Burst: 10,
	}, askAbuseIPDB, types...)
}

func askAbuseIPDB(ctx context.Context, service *fetch.Service, subject indicator.Indicator) (Answer, error) {
	const days = "90"
	req := fetch.Request{URL: "check", Query: url.Values{"ipAddress": {subject.Value}, "maxAgeInDays": {days}}}
	return ask(ctx, service, req, func(r fetch.Reply, a *Answer) error {
		var reply struct {
			Data struct {
				AbuseConfidenceScore           *int
				TotalReports, NumDistinctUsers int
				LastReportedAt                 string
				ISP, UsageType, CountryCode    string
				IsTor                          bool
			}
		}
		if r.JSON(&reply) != nil || reply.Data.AbuseConfidenceScore == nil {
			return errShape
		}
		data, score := reply.Data, *reply.Data.AbuseConfidenceScore
		if score > 0 || data.TotalReports > 0 {
			a.raise(grade(score, 25, 75))
			a.note("abuse_score", "AbuseIPDB scores %s at %d of 100, from %s by %s in %s days", subject.Value, score,
				text.Count(data.TotalReports, "report"), text.Count(data.NumDistinctUsers, "user"), days)
		}
		if last := day(parseDate(data.LastReportedAt)); last != "" {
			a.note("last_reported", "%s was last reported on %s", subject.Value, last)
		}
		if data.IsTor {
			a.note("tor_exit", "%s is a Tor exit", subject.Value)
		}
		if network := details(data.ISP, data.UsageType, data.CountryCode); network != "" {
			a.note("network", "%s is on the network of %s", subject.Value, network)
		}
		return nil
	})
}

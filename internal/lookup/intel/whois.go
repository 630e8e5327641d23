package intel

import (
	"context"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// askWHOIS asks the server that IANA names, and no other. A referral from that
// server leads to a registrar or to the holder, whom a suspect can choose.
func askWHOIS(ctx context.Context, service *fetch.Service, subject indicator.Indicator) (Answer, error) {
	zone := subject.Value
	if subject.Type == indicator.Domain {
		zone = zone[strings.LastIndexByte(zone, '.')+1:]
	}
	var server string
	err := service.Do(ctx, fetch.Request{Body: zone, Directory: true}, func(r fetch.Reply) error {
		lines := splitWHOIS(r.Body)
		if server = lines.first("whois", "refer"); server == "" && lines.first("source") == "" && !lines.say(noRecord...) {
			return errShape
		}
		return nil
	})
	if err != nil {
		return Answer{}, err
	}
	if server == "" {
		return Answer{}, errUnserved
	}
	req := fetch.Request{URL: "whois://" + server, Body: whoisQuery(server, zone, subject.Value), Subject: subject.Value, Sensitive: true}
	return ask(ctx, service, req, func(r fetch.Reply, a *Answer) error {
		a.Source += "/" + subject.Value
		a.Registration = &Registration{Protocol: "whois"}
		return a.Registration.readWHOIS(splitWHOIS(r.Body), subject)
	})
}

// whoisQuery adds the flags without which some servers say little, or say it in
// another language.
func whoisQuery(server, zone, value string) string {
	switch {
	case zone == "de":
		return "-T dn,ace " + value
	case zone == "jp":
		return value + "/e"
	case server == "whois.arin.net":
		return "n + " + value
	}
	return value
}

// whoisThrottled recognises a refusal, which comes as a few lines of prose. The
// terms of use below a real record speak of limits too.
func whoisThrottled(r fetch.Reply) (time.Duration, bool) {
	lines := splitWHOIS(r.Body)
	return 0, lines.first(subjectKeys...) == "" && !lines.say(noRecord...) &&
		lines.say("limit exceeded", "limit reached", "quota exceeded", "exceeded the", "too many", "rate limit", "try again later")
}

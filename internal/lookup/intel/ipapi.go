package intel

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

func ipapi(e env) Source {
	return e.open(fetch.Config{
		Name: "ipapi", BaseURL: "https://ipapi.co",
		KeyVar: "IPAPI_KEY", KeyParam: "key",
		Every: time.Second, Burst: 2, TTL: 24 * time.Hour,
		Throttled: func(r fetch.Reply) (time.Duration, bool) {
			var reply ipapiReply
			return 0, r.JSON(&reply) == nil && reply.Reason == "RateLimited"
		},
	}, askIPAPI, indicator.IP)
}

// An ipapiReply may be an error, even under status 200.
type ipapiReply struct {
	Reason             string
	IP, City, ASN, Org string
	CountryCode        string `json:"country_code"`
	Country            string `json:"country_name"`
}

func askIPAPI(ctx context.Context, service *fetch.Service, subject indicator.Indicator) (Answer, error) {
	return ask(ctx, service, fetch.Request{URL: subject.Value + "/json/"}, func(r fetch.Reply, a *Answer) error {
		var reply ipapiReply
		switch err := r.JSON(&reply); {
		case err != nil, reply.Reason == "Reserved IP Address":
			return err
		case reply.Reason != "":
			return &fetch.Error{Service: "ipapi", Code: fetch.Refused, Problem: "the query was rejected as " + clean(reply.Reason), Fix: "check the value"}
		case reply.IP == "":
			return errShape
		}
		asn, _ := strconv.ParseUint(strings.TrimPrefix(reply.ASN, "AS"), 10, 32) // 0 is unknown
		a.locate(subject.Value, Location{reply.CountryCode, reply.Country, reply.City, uint32(asn), reply.Org})
		return nil
	})
}

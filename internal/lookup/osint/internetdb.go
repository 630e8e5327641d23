package osint

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

func internetDB(connect connector) Source {
	service := connect(fetch.Config{
		Name: "internetdb", BaseURL: "https://internetdb.shodan.io",
		Every: 200 * time.Millisecond, Burst: 20, Answers: []int{http.StatusNotFound},
	})
	return &source{
		name: "internetdb", endpoint: service.Endpoint(), addresses: true,
		lookup: func(ctx context.Context, address string, found *sheet) error {
			return service.Do(ctx, fetch.Request{URL: address}, func(r fetch.Reply) error { return readHost(r, address, found) })
		},
	}
}

func readHost(r fetch.Reply, address string, found *sheet) error {
	var host struct {
		IP, Detail                   string
		Ports                        []uint16
		CPEs, Vulns, Tags, Hostnames []string
	}
	if err := r.JSON(&host); err != nil {
		return err
	}
	found.source = r.URL
	// A wrong base URL is a 404 too, and must not pass for an unscanned address.
	if r.Status == http.StatusNotFound && strings.HasPrefix(host.Detail, "No information") {
		return nil
	}
	if host.IP != address {
		return errShape
	}
	for _, port := range host.Ports {
		found.add(record.Port, address, strconv.Itoa(int(port)))
	}
	for _, cpe := range host.CPEs {
		found.add(record.Software, address, cpe)
	}
	for _, id := range host.Vulns {
		found.add(record.CVE, address, strings.ToUpper(id))
	}
	for _, tag := range host.Tags {
		found.add(record.Tag, address, strings.ToLower(tag))
	}
	for _, name := range host.Hostnames {
		found.add(record.Hostname, address, hostName(name))
	}
	return nil
}

package intel

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

func askRDAP(ctx context.Context, service *fetch.Service, subject indicator.Indicator) (Answer, error) {
	server, err := rdapServer(ctx, service, subject)
	if err != nil {
		return Answer{}, err
	}
	req := fetch.Request{
		URL:     strings.TrimSuffix(server, "/") + "/" + string(subject.Type) + "/" + subject.Value,
		Header:  http.Header{"Accept": {"application/rdap+json"}},
		Subject: subject.Value, Sensitive: true,
	}
	return ask(ctx, service, req, func(r fetch.Reply, a *Answer) error {
		a.Registration = &Registration{Protocol: "rdap"}
		switch {
		case r.Status != http.StatusNotFound:
			return a.Registration.readRDAP(r, subject.Type)
		case bytes.HasPrefix(bytes.TrimSpace(r.Body), []byte("<")):
			return errShape // a gateway's page says nothing of the subject
		}
		return nil
	})
}

// rdapServer finds the server for a subject in IANA's bootstrap (RFC 9224).
func rdapServer(ctx context.Context, service *fetch.Service, subject indicator.Indicator) (string, error) {
	file := "dns.json"
	if addr, ok := subject.Addr(); ok && addr.Is4() {
		file = "ipv4.json"
	} else if ok {
		file = "ipv6.json"
	}
	var bootstrap struct{ Services [][2][]string }
	err := service.Do(ctx, fetch.Request{URL: file, Directory: true}, func(r fetch.Reply) error {
		if r.Status == http.StatusNotFound {
			return &fetch.Error{Service: "rdap", Code: fetch.Refused, Problem: file + " was not found", Fix: "set " + rdapVar + " to the folder of the bootstrap files"}
		}
		if r.JSON(&bootstrap) != nil || bootstrap.Services == nil {
			return errShape
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	server, longest := "", -1
	for _, s := range bootstrap.Services {
		entries, urls := s[0], s[1]
		for _, entry := range entries {
			if n := covers(entry, subject); n > longest && len(urls) > 0 {
				secure := slices.IndexFunc(urls, func(u string) bool { return strings.HasPrefix(u, "https://") })
				server, longest = urls[max(secure, 0)], n
			}
		}
	}
	if server == "" {
		return "", errUnserved
	}
	return server, nil
}

// covers returns the length of a bootstrap entry that covers subject, or -1.
func covers(entry string, subject indicator.Indicator) int {
	if addr, ok := subject.Addr(); ok {
		if prefix, err := netip.ParsePrefix(entry); err == nil && prefix.Contains(addr) {
			return prefix.Bits()
		}
	} else if strings.HasSuffix(subject.Value, "."+strings.ToLower(entry)) {
		return len(entry)
	}
	return -1
}

type rdapEntity struct {
	Roles      []string
	Handle     string
	VCardArray []any // jCard is arrays of mixed types
}

// card returns a property of the entity's vCard, or the first of its values.
func (e rdapEntity) card(name string) string {
	if len(e.VCardArray) < 2 {
		return ""
	}
	properties, _ := e.VCardArray[1].([]any)
	for _, p := range properties {
		if property, _ := p.([]any); len(property) >= 4 && property[0] == name {
			value := property[3]
			if values, _ := value.([]any); len(values) > 0 {
				value = values[0]
			}
			s, _ := value.(string)
			return s
		}
	}
	return ""
}

func (r *Registration) readRDAP(reply fetch.Reply, asked indicator.Type) error {
	var object struct {
		ObjectClassName, LDHName, UnicodeName   string
		StartAddress, EndAddress, Name, Country string
		Status                                  []string
		Events                                  []struct{ EventAction, EventDate string }
		Nameservers                             []struct{ LDHName string }
		Entities                                []rdapEntity
	}
	if err := reply.JSON(&object); err != nil {
		return err
	}
	if asked == indicator.IP {
		block, ok := parseBlock(object.StartAddress + " - " + object.EndAddress)
		if !ok {
			return errShape
		}
		r.Range, r.Network, r.Country = block.String(), object.Name, object.Country
	} else if object.LDHName+object.UnicodeName == "" || cmp.Or(object.ObjectClassName, "domain") != "domain" {
		return errShape
	}
	r.Registered, r.Status = true, object.Status
	for _, event := range object.Events {
		switch date := parseDate(event.EventDate); strings.ToLower(event.EventAction) {
		case "registration":
			r.Created = date
		case "last changed":
			r.Updated = date
		case "expiration":
			r.Expires = date
		}
	}
	for _, server := range object.Nameservers {
		r.NameServers = append(r.NameServers, server.LDHName)
	}
	for _, e := range object.Entities {
		switch {
		case slices.Contains(e.Roles, "registrar"):
			r.Registrar = cmp.Or(r.Registrar, e.card("fn"), e.card("org"), e.Handle)
		case asked == indicator.IP && slices.Contains(e.Roles, "registrant") && e.card("kind") == "org":
			r.Org = cmp.Or(r.Org, e.card("fn"))
		}
	}
	return nil
}

package osint

import (
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/lookup/osint/record"
)

// provider is a service that a domain's records give away.
type provider struct {
	name string
	// hosts are the domains of its mail hosts and SPF includes, and tokens the
	// starts of its verification records.
	hosts, tokens string
}

var providers = []provider{
	{"Adobe", "", "adobe-idp-site-verification= adobe-sign-verification="},
	{"Amazon SES", "amazonses.com", "amazonses:"},
	{"Apple", "icloud.com", "apple-domain-verification= apple-domain="},
	{"Atlassian", "atlassian.net", "atlassian-domain-verification="},
	{"Barracuda", "barracudanetworks.com", ""},
	{"Brevo", "sendinblue.com brevo.com", "brevo-code: sendinblue-code:"},
	{"Cisco", "iphmx.com", "cisco-ci-domain-verification= webexdomainverification"},
	{"Cloudflare Email Routing", "mx.cloudflare.net", ""},
	{"Docker", "", "docker-verification="},
	{"DocuSign", "docusign.net", "docusign="},
	{"Dropbox", "", "dropbox-domain-verification="},
	{"Fastmail", "messagingengine.com", ""},
	{"Google", "google.com googlemail.com", "google-site-verification="},
	{"HubSpot", "hubspotemail.net", "hubspot-developer-verification="},
	{"Mailchimp", "mcsv.net mandrillapp.com", ""},
	{"Mailgun", "mailgun.org", ""},
	{"Meta", "", "facebook-domain-verification= workplace-domain-verification="},
	{"Microsoft 365", "protection.outlook.com mx.microsoft", "ms="},
	{"Mimecast", "mimecast.com", ""},
	{"OpenAI", "", "openai-domain-verification="},
	{"Postmark", "mtasv.net", ""},
	{"Proofpoint", "pphosted.com ppe-hosted.com", ""},
	{"Proton", "protonmail.ch", "protonmail-verification="},
	{"Salesforce", "salesforce.com exacttarget.com", "pardot"},
	{"SendGrid", "sendgrid.net", ""},
	{"Slack", "", "slack-domain-verification="},
	{"Stripe", "", "stripe-verification="},
	{"Zendesk", "zendesk.com", ""},
	{"Zoho", "zoho.com zoho.eu zohomail.com", "zoho-verification="},
	{"Zoom", "", "zoom_verify_ zoom-domain-verification="},
}

// shows reports whether an MX or TXT record names the provider.
func (p provider) shows(r record.Record) bool {
	data := strings.ToLower(r.Data)
	if r.Kind == record.TXT && !isSPF(r) {
		return slices.ContainsFunc(strings.Fields(p.tokens), func(token string) bool { return strings.HasPrefix(data, token) })
	}
	for _, word := range strings.FieldsFunc(data, func(r rune) bool { return r == ' ' || r == ':' || r == '=' }) {
		if slices.ContainsFunc(strings.Fields(p.hosts), func(host string) bool { return strings.HasSuffix("."+word, "."+host) }) {
			return true
		}
	}
	return false
}

// providers returns those that the records name, and a record that shows each.
func (rs records) providers() (names []string, shown records) {
	for _, p := range providers {
		if found := rs.of(record.MX, record.TXT).where(p.shows); len(found) > 0 {
			if names = append(names, p.name); !slices.Contains(shown, found[0]) {
				shown = append(shown, found[0])
			}
		}
	}
	return names, shown
}

package indicator

import "strings"

// A brand is a domain that others have reason to imitate.
type brand struct {
	domain string
	own    bool // it is the user's
	common bool // its name also turns up in honest domains
}

const (
	distinctBrands words = " paypal.com microsoft.com microsoftonline.com office365.com icloud.com netflix.com facebook.com" +
		" instagram.com whatsapp.com linkedin.com docusign.com wetransfer.com wellsfargo.com bankofamerica.com citibank.com" +
		" americanexpress.com barclays.com coinbase.com binance.com metamask.io steamcommunity.com fedex.com usps.com "

	// commonBrands are words, or tools that firms name their own hosts after.
	commonBrands words = " google.com gmail.com apple.com amazon.com outlook.com office.com onedrive.com sharepoint.com" +
		" adobe.com dropbox.com github.com okta.com yahoo.com ebay.com chase.com hsbc.com dhl.com telegram.org spotify.com "

	// brandAnnexes are further domains of the same owners.
	brandAnnexes words = " paypalobjects.com paypal-community.com paypal-corp.com paypal-communication.com" +
		" live.com azure.com office.net windows.net msedge.net cloud.microsoft microsoft365.com onmicrosoft.com microsoftonline-p.com" +
		" s-microsoft.com microsoft-falcon.io icloud-content.com apple-dns.net fbcdn.net facebook-hardware.com" +
		" google-analytics.com googleusercontent.com gstatic.com amazonaws.com amazonpay.com amazon-adsystem.com" +
		" githubusercontent.com "
)

func brands() []brand {
	var all []brand
	for domain := range strings.FieldsSeq(string(distinctBrands + commonBrands)) {
		all = append(all, brand{domain: domain, common: commonBrands.has(domain)})
	}
	return all
}

func ownedByBrand(domain string) bool {
	return (distinctBrands + commonBrands + brandAnnexes).has(domain)
}

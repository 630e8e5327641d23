package capture

import (
	"net/netip"
	"slices"
	"strings"
)

// vendors serve updates, the time, certificate status and checks of
// connectivity. None lets a customer publish below its name, which is why no
// cloud and no content network is here.
const vendors = " windowsupdate.com microsoft.com msftconnecttest.com msftncsi.com windows.com msedge.net bing.com msn.com" +
	" login.live.com g.live.com login.microsoftonline.com officeapps.live.com ecs.office.com config.office.com cdn.office.net config.edge.skype.com" +
	" oneclient.sfx.ms apple.com cdn-apple.com aaplimg.com mzstatic.com" +
	" update.googleapis.com safebrowsing.googleapis.com clientservices.googleapis.com gvt1.com gvt2.com gstatic.com dl.google.com" +
	" clients2.google.com clients3.google.com clients4.google.com time.google.com time.android.com" +
	" detectportal.firefox.com services.mozilla.com aus5.mozilla.org telemetry.mozilla.org cdn.mozilla.net" +
	" armmf.adobe.com ardownload2.adobe.com ardownload3.adobe.com acroipm2.adobe.com javadl-esd-secure.oracle.com" +
	" deb.debian.org security.debian.org ubuntu.com canonical.com snapcraft.io mirrors.fedoraproject.org cdn.redhat.com" +
	" ntp.org time.nist.gov time.cloudflare.com" +
	" digicert.com lencr.org pki.goog globalsign.com globalsign.net sectigo.com usertrust.com comodoca.com identrust.com entrust.net" +
	" verisign.com symcb.com symcd.com thawte.com amazontrust.com ocsp.godaddy.com crl.godaddy.com "

const (
	localSuffixes = " local arpa lan home localdomain localhost internal corp "
	// resolvers are the public ones that systems also ping and reach over TLS.
	resolvers = " 8.8.8.8 8.8.4.4 1.1.1.1 1.0.0.1 9.9.9.9 "
)

// Ordinary reports whether a host name or address is one that an idle system
// contacts, or that means nothing beyond the local network.
func Ordinary(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if addr, err := netip.ParseAddr(host); err == nil {
		return isLocal(addr) || strings.Contains(resolvers, " "+host+" ")
	}
	return isLocalName(host) || below(host, vendors)
}

func below(name, list string) bool {
	for found := !strings.Contains(name, " "); found; _, name, found = strings.Cut(name, ".") {
		if strings.Contains(list, " "+name+" ") {
			return true
		}
	}
	return false
}

func isLocalName(name string) bool {
	first, _, dotted := strings.Cut(name, ".")
	return !dotted || first == "wpad" || first == "isatap" || below(name, localSuffixes)
}

func isLocal(addr netip.Addr) bool { return !addr.IsGlobalUnicast() || addr.IsPrivate() }

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// isHousekeeping reports whether a peer serves the time, addresses, discovery
// or NAT traversal, all of which keep a rhythm.
func isHousekeeping(key peerKey) bool {
	return key.udp && slices.Contains([]uint16{67, 68, 123, 137, 138, 546, 547, 1900, 3478, 3544, 3702, 5353, 5355}, key.server.Port())
}

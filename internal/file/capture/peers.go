package capture

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// A beacon is beaconContacts or more, of whose intervals the share steady is
// within jitter of the median.
const (
	beaconContacts = 8
	steady, jitter = 0.8, 0.3
)

const (
	viaTLS    = "TLS"
	httpsPort = 443
)

// note weighs all that was read. What matters most is listed first.
func (t *traffic) note() {
	destinations := t.destinations()
	for _, key := range destinations.keys {
		t.noteBeacon(key, destinations.values[key])
	}
	t.noteLookups()
	for _, key := range destinations.keys {
		t.list(key, destinations.values[key])
	}
	t.noteRequests()
	t.listLookups()

	t.book.Add(trait.Trait{
		Signal: "network_traffic", Family: "context",
		Summary:     fmt.Sprintf("The capture shows %s beyond what a system contacts by itself.", text.Count(len(destinations.keys), "destination")),
		Observation: trait.Observation{Quote: text.Count(t.packets, "packet")},
	})
	if t.opaque > 0 {
		t.book.Gap("", "%s could not be read, being on a kind of link other than Ethernet or IP", text.Count(t.opaque, "packet"))
	}
	if t.fragments > 0 {
		t.book.Gap("", "%s of TCP or UDP packets were not put together, and so not read", text.Count(t.fragments, "IP fragment"))
	}
	if t.peers.full || t.lookups.full || t.resolved.full || t.requests.full || t.timesKept == maxTimesKept {
		t.book.Gap("", "the capture is past the limit of %d servers, names or URLs, and later ones were not weighed; split it with editcap", maxKept)
	}
}

// A destination is a port on a host, at however many addresses.
type destinationKey struct {
	client netip.Addr
	host   string // a name, or else the address
	port   uint16
	udp    bool
}

type destination struct {
	*peer     // the first
	addresses []netip.Addr
	contacts  []int64
}

// destinations leaves out what is ordinary.
func (t *traffic) destinations() (all table[destinationKey, destination]) {
	for _, key := range t.peers.keys {
		p, addr := t.peers.values[key], key.server.Addr()
		if !addr.IsGlobalUnicast() && !addr.IsLoopback() || p.covered || p.via == viaDNS || isHousekeeping(key) {
			continue
		}
		host := t.identify(key, p)
		if Ordinary(host) {
			continue
		}
		d := all.at(destinationKey{key.client, host, key.server.Port(), key.udp})
		d.peer, d.addresses, d.contacts = cmp.Or(d.peer, p), append(d.addresses, addr), append(d.contacts, p.times...)
	}
	return all
}

// identify names a server. A client may claim an ordinary name falsely, so the
// claim falls if that name is a local one, or the capture shows it to be elsewhere.
func (t *traffic) identify(key peerKey, p *peer) string {
	addr := key.server.Addr()
	var names []string
	if known := t.resolved.values[addr]; known != nil {
		names = *known
	}
	if key.claimed != "" {
		l := t.lookups.values[key.claimed]
		elsewhere := l != nil && l.answered || !below(key.claimed, vendors)
		p.impostor = elsewhere && Ordinary(key.claimed) && !Ordinary(addr.String()) && !slices.ContainsFunc(names, Ordinary)
		if !p.impostor {
			return key.claimed
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !Ordinary(name) }); i >= 0 {
		return names[i]
	}
	if len(names) > 0 {
		return names[0]
	}
	return addr.String()
}

func (k destinationKey) String() string {
	protocol := "TCP"
	if k.udp {
		protocol = "UDP"
	}
	return fmt.Sprintf("%s to %s, %s port %d", k.client, k.host, protocol, k.port)
}

func (t *traffic) list(key destinationKey, d *destination) {
	seen := trait.Observation{Place: t.place(d.first), Quote: key.String()}
	if d.via != "" {
		seen.Quote += " (" + d.via + ")"
	}
	t.noteName(key.host, seen)
	for _, addr := range d.addresses {
		if !isLocal(addr) {
			t.book.Indicator(addr.String(), true, seen)
		}
	}
}

func (t *traffic) noteBeacon(key destinationKey, d *destination) {
	period, contacts := rhythm(d.contacts)
	if period == 0 {
		return
	}
	t.list(key, d)
	found := trait.Trait{
		Signal: "beaconing", Family: "command_channel", Weight: trait.Suspicious, Attack: []string{"T1071"},
		Summary:     fmt.Sprintf("%s was contacted about every %s. Implants do so, but so do programs that poll.", key.host, period),
		Observation: trait.Observation{Place: t.place(d.first), Quote: fmt.Sprintf("%s: %d contacts, %s apart", key, contacts, period)},
	}
	switch {
	case isAddress(key.host):
		found.Weight = 0.6
	case d.via == viaTLS && key.port == httpsPort && len(indicator.Suspicions(key.host, nil)) == 0:
		// This is how ordinary programs poll, so the timing accuses nobody.
		found.Weight, found.Attack = 0.4, nil
	}
	t.book.Add(found)
}

// rhythm returns the period that times keep, or 0.
func rhythm(times []int64) (period time.Duration, contacts int) {
	slices.Sort(times)
	var intervals []time.Duration
	for i := 1; i < len(times); i++ {
		if interval := time.Duration(times[i] - times[i-1]); interval > burst {
			intervals = append(intervals, interval)
		}
	}
	if len(intervals)+1 < beaconContacts {
		return 0, 0
	}
	slices.Sort(intervals)
	median, near := intervals[len(intervals)/2], 0
	for _, interval := range intervals {
		if (interval - median).Abs().Seconds() <= jitter*median.Seconds() {
			near++
		}
	}
	if float64(near) < steady*float64(len(intervals)) {
		return 0, 0
	}
	return median.Round(100 * time.Millisecond), len(intervals) + 1
}

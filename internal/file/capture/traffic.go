package capture

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/casebook/casebook/internal/file/notebook"
)

const (
	// maxFlows conversations are followed at a time. Older ones are forgotten.
	maxFlows = 50_000
	// maxKept bounds each of the tables that are weighed at the end.
	maxKept = 50_000
	// maxTimes contacts with a peer are enough to show a rhythm, and maxTimesKept
	// bounds them for all peers.
	maxTimes, maxTimesKept = 256, 2_000_000
	// burst is how close contacts must be to count as one.
	burst = 500 * time.Millisecond
)

// traffic is what has been learnt from the packets so far.
type traffic struct {
	name    string
	book    *notebook.Book
	decoder *decoder

	packets, opaque, fragments int
	now                        time.Time
	clipped                    bool // of the present frame

	flows, older map[route]*flow // by the route from client to server
	buffered     int             // bytes of unfinished messages
	timesKept    int

	peers    table[peerKey, peer]
	lookups  table[string, lookup]
	resolved table[netip.Addr, []string]
	requests table[string, request] // by URL
}

func newTraffic(name string, book *notebook.Book) *traffic {
	return &traffic{name: name, book: book, decoder: newDecoder(), flows: map[route]*flow{}}
}

// A table is a bounded map that remembers the order of its keys.
type table[K comparable, V any] struct {
	values map[K]*V
	keys   []K
	full   bool
}

// at returns the value for key. In a full table a new one is not kept.
func (t *table[K, V]) at(key K) *V {
	if v, ok := t.values[key]; ok {
		return v
	}
	v := new(V)
	if len(t.keys) == maxKept {
		t.full = true
		return v
	}
	if t.values == nil {
		t.values = map[K]*V{}
	}
	t.values[key], t.keys = v, append(t.keys, key)
	return v
}

// A peer is a server's port as one client sees it. One address may serve many
// names, as a proxy does, so each name that the client claims is a peer too.
type peerKey struct {
	client  netip.Addr
	server  netip.AddrPort
	udp     bool
	claimed string
}

type peer struct {
	first int    // packet
	via   string // the protocol, where it is known
	// covered is set once a peer with a name stands for this one, and impostor
	// if the name proved false.
	covered, impostor bool
	// times are when the client began each burst of contact, in nanoseconds.
	times []int64
	last  int64
}

// A flow is one conversation.
type flow struct {
	peerKey
	peer     *peer
	opening  uint32 // the sequence number of its SYN
	up, down stream
	awaited  *request
}

func (t *traffic) add(f frame) {
	t.packets, t.now, t.clipped = t.packets+1, f.time, f.clipped
	p, ok, opaque := t.decoder.decode(f)
	switch {
	case opaque:
		t.opaque++
	case p.fragment:
		t.fragments++
	case !ok:
	case p.udp && (p.to.Port() == dnsPort || p.from.Port() == dnsPort) && t.readDNS(p.payload):
	case p.udp:
		t.flow(p)
	default:
		if fl, up := t.flow(p); len(p.payload) > 0 {
			t.readSegment(fl, up, p)
		}
	}
}

// flow returns the conversation that p belongs to, and whether the client sent p.
func (t *traffic) flow(p packet) (fl *flow, up bool) {
	opens := p.syn && !p.ack
	if fl := t.known(p.route); fl != nil && (!opens || fl.opening == p.sequence) {
		return fl, true
	}
	if fl := t.known(p.back()); fl != nil && !opens {
		return fl, false
	}
	r := p.route
	if up = opens || !p.syn && fromClient(p); !up {
		r = p.back()
	}
	fl = &flow{peerKey: peerKey{client: r.from.Addr(), server: r.to, udp: r.udp}, opening: p.sequence}
	t.attach(fl)
	if opens || p.udp {
		t.contact(fl.peer)
	}
	t.remember(r, fl)
	return fl, up
}

func (t *traffic) attach(fl *flow) {
	if fl.peer = t.peers.at(fl.peerKey); fl.peer.first == 0 {
		fl.peer.first = t.packets
	}
}

// claim counts a contact under the name that the client gave the server.
func (t *traffic) claim(fl *flow, name, via string) {
	if name != "" && name != fl.claimed {
		fl.peer.covered = fl.peer.covered || fl.claimed == ""
		fl.claimed = name
		t.attach(fl)
	}
	fl.peer.via = via
	t.contact(fl.peer)
}

// fromClient guesses, for a conversation whose start was not seen.
func fromClient(p packet) bool {
	const wellKnown = 1024
	from, to := p.from.Port(), p.to.Port()
	if from >= wellKnown && to >= wellKnown && isLocal(p.from.Addr()) != isLocal(p.to.Addr()) {
		return isLocal(p.from.Addr())
	}
	return from >= to
}

func (t *traffic) known(r route) *flow {
	fl := t.flows[r]
	if fl == nil {
		if fl = t.older[r]; fl != nil {
			delete(t.older, r)
			t.remember(r, fl)
		}
	}
	return fl
}

func (t *traffic) remember(r route, fl *flow) {
	if len(t.flows) == maxFlows {
		for _, old := range t.older {
			t.release(&old.up)
			t.release(&old.down)
		}
		t.older, t.flows = t.flows, map[route]*flow{}
	}
	t.flows[r] = fl
}

func (t *traffic) contact(p *peer) {
	now, n := t.now.UnixNano(), len(p.times)
	if n < maxTimes && t.timesKept < maxTimesKept && (n == 0 || now-p.last > int64(burst)) {
		p.times = append(p.times, now)
		t.timesKept++
	}
	p.last = now
}

func (t *traffic) place(packet int) string { return fmt.Sprintf("%s#%d", t.name, packet) }

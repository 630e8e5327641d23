package capture

import (
	"net"
	"net/netip"
	"slices"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
)

// A route is one direction of a conversation.
type route struct {
	from, to netip.AddrPort
	udp      bool
}

func (r route) back() route { return route{r.to, r.from, r.udp} }

// A packet is a TCP segment or a UDP datagram.
type packet struct {
	route
	syn, ack bool
	fragment bool // it is only a part of one, and nothing else is set
	sequence uint32
	payload  []byte
}

// A decoder reuses its layers from one frame to the next.
type decoder struct {
	parsers map[gopacket.LayerType]*gopacket.DecodingLayerParser
	found   []gopacket.LayerType
	v4      layers.IPv4
	v6      layers.IPv6
	tcp     layers.TCP
	udp     layers.UDP
}

func newDecoder() *decoder {
	d := &decoder{parsers: map[gopacket.LayerType]*gopacket.DecodingLayerParser{}}
	all := []gopacket.DecodingLayer{
		&layers.Ethernet{}, &layers.Dot1Q{}, &layers.LinuxSLL{}, &layers.LinuxSLL2{}, &layers.Loopback{},
		&layers.GRE{}, &layers.VXLAN{}, &layers.IPv6ExtensionSkipper{}, &d.v4, &d.v6, &d.tcp, &d.udp,
	}
	for _, first := range []gopacket.LayerType{
		layers.LayerTypeEthernet, layers.LayerTypeLinuxSLL, layers.LayerTypeLinuxSLL2, layers.LayerTypeLoopback, layers.LayerTypeIPv4, layers.LayerTypeIPv6,
	} {
		d.parsers[first] = gopacket.NewDecodingLayerParser(first, all...)
	}
	return d
}

// parser returns nil for a kind of link that is not read.
func (d *decoder) parser(f frame) *gopacket.DecodingLayerParser {
	const rawOnBSD, rawOnOpenBSD = 12, 14
	switch f.link {
	case layers.LinkTypeEthernet:
		return d.parsers[layers.LayerTypeEthernet]
	case layers.LinkTypeLinuxSLL:
		return d.parsers[layers.LayerTypeLinuxSLL]
	case layers.LinkTypeLinuxSLL2:
		return d.parsers[layers.LayerTypeLinuxSLL2]
	case layers.LinkTypeNull, layers.LinkTypeLoop:
		return d.parsers[layers.LayerTypeLoopback]
	case layers.LinkTypeRaw, layers.LinkTypeIPv4, layers.LinkTypeIPv6, rawOnBSD, rawOnOpenBSD:
		if len(f.data) > 0 && f.data[0]>>4 == 6 {
			return d.parsers[layers.LayerTypeIPv6]
		}
		return d.parsers[layers.LayerTypeIPv4]
	}
	return nil
}

// decode returns the innermost packet. opaque is set for a frame that may hold
// one in a wrapping that is not read.
func (d *decoder) decode(f frame) (p packet, ok, opaque bool) {
	parser := d.parser(f)
	if parser == nil {
		return p, false, true
	}
	// It always stops at some layer. What matters is how far it came.
	stop := parser.DecodeLayers(f.data, &d.found)
	var from, to netip.Addr
	for _, layer := range d.found {
		switch layer {
		case layers.LayerTypeIPv4:
			from, to = address(d.v4.SrcIP), address(d.v4.DstIP)
		case layers.LayerTypeIPv6:
			from, to = address(d.v6.SrcIP), address(d.v6.DstIP)
		case layers.LayerTypeTCP:
			r := route{netip.AddrPortFrom(from, uint16(d.tcp.SrcPort)), netip.AddrPortFrom(to, uint16(d.tcp.DstPort)), false}
			p, ok = packet{route: r, syn: d.tcp.SYN, ack: d.tcp.ACK, sequence: d.tcp.Seq, payload: d.tcp.Payload}, true
		case layers.LayerTypeUDP:
			r := route{netip.AddrPortFrom(from, uint16(d.udp.SrcPort)), netip.AddrPortFrom(to, uint16(d.udp.DstPort)), true}
			p, ok = packet{route: r, payload: d.udp.Payload}, true
		}
	}
	next, _ := stop.(gopacket.UnsupportedLayerType) //nolint:errorlint // never wrapped, and met on every packet
	switch gopacket.LayerType(next) {
	case layers.LayerTypePPPoE, layers.LayerTypePPP, layers.LayerTypeMPLS, layers.LayerTypeERSPANII:
		opaque = true
	}
	if to.IsGlobalUnicast() && d.isFragment(gopacket.LayerType(next)) {
		return packet{fragment: true}, false, false
	}
	return p, ok, opaque
}

// isFragment reports whether the frame just decoded, which stopped before next, is
// a part of a TCP or UDP packet.
func (d *decoder) isFragment(next gopacket.LayerType) bool {
	if next == gopacket.LayerTypeFragment {
		return d.v4.Protocol == layers.IPProtocolTCP || d.v4.Protocol == layers.IPProtocolUDP
	}
	return slices.Contains(d.found, layers.LayerTypeIPv6Fragment)
}

func address(ip net.IP) netip.Addr {
	addr, _ := netip.AddrFromSlice(ip)
	return addr.Unmap()
}

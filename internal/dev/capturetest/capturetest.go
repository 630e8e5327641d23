// Package capturetest writes captures of invented traffic, for tests.
package capturetest

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/miekg/dns"
)

const segmentSize = 1200

// A Capture is what one machine sent and received. Its methods panic on a
// malformed address or name.
type Capture struct {
	now     time.Time
	port    uint16
	packets []packet
}

type packet struct {
	time time.Time
	data []byte
}

// New returns an empty capture.
func New() *Capture { return &Capture{now: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)} }

// Beacon is a machine that posts to c2.example.com, at 203.0.113.9, every 30 seconds.
func Beacon() *Capture {
	c := New()
	c.Lookup("c2.example.com", "203.0.113.9")
	for range 10 {
		c.TCP("203.0.113.9:80", "POST /gate HTTP/1.1\r\nHost: c2.example.com\r\nContent-Length: 2\r\n\r\nhi", "HTTP/1.1 204 No Content\r\n\r\n")
		c.Wait(30 * time.Second)
	}
	return c
}

// Idle is a Windows machine left to itself.
func Idle() *Capture {
	c := New()
	for range 10 {
		c.Lookup("wpad.corp.example.com")
		c.Lookup("www.msftconnecttest.com", "198.51.100.1")
		c.TCP("198.51.100.1:80", "GET /connecttest.txt HTTP/1.1\r\nHost: www.msftconnecttest.com\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nMicrosoft Connect Test")
		c.TCP("198.51.100.2:80", "GET /d/update.exe HTTP/1.1\r\nHost: download.windowsupdate.com\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nMZ\x90\x00")
		c.TCP("198.51.100.3:443", Hello("settings-win.data.microsoft.com"))
		c.TCP("10.0.0.7:445", "\x00\x00\x00\x04\xfeSMB")
		c.UDP("198.51.100.4:123", "\x1b")
		c.UDP("239.255.255.250:1900", "M-SEARCH * HTTP/1.1\r\n\r\n")
		c.UDP("[ff02::1:3]:5355", "name")
		c.Wait(time.Minute)
	}
	return c
}

// Wait lets time pass.
func (c *Capture) Wait(d time.Duration) { c.now = c.now.Add(d) }

// Lookup asks for a name. With no addresses, the name does not exist.
func (c *Capture) Lookup(name string, addresses ...string) {
	question := &dns.Msg{Question: []dns.Question{{Name: name + ".", Qtype: dns.TypeA, Qclass: dns.ClassINET}}}
	answer := new(dns.Msg).SetRcode(question, dns.RcodeNameError)
	for _, address := range addresses {
		kind := " A "
		if netip.MustParseAddr(address).Is6() {
			kind = " AAAA "
		}
		answer.Rcode, answer.Answer = dns.RcodeSuccess, append(answer.Answer, must(dns.NewRR(name+"."+kind+address)))
	}
	c.UDP("10.0.0.1:53", string(must(question.Pack())), string(must(answer.Pack())))
}

// UDP exchanges datagrams with a server, from a new port. The client speaks first.
func (c *Capture) UDP(server string, turns ...string) {
	ends := c.ends(server)
	for i, turn := range turns {
		from, to := ends[i%2], ends[1-i%2]
		c.add(from, to, layers.IPProtocolUDP, &layers.UDP{SrcPort: layers.UDPPort(from.Port()), DstPort: layers.UDPPort(to.Port())}, []byte(turn))
	}
}

// TCP opens a connection to a server, and the two take turns, the client first.
func (c *Capture) TCP(server string, turns ...string) {
	ends, next := c.ends(server), [2]uint32{1000, 5000}
	send := func(side int, syn bool, payload string) {
		from, to := ends[side], ends[1-side]
		c.add(from, to, layers.IPProtocolTCP, &layers.TCP{
			SrcPort: layers.TCPPort(from.Port()), DstPort: layers.TCPPort(to.Port()),
			SYN: syn, ACK: !syn || side == 1, Seq: next[side], Ack: next[1-side], Window: 65535,
		}, []byte(payload))
		next[side] += uint32(max(1, len(payload)))
	}
	send(0, true, "")
	send(1, true, "")
	for i, turn := range turns {
		for ; turn != ""; turn = turn[min(len(turn), segmentSize):] {
			send(i%2, false, turn[:min(len(turn), segmentSize)])
		}
	}
}

func (c *Capture) ends(server string) [2]netip.AddrPort {
	to, from := netip.MustParseAddrPort(server), netip.MustParseAddr("10.0.0.5")
	if to.Addr().Is6() {
		from = netip.MustParseAddr("fd00::5")
	}
	c.port++
	return [2]netip.AddrPort{netip.AddrPortFrom(from, 49152+c.port%16384), to}
}

func (c *Capture) add(from, to netip.AddrPort, protocol layers.IPProtocol, transport gopacket.SerializableLayer, payload []byte) {
	link := &layers.Ethernet{SrcMAC: make([]byte, 6), DstMAC: make([]byte, 6), EthernetType: layers.EthernetTypeIPv4}
	var network gopacket.SerializableLayer = &layers.IPv4{Version: 4, TTL: 64, Protocol: protocol, SrcIP: from.Addr().AsSlice(), DstIP: to.Addr().AsSlice()}
	if to.Addr().Is6() {
		link.EthernetType = layers.EthernetTypeIPv6
		network = &layers.IPv6{Version: 6, HopLimit: 64, NextHeader: protocol, SrcIP: from.Addr().AsSlice(), DstIP: to.Addr().AsSlice()}
	}
	buffer := gopacket.NewSerializeBuffer()
	check(gopacket.SerializeLayers(buffer, gopacket.SerializeOptions{FixLengths: true}, link, network, transport, gopacket.Payload(payload)))
	c.packets = append(c.packets, packet{c.now, buffer.Bytes()})
	c.Wait(time.Millisecond)
}

// Swap exchanges the last two packets, as a network may.
func (c *Capture) Swap() { slices.Reverse(c.packets[len(c.packets)-2:]) }

// Fragment marks the last packet, which must be IPv4, as the first of several fragments.
func (c *Capture) Fragment() {
	const flagsAt, moreFragments = 14 + 6, 0x20
	c.packets[len(c.packets)-1].data[flagsAt] |= moreFragments
}

// Pcap returns the capture as a pcap file.
func (c *Capture) Pcap() []byte {
	var file bytes.Buffer
	w := pcapgo.NewWriter(&file)
	check(w.WriteFileHeader(65535, layers.LinkTypeEthernet))
	c.write(w.WritePacket)
	return file.Bytes()
}

// Pcapng returns the capture as a pcapng file.
func (c *Capture) Pcapng() []byte {
	var file bytes.Buffer
	w := must(pcapgo.NewNgWriter(&file, layers.LinkTypeEthernet))
	c.write(w.WritePacket)
	check(w.Flush())
	return file.Bytes()
}

func (c *Capture) write(to func(gopacket.CaptureInfo, []byte) error) {
	for _, p := range c.packets {
		check(to(gopacket.CaptureInfo{Timestamp: p.time, CaptureLength: len(p.data), Length: len(p.data)}, p.data))
	}
}

// Hello returns what a real TLS client first sends to the named server. It is
// longer than one segment.
func Hello(name string) string {
	conn := &silent{}
	_ = tls.Client(conn, &tls.Config{ServerName: name}).Handshake() // no one answers
	return conn.heard.String()
}

type silent struct {
	net.Conn
	heard bytes.Buffer
}

func (*silent) Read([]byte) (int, error)      { return 0, io.EOF }
func (s *silent) Write(p []byte) (int, error) { return s.heard.Write(p) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

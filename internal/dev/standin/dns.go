package standin

import (
	"net"
	"strings"

	"github.com/miekg/dns"
)

// A zone has every name that exists, even if only because one below it does.
type zone map[string][]dns.RR

func parseZone(world World) (zone, error) {
	z := zone{}
	parser := dns.NewZoneParser(strings.NewReader(world.Zone), dns.Fqdn(world.Domain), "zone")
	parser.SetDefaultTTL(300)
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		name := dns.CanonicalName(rr.Header().Name)
		z[name] = append(z[name], rr)
		for name = above(name); name != ""; name = above(name) {
			if _, exists := z[name]; !exists {
				z[name] = nil
			}
		}
	}
	return z, parser.Err()
}

func above(name string) string {
	_, rest, _ := strings.Cut(name, ".")
	return rest
}

// find returns a name's records, or those of the wildcard at its nearest
// existing parent (RFC 4592).
func (z zone) find(name string) (records []dns.RR, exists bool) {
	if records, exists = z[name]; exists {
		return records, true
	}
	for !exists && name != "" {
		name = above(name)
		_, exists = z[name]
	}
	records, exists = z["*."+name]
	return records, exists
}

// resolve answers as a recursive server does, with the whole chain of aliases.
func (z zone) resolve(question dns.Question) (answer []dns.RR, rcode int) {
	next := question.Name
	for range 16 {
		name := dns.CanonicalName(next)
		records, exists := z.find(name)
		if !exists {
			return answer, dns.RcodeNameError
		}
		next = ""
		for _, rr := range records {
			if alias, ok := rr.(*dns.CNAME); ok && question.Qtype != dns.TypeCNAME {
				next = alias.Target
			} else if rr.Header().Rrtype != question.Qtype {
				continue
			}
			rr = dns.Copy(rr)
			rr.Header().Name = name
			answer = append(answer, rr)
		}
		if next == "" {
			return answer, dns.RcodeSuccess
		}
	}
	return nil, dns.RcodeServerFailure
}

// startDNS listens for TCP and UDP on one port, which may take a few tries.
func (s *Server) startDNS() (err error) {
	for range 10 {
		if s.tcp.Listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		if s.udp.PacketConn, err = net.ListenPacket("udp", s.tcp.Listener.Addr().String()); err == nil {
			break
		}
		s.tcp.Listener.Close()
	}
	if err != nil {
		return err
	}
	for _, server := range []*dns.Server{&s.tcp, &s.udp} {
		started := make(chan error, 2)
		server.Handler = dns.HandlerFunc(s.serveDNS)
		server.NotifyStartedFunc = func() { started <- nil }
		s.serving.Go(func() { started <- server.ActivateAndServe() })
		if err := <-started; err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) serveDNS(w dns.ResponseWriter, request *dns.Msg) {
	question := request.Question[0] // the library turns away any other number
	reply := new(dns.Msg).SetReply(request)
	reply.RecursionAvailable = true
	switch s.receive(s.closing, Request{"dns", strings.TrimSuffix(question.Name, ".") + " " + dns.TypeToString[question.Qtype]}, "dns") {
	case Hangs:
		return
	case Malformed:
		_, _ = w.Write([]byte("no DNS"))
		return
	case RateLimited:
		reply.Rcode = dns.RcodeRefused
	case Unavailable:
		reply.Rcode = dns.RcodeServerFailure
	default:
		_, zone := s.current()
		if reply.Answer, reply.Rcode = zone.resolve(question); len(reply.Answer) == 0 || reply.Answer[len(reply.Answer)-1].Header().Rrtype != question.Qtype {
			reply.Ns = []dns.RR{&dns.SOA{Hdr: dns.RR_Header{Name: ".", Rrtype: dns.TypeSOA, Class: dns.ClassINET}, Ns: ".", Mbox: "."}}
		}
	}
	if w.LocalAddr().Network() == "udp" {
		size := dns.MinMsgSize
		if edns := request.IsEdns0(); edns != nil {
			size = int(edns.UDPSize())
		}
		reply.Truncate(size)
	}
	_ = w.WriteMsg(reply) // only a client that has left can fail this
}

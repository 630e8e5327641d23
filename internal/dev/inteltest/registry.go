package inteltest

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// bootstrap lists every address, the commonest top-level domains and those of
// the values that were set. The rest are left to WHOIS.
func (s *Server) bootstrap(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := []string{"0.0.0.0/0", "::/0"}
	if r.PathValue("file") == "dns.json" {
		entries = []string{"example", "com", "net", "org", "xyz"}
		var withheld []string
		for value, record := range s.records {
			tld := value[strings.LastIndexByte(value, '.')+1:]
			entries = append(entries, tld)
			if _, ok := record.Raw["whois"]; ok {
				withheld = append(withheld, tld)
			}
		}
		entries = slices.DeleteFunc(entries, func(tld string) bool { return slices.Contains(withheld, tld) })
	}
	respond(w, http.StatusOK, object{"services": [][][]string{{entries, {"http://" + r.Host + "/registry/"}}}})
}

func rdap(r *http.Request, value string, record Record) (int, any) {
	g := record.Registration
	if g == nil {
		return http.StatusNotFound, object{"errorCode": http.StatusNotFound, "title": "Not Found"}
	}
	var events, servers, entities []object
	for i, date := range []time.Time{g.Created, g.Updated, g.Expires} {
		if !date.IsZero() {
			events = append(events, object{"eventAction": []string{"registration", "last changed", "expiration"}[i], "eventDate": date})
		}
	}
	for _, name := range g.NameServers {
		servers = append(servers, object{"ldhName": strings.ToUpper(name)})
	}
	for i, name := range []string{g.Registrar, g.Org} {
		card := [][]any{{"kind", object{}, "text", "org"}, {"fn", object{}, "text", name}}
		entities = append(entities, object{"roles": []string{"registrar", "registrant"}[i : i+1], "vcardArray": []any{"vcard", card}})
	}
	reply := object{"objectClassName": "domain", "ldhName": strings.ToUpper(value), "nameservers": servers}
	if r.PathValue("class") == "ip" {
		first, last, _ := strings.Cut(g.Range, " - ")
		reply = object{"objectClassName": "ip network", "startAddress": cmp.Or(first, value), "endAddress": cmp.Or(last, value), "name": g.Network, "country": g.Country}
	}
	reply["status"], reply["events"], reply["entities"] = g.Status, events, entities
	return http.StatusOK, reply
}

func (s *Server) serveWHOIS() {
	for {
		conn, err := s.whois.Accept()
		if err != nil {
			return
		}
		s.handlers.Go(func() {
			defer conn.Close()
			if conn.SetDeadline(time.Now().Add(time.Minute)) == nil {
				s.answerWHOIS(conn)
			}
		})
	}
}

// answerWHOIS plays both IANA and the registry: every reply starts by naming
// this server, and for a top-level domain that is all.
func (s *Server) answerWHOIS(conn net.Conn) {
	line, _ := bufio.NewReader(conn).ReadString('\n') // no query has no record
	query := strings.TrimSpace(line)
	value := strings.TrimSuffix(query[strings.LastIndexByte(query, ' ')+1:], "/e")
	fmt.Fprintf(conn, "whois: %s\r\n\r\n", s.whois.Addr())
	if !strings.ContainsAny(value, ".:") {
		return
	}
	record, fault := s.receive("whois", value)
	raw, isRaw := record.Raw["whois"]
	switch g := record.Registration; {
	case fault == Hangs:
		_, _ = io.Copy(io.Discard, conn) // until the client leaves
	case fault == RateLimited:
		fmt.Fprint(conn, "% Query limit exceeded\r\n")
	case fault == Oversized:
		fmt.Fprint(conn, strings.Repeat(" ", 1<<20))
	case fault != "":
		fmt.Fprint(conn, "Closed for maintenance.\r\n")
	case isRaw:
		fmt.Fprint(conn, raw)
	case g == nil:
		fmt.Fprint(conn, "Domain not found.\r\n")
	default:
		fmt.Fprintf(conn, "Domain Name: %s\r\nNetRange: %s\r\nRegistrar: %s\r\nDomain Status: %s\r\nCreation Date: %s\r\nRegistry Expiry Date: %s\r\n",
			value, g.Range, g.Registrar, strings.Join(g.Status, ", "), g.Created.Format(time.RFC3339), g.Expires.Format(time.RFC3339))
		for _, name := range g.NameServers {
			fmt.Fprintf(conn, "Name Server: %s\r\n", name)
		}
	}
}

package patterns

import (
	"strings"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

// attribute says what each template's trouble shows, and whether it is the service's
// own or that of a call. An entry that comes straight after another service's trouble
// in its request is about a call to that service, whatever its words.
func (c *corpus) attribute(found map[*template]anomaly.Anomaly) []anomaly.Anomaly {
	echoes := c.echoes(found)
	var all []anomaly.Anomaly
	for t, a := range found {
		a.Service, a.What = t.service, "it "+a.What
		a.Symptom, a.Outbound, a.Peer = t.meaning(c.technology[t.service], t.sampleFrom(a.Onset.UnixNano()).text)
		if !a.Outbound && a.Symptom == anomaly.Exceptions && echoes[t] != "" {
			a.Symptom, a.Outbound, a.Peer.Name = anomaly.Failures, true, echoes[t]
		}
		if a.Symptom == anomaly.Locks && anomaly.Says(a.Quote, "holding") {
			a.Strength += 0.1 // it names the holder, so it is the one to quote
		}
		all = append(all, a)
	}
	return all
}

// meaning reads one of a template's entries. own is the technology that wrote it.
func (t *template) meaning(own anomaly.Technology, entry string) (symptom anomaly.Symptom, outbound bool, peer anomaly.Peer) {
	named, fromServer := faultIn(entry)
	peer = peerIn(entry)
	if t.callee != "" {
		peer.Name = t.callee
	}
	if own.Role == anomaly.Proxy {
		peer.Technology = ""
	}
	mistaken := badStatement().MatchString(entry)
	switch {
	case hungUp().MatchString(entry) && peer.Technology == "" && t.callee == "" || own.Role == anomaly.Datastore && (named == anomaly.Rejected || mistaken):
		return anomaly.Unclassified, false, anomaly.Peer{} // the client's trouble
	case mistaken:
		return anomaly.Exceptions, false, anomaly.Peer{}
	case expired().MatchString(entry) && peer != (anomaly.Peer{}): // which the callee's own figures never show
		return anomaly.Exceptions, true, peer
	case own.Role == anomaly.Datastore && t.slow && named == "":
		return anomaly.SlowQueries, false, anomaly.Peer{}
	case own.Role == anomaly.Datastore && named == "": // most of a datastore's errors are its clients' mistakes
		return anomaly.Failures, false, anomaly.Peer{}
	case named != "" && (own.Role == anomaly.Datastore || !fromServer):
		return named, false, anomaly.Peer{}
	case named != "":
		if peer.Technology == "" && named != anomaly.Rejected {
			peer.Technology = "database"
		}
		return named, true, peer
	case t.slow && peer.Technology != "":
		return anomaly.SlowQueries, true, peer
	case t.slow:
		return anomaly.Latency, false, anomaly.Peer{}
	case t.relayed || peer.Address != "" && !strings.Contains(entry, "client") || peer.Technology != "" && anomaly.TechnologyNamed(peer.Technology).Name != "":
		return anomaly.Failures, true, peer
	case own.Role == anomaly.Proxy || answered().MatchString(entry):
		return anomaly.Failures, false, anomaly.Peer{}
	}
	return anomaly.Exceptions, false, anomaly.Peer{}
}

// echoes returns, for each template of found that mostly follows another service's
// trouble in its requests, that service.
func (c *corpus) echoes(found map[*template]anomaly.Anomaly) map[*template]string {
	type echo struct {
		of   *template
		from string
	}
	votes, total := map[echo]int{}, map[*template]int{}
	for _, r := range c.requests {
		var theirs anomaly.Anomaly // of the service that the request was in before
		from := ""
		for i, t := range r.steps {
			if i > 0 && r.steps[i-1].service != t.service {
				theirs, from = lastWord(r.steps[:i], found), r.steps[i-1].service
			}
			if own, ok := found[t]; ok {
				if total[t]++; theirs.Strength >= own.Strength/2 {
					votes[echo{t, from}]++
				}
			}
		}
	}
	echoes := map[*template]string{}
	for e, n := range votes {
		if 2*n > total[e.of] {
			echoes[e.of] = e.from
		}
	}
	return echoes
}

// lastWord returns the strongest of found among the final steps in one service.
func lastWord(steps []*template, found map[*template]anomaly.Anomaly) (a anomaly.Anomaly) {
	for i := len(steps) - 1; i >= 0 && steps[i].service == steps[len(steps)-1].service; i-- {
		if b := found[steps[i]]; b.Strength > a.Strength {
			a = b
		}
	}
	return a
}

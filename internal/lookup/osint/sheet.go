package osint

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

// The most records of one kind about one subject, and the longest datum.
const (
	maxSubdomains = 1000
	maxOfAKind    = 200
	maxDatum      = 2048
)

// wording gives a kind's sentence, of $subject and $datum, and its confidence:
// 1 for the word of an authority, less for what a third party once saw, and
// least for what it inferred.
func wording(kind record.Kind) (sentence string, confidence float64) {
	switch kind {
	case record.NoName:
		return "$subject does not exist in the DNS", 1
	case record.NoRecord:
		return "$subject has no $datum record", 1
	case record.Wildcard:
		return "every name below $subject resolves: $datum", 0.9
	case record.Dangling:
		return "$subject is an alias of $datum, which does not exist", 1
	case record.DMARC:
		return "_dmarc.$subject TXT $datum", 1
	case record.DelegatedSPF:
		return "$subject TXT $datum", 1
	case record.UnreadSPF:
		return "the SPF record of $subject leads to $datum, for which the DNS gave no answer", 1
	case record.Registrar:
		return "$subject has the registrar $datum", 1
	case record.Created:
		return "$subject was registered on $datum", 1
	case record.Updated:
		return "the registration of $subject last changed on $datum", 1
	case record.Expires:
		return "the registration of $subject expires on $datum", 1
	case record.Status:
		return "$subject has the registry status $datum", 1
	case record.NameServer:
		return "$subject is delegated to $datum", 1
	case record.Unregistered:
		return "the registry has no record of $subject", 1
	case record.Port:
		return "$subject had port $datum open", 0.8
	case record.Software:
		return "$subject ran $datum", 0.7
	case record.CVE:
		return "$subject may be open to $datum", 0.5
	case record.Tag:
		return "$subject is tagged $datum", 0.7
	case record.Hostname:
		return "$subject has gone by the name $datum", 0.7
	case record.Subdomain:
		return "$datum is a name seen below $subject", 0.8
	case record.PastAddress:
		return "$subject has resolved to $datum", 0.8
	case record.CodeMention:
		return "$subject is named in $datum", 0.8
	case record.CodeSecret:
		return "$subject is named beside what looks like a credential in $datum", 0.5
	case record.FirstCapture:
		return "$subject was first archived on $datum", 0.9
	case record.LastCapture:
		return "$subject was last archived on $datum", 0.9
	case record.ArchivedPath:
		return "the archive of $subject holds $datum", 0.7
	case record.Nothing:
		return "$datum has nothing on $subject", 0.5
	}
	return "$subject " + strings.ToUpper(string(kind)) + " $datum", 1 // as in a zone file
}

// A sheet gathers the records of one look-up, or of one part of it.
type sheet struct {
	source  string // of the records that are added next
	records []record.Record
	gaps    []string
	omitted int
}

func (s *sheet) add(kind record.Kind, subject, datum string) {
	s.addAt(kind, subject, datum, time.Time{})
}

func (s *sheet) addAt(kind record.Kind, subject, datum string, at time.Time) {
	s.records = append(s.records, record.Record{
		Kind: kind, Subject: subject, Data: text.Clip(text.Line(datum), maxDatum), Time: at.UTC(), Source: s.source,
	})
}

// addDate adds a record whose datum is a day, if that is known.
func (s *sheet) addDate(kind record.Kind, subject string, at time.Time) {
	if !at.IsZero() {
		s.addAt(kind, subject, at.UTC().Format(time.DateOnly), at)
	}
}

// addSubdomain ignores a name that is not below domain.
func (s *sheet) addSubdomain(domain, name string, seen time.Time) {
	if name, ok := below(domain, name); ok {
		s.addAt(record.Subdomain, domain, name, seen)
	}
}

// gap notes that a part failed.
func (s *sheet) gap(part string, err error) {
	why := err.Error()
	if e, ok := errors.AsType[*fetch.Error](err); ok {
		why = e.Problem + "; " + e.Fix
	}
	s.gaps = append(s.gaps, part+": "+why)
}

// A part is one of the requests that make up a look-up.
type part struct {
	name string
	sheet
	err error // what it found before this is kept
}

// merge takes in the parts of a look-up, which fails only if all of them did
// and none found anything.
func (s *sheet) merge(parts ...part) error {
	for _, p := range parts {
		s.source = cmp.Or(s.source, p.source)
		s.records = append(s.records, p.records...)
		s.gaps = append(s.gaps, p.gaps...)
		s.omitted += p.omitted
		if p.err != nil {
			s.gap(p.name, p.err)
		}
	}
	if len(s.records) > 0 || slices.ContainsFunc(parts, func(p part) bool { return p.err == nil }) {
		return nil
	}
	return parts[0].err
}

// result keeps the latest sighting of each fact and, where a kind is over its
// limit, the latest facts.
func (s *sheet) result() record.Result {
	slices.SortFunc(s.records, func(a, b record.Record) int {
		return cmp.Or(b.Time.Compare(a.Time), byFact(a, b), cmp.Compare(a.Source, b.Source))
	})
	result := record.Result{Gaps: s.gaps, Omitted: s.omitted}
	seen, counts := map[[3]string]bool{}, map[[2]string]int{}
	for _, r := range s.records {
		fact, group := [3]string{string(r.Kind), r.Subject, r.Data}, [2]string{string(r.Kind), r.Subject}
		if seen[fact] {
			continue
		}
		seen[fact] = true
		if counts[group]++; counts[group] > limit(r.Kind) {
			result.Omitted++
			continue
		}
		result.Records = append(result.Records, worded(r))
	}
	slices.SortFunc(result.Records, byFact)
	return result
}

func byFact(a, b record.Record) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Data, b.Data))
}

func limit(kind record.Kind) int {
	if kind == record.Subdomain {
		return maxSubdomains
	}
	return maxOfAKind
}

func worded(r record.Record) record.Record {
	sentence, confidence := wording(r.Kind)
	datum := r.Data
	if r.Kind == record.NoRecord {
		datum = strings.ToUpper(datum)
	}
	r.Value = strings.NewReplacer("$subject", r.Subject, "$datum", datum).Replace(sentence)
	r.Confidence = confidence
	return r
}

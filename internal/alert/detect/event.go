package detect

import (
	"encoding/binary"
	"net/netip"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/sigma"
)

// An event is what is kept of a record for one purpose. Encoded events sort by
// key, then time, then place in the file, then rule.
type event struct {
	key       string // what it is folded under
	time      time.Time
	ref       sigma.Ref // the stream and line
	rule      int
	count     int
	outcome   outcome
	reporter  reporter
	pid       int
	src, dst  netip.Addr
	forwarded netip.Addr // the client that src says it acts for
	user      string
	host      string
	activity  digest.Activity // of a match
	text      string
	values    []string // a match's detail or listed value
}

// An outcome says what became of a request, a connection or a call.
type outcome uint8

const (
	unknown outcome = iota
	succeeded
	redirected
	refused
	errored
	unrelated // a success that says nothing of a match in a header
)

func (o outcome) String() string {
	return [...]string{"unknown", "succeeded", "redirected", "refused", "errored", "unrelated"}[o]
}

// A tally counts events by outcome.
type tally [sigma.Labels]int

func (t tally) outcomes() digest.Outcomes {
	return digest.Outcomes{Succeeded: t[succeeded], Redirected: t[redirected], Refused: t[refused], Errored: t[errored], Unrelated: t[unrelated], Unknown: t[unknown]}
}

func (e *event) entities() digest.Entities {
	return digest.Entities{IP: addrText(e.src), User: e.user, Host: e.host, Destination: addrText(e.dst), Forwarded: addrText(e.forwarded)}
}

func addrText(addr netip.Addr) string {
	if !addr.IsValid() {
		return ""
	}
	return addr.String()
}

func (e *event) appendTo(b []byte) []byte {
	b = appendText(b, e.key)
	b = appendRef(appendTime(b, e.time), e.ref)
	for _, n := range [...]int{e.rule, e.count, e.pid} {
		b = binary.BigEndian.AppendUint32(b, uint32(min(n, 1<<31-1)))
	}
	b = append(b, byte(e.outcome), byte(e.reporter))
	b = appendAddr(appendAddr(appendAddr(b, e.src), e.dst), e.forwarded)
	b = appendText(appendText(appendText(b, e.user), e.host), e.text)
	b = appendText(appendText(appendText(b, e.activity.Kind), e.activity.Actor), e.activity.Target)
	for _, v := range e.values {
		b = appendText(b, v)
	}
	return b
}

func decodeEvent(record string) (e event) {
	d := decoder(record)
	e.key, e.time = d.text(), d.time()
	e.ref = d.ref()
	e.rule, e.count, e.pid = int(d.uint32()), int(d.uint32()), int(d.uint32())
	e.outcome, e.reporter = outcome(d.byte()), reporter(d.byte())
	e.src, e.dst, e.forwarded = d.addr(), d.addr(), d.addr()
	e.user, e.host, e.text = d.text(), d.text(), d.text()
	e.activity = digest.Activity{Kind: d.text(), Actor: d.text(), Target: d.text()}
	for d != "" {
		e.values = append(e.values, d.text())
	}
	return e
}

func keyOf(record string) string { return (*decoder)(&record).text() }

func appendRef(b []byte, ref sigma.Ref) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(b, uint32(ref.Input)), uint64(ref.Line))
}

func appendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// appendTime flips the sign, so that bytes sort as times do.
func appendTime(b []byte, t time.Time) []byte {
	b = binary.BigEndian.AppendUint64(b, uint64(t.Unix())^1<<63)
	return binary.BigEndian.AppendUint32(b, uint32(t.Nanosecond()))
}

func appendAddr(b []byte, addr netip.Addr) []byte {
	b, _ = addr.AppendBinary(append(b, byte(addr.BitLen()/8))) // it cannot fail
	return b
}

// A decoder is the unread part of a record that this package wrote.
type decoder string

func (d *decoder) take(n int) (s string) {
	s, *d = string((*d)[:n]), (*d)[n:]
	return s
}

func (d *decoder) byte() byte     { return d.take(1)[0] }
func (d *decoder) uint32() uint32 { return binary.BigEndian.Uint32([]byte(d.take(4))) }
func (d *decoder) uint64() uint64 { return binary.BigEndian.Uint64([]byte(d.take(8))) }

func (d *decoder) text() string {
	length := 0
	for shift := 0; ; shift += 7 {
		c := d.byte()
		if length |= int(c&0x7f) << shift; c < 0x80 {
			return d.take(length)
		}
	}
}

func (d *decoder) time() time.Time {
	return time.Unix(int64(d.uint64()^1<<63), int64(d.uint32())).UTC()
}

func (d *decoder) ref() sigma.Ref {
	return sigma.Ref{Input: int(d.uint32()), Line: int64(d.uint64())}
}

func (d *decoder) addr() netip.Addr {
	addr, _ := netip.AddrFromSlice([]byte(d.take(int(d.byte()))))
	return addr
}

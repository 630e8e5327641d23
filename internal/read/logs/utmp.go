package logs

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"time"
)

// The kinds of Linux login record that say something of a user.
const (
	utmpLoginProcess = 6
	utmpUserProcess  = 7
	utmpDeadProcess  = 8
	utmpLastKind     = 9
)

// utmpSize returns the size of the records in head, or 0 if they are not login
// records: 384 bytes on x86, and 400 where the time has 64 bits, as on arm64.
func utmpSize(head []byte) int {
	for _, size := range [...]int{384, 400} {
		ok, dated := len(head) >= size, false
		for b := head; ok && len(b) >= size; b = b[size:] {
			when, _ := utmpTime(b[:size])
			dated = dated || when.Year() >= 1990
			ok = binary.LittleEndian.Uint32(b) <= utmpLastKind && when.Year() < 2200 && when.Year() >= 1970
		}
		if ok && dated {
			return size
		}
	}
	return 0
}

// utmpTime returns a record's time, and the address that follows it.
func utmpTime(b []byte) (time.Time, []byte) {
	le := binary.LittleEndian
	seconds, micro, addr := int64(le.Uint32(b[340:])), uint64(le.Uint32(b[344:])), b[348:364]
	if len(b) == 400 {
		seconds, micro, addr = int64(le.Uint64(b[344:])), le.Uint64(b[352:]), b[360:376]
	}
	if micro >= 1e6 {
		return time.Time{}, addr
	}
	return time.Unix(seconds, int64(micro)*1000).UTC(), addr
}

// A utmpReader renders wtmp or btmp as lines of name=value.
type utmpReader struct {
	file     io.Reader
	record   []byte
	failures bool
	lines    bytes.Buffer
}

func newUtmpReader(r io.Reader, size int, name string) io.Reader {
	base := name[strings.LastIndexAny(name, `/\!`)+1:]
	return &utmpReader{file: r, record: make([]byte, size), failures: strings.Contains(base, "btmp")}
}

func (u *utmpReader) Read(p []byte) (int, error) {
	if u.lines.Len() == 0 {
		if _, err := io.ReadFull(u.file, u.record); err == io.ErrUnexpectedEOF {
			return 0, fmt.Errorf("the last login record is cut short (%w); copy the file again", err)
		} else if err != nil {
			return 0, err
		}
		u.render(u.record)
	}
	return u.lines.Read(p)
}

func (u *utmpReader) render(b []byte) {
	str := func(b []byte) []byte { b, _, _ = cut(b, "\x00"); return b }
	kind, user := binary.LittleEndian.Uint32(b), str(b[44:76])
	event := "system"
	switch {
	// A getty waiting in wtmp is the one login process that names no real user.
	case u.failures, kind == utmpLoginProcess && len(user) > 0 && string(user) != "LOGIN":
		event = "failed-login"
	case kind == utmpUserProcess:
		event = "login"
	case kind == utmpDeadProcess:
		event = "logout"
	}
	when, addr := utmpTime(b)
	fmt.Fprintf(&u.lines, "time=%s event=%s user=%q line=%q host=%q pid=%d",
		when.Format(time.RFC3339Nano), event, user, str(b[8:40]), str(b[76:332]), binary.LittleEndian.Uint32(b[4:]))
	if [12]byte(addr[4:]) == [12]byte{} {
		addr = addr[:4]
	}
	if ip := addressOf(addr); !ip.IsUnspecified() {
		fmt.Fprintf(&u.lines, " addr=%s", ip)
	}
	u.lines.WriteByte('\n')
}

// readUtmp reads a line that a utmpReader wrote.
func readUtmp(p *parser, b []byte) {
	p.pairs(b)
	p.Format, p.Source = Utmp, Source{Product: "linux", Service: "auth"}
	p.timeValue(p.get("time"))
	p.User, p.PID, p.SrcIP = p.get("user"), number(p.get("pid")), address(firstKnown(p.get("addr"), p.get("host")))
	if event := string(p.get("event")); strings.HasSuffix(event, "login") {
		p.Auth = Auth{Outcome: outcome(event == "login"), Kind: LoginRecord}
	}
}

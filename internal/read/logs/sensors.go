package logs

import (
	"bytes"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// readFlow reads an AWS VPC flow record in its default layout, which is version 2.
func readFlow(p *parser, b []byte) bool {
	if !hasPrefix(b, "2 ") {
		return false
	}
	var c [14][]byte
	if rest := cells(b, c[:]); len(rest) > 0 || !hasPrefix(c[2], "eni-") || !p.timeValue(c[10]) {
		return false
	}
	p.Format, p.Host = Firewall, c[2]
	p.addKnown("src_port", c[5])
	p.addKnown("proto", c[7])
	p.connection(c[3], c[4], c[6], c[12])
	return true
}

// readFastAlert reads the one-line alerts of Snort and Suricata, from a file or
// from syslog, and gives them the field names of Suricata's EVE:
// "[**] [1:2:3] text [**] [Classification: a] [Priority: 1] {TCP} b:1 -> c:2".
func readFastAlert(p *parser, b []byte) bool {
	if !contains(b, "[Priority: ") {
		return false
	}
	head, tail, _ := cutLast(b, "[Priority: ")
	priority, tail, _ := cut(tail, "] ")
	_, tail, _ = cut(tail, "} ")
	src, dst, ok := cut(tail, " -> ")
	if !ok {
		return false
	}
	before, rule, _ := cut(head, "[1:")
	id, text, _ := cut(rule, "] ")
	text, _, _ = cut(text, "[Classification: ")
	if dst, _ = word(dst); hasPrefix(tail, "[") || bytes.Count(src, []byte(":")) == 8 { // IPv6, with ports
		src, dst = endpoint(src), endpoint(dst)
	}
	if len(text) == 0 || !address(src).IsValid() {
		return false
	}
	p.fastAlertTime(between(before, "", " "))
	p.Format, p.Source, p.SrcIP, p.DstIP = Suricata, Source{Product: "suricata"}, address(src), address(dst)
	p.Message = bytes.Trim(text, `[*] "`)
	p.add("alert.signature", p.Message)
	p.add("alert.signature_id", between(id, "", ":"))
	p.add("alert.severity", priority)
	if containsAny(before, "[Drop]", "[drop]") {
		p.add("alert.action", p.join("blocked"))
	}
	return true
}

// fastAlertTime reads "03/14/2024-10:00:00.5", which Snort writes without the year.
func (p *parser) fastAlertTime(b []byte) {
	day, clock, _ := cut(b, "-")
	if len(day) < len("01/02") || day[2] != '/' {
		return
	}
	s := timestamp.Stamp{Month: number(day[:2]), Day: number(day[3:5])}
	if s.Year = number(day[min(6, len(day)):]); s.Year > 0 && s.Year < 100 {
		s.Year += 2000
	}
	if _, ok := s.ScanClock(clock); ok && s.Valid() {
		p.setTime(p.resolve(s))
	}
}

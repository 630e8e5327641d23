package detect

import (
	"iter"
	"net/netip"
	"strings"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func isAlphanumeric(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 }

// words yields each word of a line with its offset. Dots, colons and a defanged
// "[.]" stay inside a word, so that an address is one.
func words(line string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(line); i++ {
			start := i
			for i < len(line) {
				if c := line[i]; isAlphanumeric(c) || c == '.' || c == ':' {
					i++
				} else if c == '[' && strings.HasPrefix(line[i:], "[.]") {
					i += len("[.]")
				} else {
					break
				}
			}
			if word := strings.TrimRight(line[start:i], ".:"); word != "" && !yield(start, word) {
				return
			}
		}
	}
}

// wordAddress reads an address, which may have a port after it or a label before:
// "src:192.0.2.1:443".
func wordAddress(word string) (label string, addr netip.Addr) {
	if len(word) < len("::1") || len(word) > 80 {
		return "", addr
	}
	if strings.Contains(word, "::") || strings.Count(word, ":") == 7 {
		addr, _ = netip.ParseAddr(word)
		return "", addr.Unmap()
	}
	for part := range strings.SplitSeq(word, ":") {
		if part != "" && isDigit(part[0]) && strings.Count(part, ".") == 3 {
			addr, _ = netip.ParseAddr(strings.ReplaceAll(part, "[.]", "."))
			break
		}
		label = part
	}
	return label, addr
}

// endpoints finds who acted, and on what, in a line with no known layout. A word
// such as "from" or "to" decides. Failing that the source is the first address
// that is not part of a URL or a version.
func endpoints(line string) (src, dst netip.Addr) {
	var unlabelled netip.Addr
	role, end := noCue, 0
	for at, word := range words(line) {
		if strings.Contains(line[end:at], "->") || strings.Contains(line[end:at], "→") {
			role = toCue
		}
		end = at + len(word)
		label, addr := wordAddress(word)
		if !addr.IsValid() {
			role = role.after(word)
			continue
		}
		switch role = role.after(label); {
		case isInName(line[:at]):
		case role == fromCue && !src.IsValid() && !strings.HasSuffix(line[:at], "/"):
			src = addr
		case role == toCue && !dst.IsValid():
			dst = addr
		case !unlabelled.IsValid() && !strings.HasSuffix(line[:at], "/"):
			unlabelled = addr
		}
		role = noCue
	}
	if !src.IsValid() {
		src = unlabelled
	}
	return src, dst
}

// isInName reports whether the address after this text is the end of an account's
// name, as in "sip:204@192.0.2.9" or "ann@192.0.2.9" in quotes.
func isInName(before string) bool {
	name, ok := strings.CutSuffix(before, "@")
	start := strings.LastIndexAny(name, ` '"<`)
	return ok && (strings.Contains(name[start+1:], "sip:") || start >= 0 && name[start] != ' ' && start < len(name)-1)
}

// mayHoldAddress turns away most lines that have no address, at little cost.
func mayHoldAddress(line string) bool {
	for rest := line; ; {
		i := strings.IndexByte(rest, '.')
		if i < 0 {
			return strings.Contains(line, "::") || strings.Count(line, ":") >= 7
		}
		if rest = rest[i+1:]; len(rest) >= len("1.1.1") && isDigit(rest[0]) {
			if after := strings.TrimLeft(rest, "0123456789"); len(after) > 1 && after[0] == '.' && isDigit(after[1]) {
				return true
			}
		}
	}
}

// A cue says which end the next address is.
type cue uint8

const (
	noCue cue = iota
	fromCue
	toCue
)

func (c cue) after(word string) cue {
	var buf [16]byte
	switch string(lower(buf[:], word)) {
	case "from", "src", "srcip", "source", "sourceip", "client", "clientip", "attacker", "by", "origin":
		return fromCue
	case "to", "dst", "dstip", "dest", "destination", "target", "against", "on", "contacted", "victim":
		return toCue
	case "", "ip", "address", "addr", "host", "the", "external", "internal", "remote", "server", "known", "malicious":
		return c
	}
	return noCue
}

// lower writes as much of an ASCII word as fits into buf, in lower case.
func lower(buf []byte, word string) []byte {
	buf = buf[:copy(buf, word)]
	for i, c := range buf {
		if c-'A' < 26 {
			buf[i] |= 0x20
		}
	}
	return buf
}

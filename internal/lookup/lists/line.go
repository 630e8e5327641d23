package lists

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/threat/indicator"
)

const (
	separators = ",;|"
	quotes     = "\"'“”"
)

// An item is a range of addresses, or else a canonical value.
type item struct {
	written     string
	first, last netip.Addr
	value       string
}

// readLine adds the entries of a line or a cell. It reports whether there were
// any, or whether none were to be expected.
func (b *builder) readLine(number int, line, comment string) bool {
	line = strings.TrimSpace(line)
	if strings.Trim(line, separators+quotes+" \t-=") == "" || strings.ContainsAny(line[:1], "#;!") || strings.HasPrefix(line, "//") {
		return true
	}
	items, remark := splitLine(line)
	if names, ok := cutSink(line); ok {
		items, remark = leadingItems(names)
		items = slices.DeleteFunc(items, func(name item) bool { return name.value == "" || strings.HasPrefix(name.value, "localhost.") })
		if len(items) == 0 {
			return !strings.Contains(names, ".") || remark == "" // "localhost" and its kin
		}
	}
	for _, found := range items {
		b.add(number, found, cmp.Or(comment, remark))
	}
	return items != nil
}

// cutSink returns the names on a line of a hosts file, which points them at an
// address that leads nowhere.
func cutSink(line string) (names string, ok bool) {
	end := strings.IndexAny(line, " \t")
	if end < 0 {
		return "", false
	}
	names = strings.TrimSpace(line[end:])
	addr, _ := netip.ParseAddr(line[:end]) // the zero address is no sink
	sink := addr.IsUnspecified() || addr.IsLoopback() || addr.Is6() && !addr.IsGlobalUnicast() || maskBits(addr) == 32
	return names, sink && !strings.ContainsAny(names[:1], "#;-")
}

// splitLine returns the entries in the first field that starts with one, and
// what follows them. It does not look for indicators in the middle of prose.
func splitLine(line string) (items []item, remark string) {
	const maxFields = 16
	for range maxFields {
		if items, remark = leadingItems(line); items != nil {
			return items, remark
		}
		end := strings.IndexAny(line, separators+"\t#")
		if end < 0 || line[end] == '#' || strings.HasPrefix(line, "@@") { // an ad blocker's exception
			break
		}
		line = line[end+1:]
	}
	return nil, ""
}

// leadingItems reads entries for as long as they are of one kind, so that the
// name after an address is a remark.
func leadingItems(s string) (items []item, remark string) {
	for {
		found, rest, ok := cutItem(s)
		if !ok || items != nil && found.first.IsValid() != items[0].first.IsValid() {
			break
		}
		items, s = append(items, found), rest
	}
	return items, strings.TrimFunc(strings.TrimPrefix(strings.TrimLeftFunc(s, isFiller), "#"), isFiller)
}

func isFiller(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(separators+quotes, r) }

// cutItem reads the entry with which s starts.
func cutItem(s string) (found item, rest string, ok bool) {
	s = strings.TrimLeftFunc(s, isFiller)
	end := wordEnd(s, 0)
	if end == 0 {
		return item{}, s, false
	}
	if found, ok = parseItem(s[:end]); !ok || !found.first.IsValid() {
		return found, s[end:], ok
	}
	// A range or a mask may be written with spaces.
	if next := wordEnd(s, len(s)-len(strings.TrimLeft(s[end:], " \t-–"))); next > end {
		if longer, ok := parseRange(s[:next]); ok {
			return longer, s[next:], true
		}
	}
	return found, s[end:], true
}

// wordEnd lets a URL keep the separators in its path.
func wordEnd(s string, start int) int {
	n := strings.IndexFunc(s[start:], func(r rune) bool { return isFiller(r) || r == '#' })
	if n >= 0 && strings.Contains(s[start:start+n], "://") {
		n = strings.IndexFunc(s[start:], func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
	}
	if n < 0 {
		return len(s)
	}
	return start + n
}

func parseItem(s string) (item, bool) {
	if addr, err := netip.ParseAddr(s); err == nil {
		return item{written: s, first: addr.Unmap(), last: addr.Unmap()}, true
	}
	if found, ok := parseRange(s); ok {
		return found, true
	}
	// "*.example.com", ".example.com", "@example.com" and an ad blocker's
	// "||example.com^" all mean the domain.
	bare := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(s, "*"), "."), "@")
	parsed, err := indicator.Parse(strings.TrimRight(bare, "^"+separators))
	if err != nil {
		return item{}, false
	}
	if addr, _ := parsed.Addr(); parsed.Type == indicator.IP {
		return item{written: s, first: addr, last: addr}, true
	}
	return item{written: s, value: parsed.Value}, true
}

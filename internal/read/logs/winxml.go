package logs

import (
	"bytes"
	"strconv"
	"unicode/utf8"
)

// readWindowsXML reads an Event element, as Windows exports it and as package
// evtx renders it.
func readWindowsXML(p *parser, b []byte) bool {
	if !opensEvent(b) || !bytes.HasSuffix(b, []byte("</Event>")) && !contains(b, "</Event>") || !contains(b, "<EventID") {
		return false
	}
	mark, rendered := len(p.fields), false
	for len(p.fields) < maxFields {
		if at(b, 0) != '<' {
			b = b[len(upTo(b, '<')):]
		}
		tag := upTo(b[min(1, len(b)):], '>')
		if b = b[min(len(tag)+2, len(b)):]; len(tag) == 0 {
			break
		}
		name := tagName(tag)
		if len(name) == 0 { // an end tag
			continue
		}
		var text []byte
		isEmpty := tag[len(tag)-1] == '/'
		if !isEmpty {
			text = upTo(b, '<')
		}
		b = b[len(text):]
		isLeaf := isEmpty || hasPrefix(b, "</")
		if end := len("</") + len(name); at(b, end) == '>' && hasPrefix(b, "</") && hasPrefix(b[2:], view(name)) {
			b = b[end+1:] // saves a turn of the loop
		}
		switch string(name) {
		case "Execution", "Correlation", "Security", "EventData":
		case "RenderingInfo": // repeats some System names, in words
			rendered = true
		case "Provider":
			p.addKnown("Provider_Name", p.attribute(tag, "Name="))
		case "TimeCreated":
			p.add("TimeCreated", p.attribute(tag, "SystemTime="))
		case "Data":
			p.add(view(firstKnown(p.attribute(tag, "Name="), name)), p.unescapeXML(text))
		default:
			if isLeaf && (!rendered || string(name) == "Message") {
				p.add(view(name), p.unescapeXML(text))
			}
		}
	}
	p.Format = Windows
	p.windowsView(mark)
	p.Cut = p.Cut || contains(p.get("Channel"), "\n") || contains(p.get("EventID"), "\n") // broken by line wrapping
	return true
}

// upTo returns b before the first c, or all of it.
func upTo(b []byte, c byte) []byte {
	i := bytes.IndexByte(b, c)
	if i < 0 {
		i = len(b)
	}
	return b[:i:i]
}

func tagName(tag []byte) []byte {
	for i, c := range tag {
		if c <= '/' && (c == '/' || c == ' ' || c == '\t' || c == '\r' || c == '\n') {
			return tag[:i]
		}
	}
	return tag
}

func (p *parser) attribute(tag []byte, name string) []byte {
	rest, isFirst := cutPrefix(tag[min(len(tagName(tag))+1, len(tag)):], name)
	if !isFirst {
		_, rest, _ = cut(tag, name)
	}
	if len(rest) == 0 {
		return nil
	}
	return p.unescapeXML(upTo(rest[1:], rest[0]))
}

func (p *parser) unescapeXML(b []byte) []byte {
	if bytes.IndexByte(b, '&') < 0 {
		return b
	}
	start := len(p.scratch)
	for {
		before, after, ok := cut(b, "&")
		if p.scratch = append(p.scratch, before...); !ok {
			return p.since(start)
		}
		name, _, ended := cut(after[:min(len(after), 10)], ";")
		if c, ok := entity(name); ok && ended {
			p.scratch, b = utf8.AppendRune(p.scratch, c), after[len(name)+1:]
		} else {
			p.scratch, b = append(p.scratch, '&'), after
		}
	}
}

func entity(name []byte) (rune, bool) {
	for i, known := range [...]string{"lt", "gt", "amp", "quot", "apos"} {
		if string(name) == known {
			return rune(`<>&"'`[i]), true
		}
	}
	if code, ok := cutPrefix(name, "#x"); ok {
		c, err := strconv.ParseUint(view(code), 16, 21)
		return rune(c), err == nil
	}
	code, ok := cutPrefix(name, "#")
	return rune(number(code)), ok && number(code) > 0
}

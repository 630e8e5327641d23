package capture

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const maxURL = 512

// A request stands for all those to one URL.
type request struct {
	first        int // packet
	host, method string
	peer         *peer
	// program is set if the answer was one, and disguised if it claimed to be
	// a picture or text.
	program, disguised bool
	extension          string
}

func startsRequest(b []byte) bool {
	method, _, found := bytes.Cut(b[:min(len(b), len("OPTIONS "))], []byte(" "))
	return found && slices.Contains([]string{"GET", "POST", "PUT", "HEAD", "DELETE", "PATCH", "OPTIONS", "CONNECT"}, string(method))
}

func afterHeader(message []byte) (body []byte, ok bool) {
	if _, body, ok = bytes.Cut(message, []byte("\r\n\r\n")); !ok {
		_, body, ok = bytes.Cut(message, []byte("\n\n"))
	}
	return body, ok
}

// readRequest is more lenient than net/http, because malware writes its
// requests by hand.
func (t *traffic) readRequest(fl *flow, message []byte) bool {
	body, whole := afterHeader(message)
	if !whole && len(message) < maxMessage {
		return false
	}
	first, header, _ := strings.Cut(string(message[:len(message)-len(body)]), "\n")
	method, target, _ := strings.Cut(first, " ")
	target, _, _ = strings.Cut(target, " HTTP/")
	authority := fl.server.String()
	for line := range strings.Lines(header) {
		if name, value, _ := strings.Cut(line, ":"); strings.EqualFold(name, "Host") {
			authority = cmp.Or(strings.TrimSpace(value), authority)
		}
	}
	if method == http.MethodConnect {
		authority, target = target, ""
	} else if rest, proxied := strings.CutPrefix(target, "http://"); proxied {
		authority, target, _ = strings.Cut(rest, "/")
		target = "/" + target
	}
	host := hostName((&url.URL{Host: authority}).Hostname())
	t.claim(fl, host, "HTTP")
	if fl.awaited = nil; !strings.HasPrefix(target, "/") || host == "" || len(authority) > maxURL {
		return true
	}
	file, _, _ := strings.Cut(target, "?")
	if len(target) > maxURL {
		target = file[:min(len(file), maxURL)]
	}
	r := t.requests.at("http://" + authority + target)
	if r.first == 0 {
		*r = request{first: t.packets, host: host, peer: fl.peer, extension: strings.ToLower(strings.Clone(text.Clip(path.Ext(file), 8)))}
	}
	if r.method != http.MethodPost {
		r.method = strings.Clone(method)
	}
	fl.awaited = r
	return true
}

func (t *traffic) readResponse(fl *flow, message []byte) bool {
	if _, whole := afterHeader(message); !whole {
		return false
	}
	resp, err := http.ReadResponse(bufio.NewReaderSize(bytes.NewReader(message), 256), nil)
	if err != nil || fl.awaited == nil {
		return true
	}
	defer resp.Body.Close()
	var magic [4]byte
	if _, err := io.ReadFull(resp.Body, magic[:]); err != nil {
		return resp.ContentLength >= 0 && resp.ContentLength < int64(len(magic))
	}
	// In a program, unlike text that starts with MZ, a small number follows.
	if r := fl.awaited; string(magic[:2]) == "MZ" && magic[3] <= 2 || string(magic[:]) == "\x7fELF" {
		r.program = true
		r.disguised = strings.HasPrefix(resp.Header.Get("Content-Type"), "image/") ||
			slices.Contains(strings.Fields(".jpg .jpeg .png .gif .bmp .ico .txt .css .pdf .doc .mp3"), r.extension)
	}
	return true
}

func (t *traffic) noteRequests() {
	for _, address := range t.requests.keys {
		r := t.requests.values[address]
		if Ordinary(r.host) && !r.peer.impostor {
			continue
		}
		if secrets.Contains(address) {
			address, _, _ = strings.Cut(address, "?")
		}
		seen := trait.Observation{Place: t.place(r.first), Quote: r.method + " " + secrets.Mask(address)}
		if !r.peer.impostor {
			t.book.Indicator(address, true, seen)
		}
		if found := r.trait(); found.Signal != "" {
			found.Observation = seen
			t.book.Add(found)
		}
	}
}

func (r *request) trait() trait.Trait {
	found := trait.Trait{Family: "download", Attack: []string{"T1105"}}
	switch {
	case r.disguised:
		found.Signal, found.Weight, found.Summary = "disguised_download", 0.7, "A program was downloaded from "+r.host+" in the guise of a picture or a document."
	case r.program && isAddress(r.host):
		found.Signal, found.Weight, found.Summary = "program_download", 0.5, "A program was downloaded from the bare address "+r.host+"."
	case r.program:
		found.Signal, found.Weight, found.Summary = "program_download", 0.2, "A program was downloaded, unencrypted, from "+r.host+"."
	case r.method == http.MethodPost && isAddress(r.host):
		found = trait.Trait{
			Signal: "post_to_address", Family: "command_channel", Weight: 0.3, Attack: []string{"T1071.001"},
			Summary: "Data was posted to the bare address " + r.host + ".",
		}
	}
	return found
}

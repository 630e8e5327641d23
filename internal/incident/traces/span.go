package traces

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
)

// maxName is the most characters kept of a name or an error message.
const maxName = 200

// A role is a span's kind, with OTLP's numbers.
type role uint8

const (
	unstated role = iota
	internal
	server
	client
	producer
	consumer
)

// parseRole reads OTLP's number or enum name, or Jaeger's span.kind.
func parseRole(s string) role {
	switch strings.TrimPrefix(strings.ToLower(s), "span_kind_") {
	case "1", "internal":
		return internal
	case "2", "server":
		return server
	case "3", "client":
		return client
	case "4", "producer":
		return producer
	case "5", "consumer":
		return consumer
	}
	return unstated
}

type traceID [16]byte

// A span is what is kept of one. It holds no pointer, so that millions of them
// cost the collector nothing.
type span struct {
	trace           traceID
	id, parent      uint64
	start, duration int64 // nanoseconds
	service, op     name
	// peer is what a client says that it called, and problem why it failed.
	peer, problem name
	file          name
	line          int32
	role          role
	failed        bool
}

func (s *span) end() int64 { return s.start + s.duration }

// A name stands for a string in names. Zero is the empty string.
type name int32

type names struct {
	index map[string]name
	list  []string
	// ops remembers what operation made of each span name.
	ops map[string]name
}

func (n *names) intern(s string) name {
	if n.index == nil {
		n.index, n.list, n.ops = map[string]name{"": 0}, []string{""}, map[string]name{}
	}
	id, ok := n.index[s]
	if !ok {
		id = name(len(n.list))
		n.index[s], n.list = id, append(n.list, s)
	}
	return id
}

// clean interns untrusted text in a form that is safe to show.
func (n *names) clean(s string) name {
	if id, ok := n.index[s]; ok {
		return id
	}
	return n.intern(text.Clip(text.Line(secrets.Mask(text.Clip(s, 4*maxName))), maxName))
}

// variable matches the parts of a span's name that differ from one request to
// the next: a query string, and a path segment that is a number or a long id.
var variable = text.Pattern(`\?\S*=.*|/\d+\b[\w-]*|/[\w-]*\d[\w-]*\d[\w-]*\d[\w-]*`)

// operation interns a span's name, so that /cart/17 and /cart/18 are one.
func (n *names) operation(s string) name {
	if id, ok := n.ops[s]; ok {
		return id
	}
	id := n.clean(variable().ReplaceAllStringFunc(text.Clip(s, 4*maxName), func(part string) string {
		if part[0] == '?' {
			return ""
		}
		return "/{id}"
	}))
	if len(s) <= maxName && len(n.ops) < 1<<16 {
		n.ops[s] = id
	}
	return id
}

// parseID fills id from hex of any length that fits, or from Tempo's base64.
func parseID(id []byte, s string) error {
	var (
		buffer [24]byte
		raw    []byte
		err    error
	)
	switch {
	case strings.HasSuffix(s, "="):
		raw, err = base64.StdEncoding.AppendDecode(buffer[:0], []byte(s))
	case len(s)%2 == 1:
		raw, err = hex.AppendDecode(buffer[:0], []byte("0"+s))
	default:
		raw, err = hex.AppendDecode(buffer[:0], []byte(s))
	}
	if err != nil || len(raw) > len(id) {
		return fmt.Errorf("the id %q is not %d bytes of hex or base64", text.Clip(s, 40), len(id))
	}
	copy(id[len(id)-len(raw):], raw)
	return nil
}

// identify sets the span's three ids. Only parent may be empty.
func (s *span) identify(trace, id, parent string) error {
	if trace == "" || id == "" {
		return errNoID
	}
	var own, above [8]byte
	if err := parseID(s.trace[:], trace); err != nil {
		return err
	}
	if err := parseID(own[:], id); err != nil {
		return err
	}
	if err := parseID(above[:], parent); err != nil {
		return err
	}
	s.id, s.parent = binary.BigEndian.Uint64(own[:]), binary.BigEndian.Uint64(above[:])
	return nil
}

// notes gathers what a span's attributes or tags say, in either format.
type notes struct {
	role             role
	failed           bool
	message, code    string
	peer, host, kind string
}

// serverFaults are the gRPC codes that the server, not the request, is to
// blame for.
var serverFaults = map[string]string{
	"2": "UNKNOWN", "4": "DEADLINE_EXCEEDED", "12": "UNIMPLEMENTED", "13": "INTERNAL", "14": "UNAVAILABLE", "15": "DATA_LOSS",
}

func (n *notes) add(key, value string) {
	switch key {
	case "span.kind":
		n.role = parseRole(value)
	case "error":
		n.failed = n.failed || strings.EqualFold(value, "true")
	case "otel.status_code":
		n.failed = n.failed || value == "ERROR"
	case "otel.status_description", "error.message", "exception.message":
		n.message = value
	case "http.status_code", "http.response.status_code":
		if code, _ := strconv.Atoi(value); code >= 500 {
			n.failed, n.code = true, "HTTP "+value
		}
	case "rpc.grpc.status_code", "rpc.status_code", "rpc.response.status_code":
		// The older key holds a number, and the newer ones a name.
		for number, code := range serverFaults {
			if value == number || strings.EqualFold(value, code) {
				n.failed, n.code = true, code
			}
		}
	case "service.peer.name":
		n.peer = value
	case "peer.service": // its older name
		n.peer = cmp.Or(n.peer, value)
	case "server.address", "net.peer.name", "peer.hostname":
		// An address names one replica, and a different one tomorrow.
		if _, err := netip.ParseAddr(value); err != nil && value != "localhost" {
			n.host = value
		}
	case "db.system", "db.system.name", "messaging.system":
		n.kind = value
	}
}

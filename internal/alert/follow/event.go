package follow

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/threat/netscope"
)

// A Type says what part an event can play. Events of one instant sort by it.
type Type uint8

// The types.
const (
	Attempt  Type = iota // a matched line with an address and no session, such as a wrong password
	Request              // to a web server
	Login                // one that worked
	Identity             // says that User has the number UserID, or that a Session is a service's
	Command
	Action // anything else that an account did
	Logout
)

// A Realm is a kind of system, which has its own sessions and accounts.
type Realm uint8

// The realms.
const (
	Unix Realm = iota
	Windows
	Cloud
)

// An Event is what following needs of one record. Whatever the record does not say is empty.
type Event struct {
	Time     time.Time
	Type     Type
	Realm    Realm
	Failed   bool
	Activity activity.Kind
	// Text is the line, and Source its place.
	Text, Source string

	Host     string // the machine, or the cloud service
	Address  string // the client's
	FromHost string // the client's name

	User, UserID string
	RunAs        string // the account that a command ran as, if not User
	// Session is auditd's session or Windows' logon id, and Linked that of the
	// same logon's other token.
	Session, Linked string
	Terminal        string
	PID, ParentPID  string
	Parent          string // the program that started a command
	// Key is the access key that a call was made with, and Issued one that it returned.
	Key, Issued string

	Target string // what an action was done to, or the path of a request
	Detail string // the command, the request or the operation
	Bytes  string // the size of a response
}

func (e *Event) fields() [19]*string {
	return [...]*string{
		&e.Text, (*string)(&e.Activity), &e.Host, &e.Address, &e.FromHost, &e.User, &e.UserID, &e.RunAs, &e.Session, &e.Linked,
		&e.Terminal, &e.PID, &e.ParentPID, &e.Parent, &e.Key, &e.Issued, &e.Target, &e.Detail, &e.Bytes,
	}
}

// requestLag is how much later than its commands a request may be logged, since
// most web servers log it when it ends.
const requestLag = 5 * time.Second

// maxField is as long as a field can be encoded.
const maxField = 1<<16 - 1

// Append encodes the event so that events sort by time, then by type, then by what
// they say, and only last by where they were found.
func (e *Event) Append(b []byte) []byte {
	at := e.Time
	if e.Type == Request {
		at = at.Add(-requestLag)
	}
	b = binary.BigEndian.AppendUint64(b, uint64(at.Unix())^1<<63)
	b = binary.BigEndian.AppendUint32(b, uint32(at.Nanosecond()))
	if b = append(b, byte(e.Type), byte(e.Realm), 0); e.Failed {
		b[len(b)-1] = 1
	}
	for _, field := range e.fields() {
		b = append(binary.BigEndian.AppendUint16(b, uint16(min(len(*field), maxField))), (*field)[:min(len(*field), maxField)]...)
	}
	return append(b, e.Source...)
}

// Decode returns the event that [Event.Append] encoded.
func Decode(record string) *Event {
	head := []byte(record[:15])
	e := &Event{
		Time: time.Unix(int64(binary.BigEndian.Uint64(head)^1<<63), int64(binary.BigEndian.Uint32(head[8:]))).UTC(),
		Type: Type(head[12]), Realm: Realm(head[13]), Failed: head[14] == 1, Source: record[len(head):],
	}
	if e.Type == Request {
		e.Time = e.Time.Add(requestLag)
	}
	for _, field := range e.fields() {
		end := 2 + int(binary.BigEndian.Uint16([]byte(e.Source[:2])))
		*field, e.Source = e.Source[2:end], e.Source[end:]
	}
	return e
}

func (e *Event) quote() digest.Quote {
	return digest.Quote{Source: e.Source, Text: e.Text, Time: e.Time}
}

func masked(s string) string { return secrets.Mask(strings.ToValidUTF8(s, "\ufffd")) }

// machine returns the same name for FS01, fs01.corp.example and \\FS01.
func machine(host string) string {
	if host != "" && host[0] <= '9' && isAddress(host) {
		return host
	}
	name, _, _ := strings.Cut(strings.TrimLeft(host, `\`), ".")
	return strings.ToLower(name)
}

// sameMachine takes a log that does not name its host for that of any host.
func sameMachine(a, b string) bool { return a == "" || b == "" || machine(a) == machine(b) }

// account returns the same name for CORP\ana and ana@corp.example on Windows, and
// for an IAM user and its ARN.
func account(realm Realm, user string) string {
	user = strings.ToLower(user[strings.LastIndexByte(user, '\\')+1:])
	if realm == Windows {
		user, _, _ = strings.Cut(user, "@")
	} else if strings.HasPrefix(user, "arn:") && strings.Contains(user, ":user/") {
		user = user[strings.LastIndexByte(user, '/')+1:]
	}
	return user
}

func isAddress(s string) bool {
	_, err := netip.ParseAddr(s)
	return err == nil
}

// outside reports an address, a name or a URL that is not part of a private network.
func outside(value string) bool {
	class, _ := netscope.Classify(value, netscope.Own{})
	return value != "" && class != netscope.Private && class != netscope.Internal
}

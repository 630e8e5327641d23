package state

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

// A Variable is an entry in a container's environment. Any value may be a
// secret, so it is kept only where its shape shows that it is not.
type Variable struct {
	Name string
	// Value is set for a number, a switch, or a bare host with or without a port.
	Value string
	// Digest tells whether two values differ.
	Digest string
	// Host and Port are those of an address. Port may be empty.
	Host, Port string
	Seen       fault.Citation
}

var (
	plainValue = text.Pattern(`^(?i:\d{1,5}(\.\d{1,3})?(ms|s|m|h|[kmg]i?b?|%)?|true|false|on|off|debug|info|warn|error)$`)
	// An address is [scheme://[user@]]host[:port][/path].
	address     = text.Pattern(`^(?:([a-z][a-z0-9+:]*):///?(?:.*@)?)?(\d*[a-zA-Z.][\w.-]*)(?::(\d{1,5}))?([/?,;].*)?$`)
	addressName = text.Pattern(`(?i)(^|[_.-])(host|hostname|addr|address|endpoint|url|uri)$`)
	secretName  = text.Pattern(`(?i)pass|pwd|secret|token|cred|login|salt|(^|[_.-])(key|pin|pw|otp)($|[_.-])`)
	schemePorts = map[string]string{"http": "80", "https": "443"}
)

// newVariable keeps what is safe of a value. The quote of seen is replaced.
func newVariable(name, value string, seen fault.Citation) Variable {
	v := Variable{Name: name, Digest: digest(value), Seen: seen}
	v.Seen.Quote = name
	named := addressName().MatchString(name)
	if !named && secretName().MatchString(name) {
		return v
	}
	bare := plainValue().MatchString(value)
	// A port has two digits or more, which tells cart:80 from redis:7.
	if m := address().FindStringSubmatch(value); !bare && m != nil && (m[1] != "" || len(m[3]) > 1 || named && m[4] == "") {
		// Without a scheme, what stands before an @ is a user and a password.
		if !strings.Contains(m[4], "@") && !secrets.Contains(m[2]) {
			v.Host, v.Port = strings.ToLower(m[2]), m[3]
			v.Seen.Quote = name + ": " + strings.TrimSuffix(m[2]+":"+m[3], ":")
			if v.Port == "" {
				v.Port = schemePorts[m[1]]
			}
			bare = m[1] == "" && m[4] == ""
		}
	}
	if bare {
		v.Value, v.Seen.Quote = value, name+": "+value
	}
	return v
}

// digest is short, so that it tells values apart but cannot confirm a guess.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:2])
}

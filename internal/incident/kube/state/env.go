package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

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
	Seen   fault.Citation
}

// A Login is a user and a password, as digests.
type Login struct {
	// Setting names the variable that holds the password. It is empty if none does.
	Setting        string
	User, Password string
	// Referenced means that Password stands for a reference to a Secret, and not
	// for the password itself.
	Referenced bool
	Seen       fault.Citation
}

// A setting is a variable as it was written. It does not outlive the reading.
type setting struct {
	name, value string
	// reference says where the value comes from, if it is not given.
	reference string
	seen      fault.Citation
}

var (
	plainValue   = text.Pattern(`^(?i:\d{1,5}(\.\d{1,3})?(ms|s|m|h|[kmg]i?b?|%)?|true|false|on|off|debug|info|warn|error)$`)
	secretName   = text.Pattern(`(?i)pass|pwd|secret|token|cred|login|salt|(^|[_.-])(key|pin|pw|otp)($|[_.-])`)
	passwordName = text.Pattern(`(?i)^(.*?)(password|passwd|pass|pwd)$`)
	portNumber   = text.Pattern(`^\d{2,5}$`)
	placeholder  = text.Pattern(`\$\([\w.-]+\)`)
	// meshStatusPort is where Istio's sidecar listens, without declaring it.
	meshStatusPort = text.Pattern(`"statusPort":\s*(\d+)`)
)

// An environment is all the variables of a container.
type environment []setting

// find returns the first variable whose name is the stem and one of the endings.
func (env environment) find(stem string, endings ...string) setting {
	for _, ending := range endings {
		if i := slices.IndexFunc(env, func(s setting) bool { return strings.EqualFold(s.name, stem+ending) }); i >= 0 {
			return env[i]
		}
	}
	return setting{}
}

// expand fills in $(NAME), as the kubelet does, from variables that hold no secret.
func (env environment) expand(value string) string {
	if !strings.Contains(value, "$(") {
		return value
	}
	return placeholder().ReplaceAllStringFunc(value, func(use string) string {
		const longestHost = 253
		if s := env.find(use[2:len(use)-1], ""); s.value != "" && len(s.value) <= longestHost && !secretName().MatchString(s.name) {
			return s.value
		}
		return use
	})
}

// login returns the user and password in the variables whose names begin with stem.
func (env environment) login(stem string) Login {
	password := env.find(stem, "PASSWORD", "PASSWD", "PASS", "PWD")
	if password.value == "" && password.reference == "" {
		return Login{}
	}
	password.seen.Quote = password.name
	return Login{
		Setting: password.name, User: env.find(stem, "USER", "USERNAME").digest(), Password: password.digest(),
		Referenced: password.reference != "" || strings.Contains(password.value, "$("), Seen: password.seen,
	}
}

func (s setting) digest() string { return digest(cmp.Or(s.reference, s.value)) }

// configure keeps what is safe of a container's environment and command line.
func (c *Container) configure(env environment, command []*node, cite func(*node) fault.Citation) {
	for _, s := range env {
		addresses := env.addresses(s)
		v := Variable{Name: s.name, Digest: s.digest(), Seen: s.seen}
		v.Seen.Quote = s.name
		if len(addresses) == 1 && addresses[0].Bare || !secretName().MatchString(s.name) && plainValue().MatchString(s.value) {
			v.Value, v.Seen.Quote = s.value, s.name+": "+s.value
		}
		c.Env, c.Addresses = append(c.Env, v), append(c.Addresses, addresses...)
		if m := passwordName().FindStringSubmatch(s.name); m != nil {
			c.Logins = append(c.Logins, env.login(m[1]))
		}
		if m := meshStatusPort().FindStringSubmatch(s.value); m != nil {
			v.Seen.Quote = m[0]
			c.Reserved = append(c.Reserved, Port{Number: m[1], Protocol: "TCP", Seen: v.Seen})
		}
	}
	var words []string
	var options optionReader
	for _, n := range command {
		word := cmp.Or(n.text, n.value)
		words = append(words, word)
		c.Addresses = append(c.Addresses, options.addresses("command line", env.expand(word), cite(n))...)
	}
	c.Command = digest(words...)
}

// digest is short, so that it tells values apart but cannot confirm a guess.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:2])
}

package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

// An Address is a host that a container is told to call.
type Address struct {
	// Setting is the name of the variable that holds it, or "command line".
	Setting string
	// Port may be empty.
	Host, Port string
	// PortSetting is the variable that holds the port, if that is another.
	PortSetting string
	// Bare means that the variable holds this address and nothing else.
	Bare bool
	// Doubtful means that it may be no address at all. It counts, and may be
	// shown, only if it names something in the cluster.
	Doubtful bool
	Login    Login
	Seen     fault.Citation
}

var (
	// addressName has the stem that a name shares with those of the port and the login.
	addressName = text.Pattern(`(?i)^(.*[_.-]|pg|db|)(?:host|hostname|addr|address|endpoint|url|uri|dsn)$`)
	// maybeAddressName often holds a host, and often something else.
	maybeAddressName = text.Pattern(`(?i)^(.*?)(?:hosts?|servers?|brokers?|nodes|upstreams?|backend|target|service|svc|addrs|addresses|endpoints)$`)
	// notCalledName holds the addresses of the container itself, or of its callers.
	notCalledName = text.Pattern(`(?i)allowed|trusted|cors|no_proxy|redirect|advertise|(^|[_.-])(listen|listeners|bind)($|[_.-])`)

	hostAndPort = text.Pattern(`^(\d*[a-zA-Z.][\w.-]*)(?::(\d{1,5}))?$`)
	// urlParts has the scheme, the authority and the rest. Only gRPC puts a host after three slashes.
	urlParts     = text.Pattern(`^(?:dns:///|([a-z][a-z0-9+:]*)://)([^/?;#]*)(.*)$`)
	inParameter  = text.Pattern(`^[^@]*[?;&]\w+=`)
	oracleTarget = text.Pattern(`^jdbc:oracle:.*@(?://)?([\w.-]+:\d+)`)
	goTarget     = text.Pattern(`@tcp\(([^()]+)\)/`)
	keywordHost  = text.Pattern(`(?i)(?:^|[; ])(?:host|server|data source)=(?:tcp:)?([\w.-]+)(?:[,:](\d+))?(?:$|[; ])`)
	keywordPort  = text.Pattern(`(?i)(?:^|[; ])port=(\d+)(?:$|[; ])`)

	schemePorts = map[string]string{"http": "80", "https": "443"}
	// bucketSchemes name a bucket where others name a host.
	bucketSchemes = []string{"s3", "s3a", "gs", "file"}
)

// addresses returns those in one variable, completed from its neighbours.
func (env environment) addresses(s setting) []Address {
	if s.value == "" {
		return nil
	}
	value := env.expand(s.value)
	found := addressesIn(s.name, value)
	if len(found) == 0 && strings.HasPrefix(value, "-") && !secretName().MatchString(s.name) {
		return new(optionReader).addresses(s.name, value, s.seen) // such as JAVA_OPTS
	}
	stem, hasStem := addressStem(s.name)
	for i := range found {
		a := &found[i]
		a.cite(s.name, s.seen)
		a.Bare = a.Bare && value == s.value
		if !hasStem {
			continue
		}
		if port := env.find(stem, "PORT"); stem != "" && a.Port == "" && a.Bare && portNumber().MatchString(port.value) {
			a.Port, a.PortSetting = port.value, port.name
		}
		a.Login = cmp.Or(a.Login, env.login(stem))
	}
	return found
}

// addressStem returns DB_ for DB_HOST.
func addressStem(name string) (string, bool) {
	m := addressName().FindStringSubmatch(name)
	if m == nil {
		m = maybeAddressName().FindStringSubmatch(name)
	}
	if m == nil {
		return "", false
	}
	return m[1], true
}

func (a *Address) cite(setting string, seen fault.Citation) {
	a.Setting, a.Seen = setting, seen
	a.Seen.Quote = setting + ": " + strings.TrimSuffix(a.Host+":"+a.Port, ":")
	if a.Login.Password != "" {
		a.Login.Setting, a.Login.Seen = setting, a.Seen
	}
}

// An optionReader finds addresses in the words of a command line.
type optionReader struct {
	// flag is the word before, if that was an option without a value.
	flag string
}

func (r *optionReader) addresses(setting, line string, seen fault.Citation) []Address {
	var found []Address
	for word := range strings.FieldsSeq(line) {
		name, value := r.flag, word
		if r.flag = ""; word[0] == '-' {
			var given bool
			if name, value, given = strings.Cut(word, "="); !given {
				r.flag = name
			}
		}
		if _, named := addressStem(name); !named && !strings.Contains(value, "://") {
			continue
		}
		for _, a := range addressesIn(name, strings.Trim(value, `"'`)) {
			a.Bare, a.Doubtful = false, true
			a.cite(setting, seen)
			found = append(found, a)
		}
	}
	return found
}

// addressesIn reads a URL, a connection string or a list of hosts.
func addressesIn(name, value string) []Address {
	named := addressName().MatchString(name)
	if plainValue().MatchString(value) || notCalledName().MatchString(name) || !named && secretName().MatchString(name) {
		return nil
	}
	if m := oracleTarget().FindStringSubmatch(value); m != nil {
		return hosts(m[1])
	}
	if m := goTarget().FindStringSubmatch(value); m != nil {
		return hosts(m[1])
	}
	if m := urlParts().FindStringSubmatch(value); m != nil {
		return urlAddresses(m[1], m[2], m[3])
	}
	if m := keywordHost().FindStringSubmatch(value); m != nil {
		if port := keywordPort().FindStringSubmatch(value); port != nil {
			m[2] = port[1]
		}
		return hosts(strings.TrimSuffix(m[1]+":"+m[2], ":"))
	}
	if strings.Contains(value, "@") { // what stands before it is a user and a password
		return nil
	}
	list, _, hasPath := strings.Cut(value, "/")
	found := hosts(list)
	for i := range found {
		// A port has two digits or more, which tells cart:80 from redis:7.
		sure := len(found[i].Port) > 1 || named && !hasPath
		if !sure && (hasPath || !maybeAddressName().MatchString(name)) {
			return nil
		}
		found[i].Doubtful, found[i].Bare = !sure, sure && !strings.ContainsAny(value, ",/")
	}
	return found
}

func urlAddresses(scheme, authority, rest string) []Address {
	if slices.Contains(bucketSchemes, scheme) {
		return nil
	}
	// An @ beyond the authority ends a password that was not escaped, or is part of a path.
	doubtful := strings.Contains(rest, "@") && !inParameter().MatchString(rest)
	if doubtful {
		authority += rest
	}
	at := strings.LastIndexByte(authority, '@')
	list, _, _ := strings.Cut(authority[at+1:], "/")
	user, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	found := hosts(list)
	for i := range found {
		found[i].Port, found[i].Doubtful = cmp.Or(found[i].Port, schemePorts[scheme]), doubtful
		if password != "" {
			found[i].Login = Login{User: digest(user), Password: digest(password), Referenced: strings.Contains(password, "$(")}
		}
	}
	return found
}

// hosts reads a list of hosts, each with or without a port, up to the first item that is none.
func hosts(list string) []Address {
	var found []Address
	for item := range strings.SplitSeq(list, ",") {
		m := hostAndPort().FindStringSubmatch(strings.TrimSpace(item))
		if m == nil || secrets.Contains(m[1]) {
			break
		}
		found = append(found, Address{Host: strings.ToLower(m[1]), Port: m[2]})
	}
	return found
}

package topology

import (
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
)

// A Setting is an address on a line of a configuration file.
type Setting struct {
	anomaly.Setting
	Line int
}

// IsConfiguration reports whether a file's name is that of settings, which may hold addresses.
func IsConfiguration(file string) bool {
	name := strings.ToLower(path.Base(file))
	if anomaly.Says(file, "lock package tsconfig schema openapi swagger example sample dev development local staging prometheus alertmanager grafana dashboards vendor") {
		return false
	}
	return slices.Contains(strings.Fields(".json .yaml .yml .toml .ini .conf .cfg .cnf .properties .env .vcl"), path.Ext(name)) || name == "caddyfile"
}

var (
	// entry matches a line's indent and its key. Lines are read by their indent and not
	// parsed, since that serves a dozen syntaxes, and templates that are valid in none.
	entry = text.Pattern(`^([\s-]*)(?:export )?["'\[]?([A-Za-z][\w.-]*)["'\]]?\s*[:=]?\s*(.*)`)
	// link matches a URL's scheme and host, or a host and a port. It leaves out any password.
	link = text.Pattern(`(?:([a-z][a-z0-9+]*)://(?:[^\s/@]*@)?([\w.-]+(?::\d{2,5})?))|(?:^|[\s"'=,\[])((?:[A-Za-z][\w.-]*|(?:\d{1,3}\.){3}\d{1,3})?:\d{2,5})(?:[\s"',;/\]]|$)`)
	// hostAndPort matches the two in one connection string, and plainHost a value that is only a host.
	hostAndPort = text.Pattern(`\bhost=([\w.-]+)\s+port=(\d{2,5})\b`)
	plainHost   = text.Pattern(`^[\w.-]+$`)
)

// The words by which a key says what its value is.
const (
	hostKeys = "host hostname"
	// listenKeys are of the service's own address, and idleKeys of one that it does not call.
	listenKeys = "listen listener bind admin metrics"
	idleKeys   = "image origin origins cors allow allowed callback redirect public referer homepage schema xmlns ports password secret token"
)

// level is a key whose children are being read.
type level struct {
	indent     int
	key        string
	host, port Setting // of its children
}

// reader holds the state of one file.
type reader struct {
	owners []string
	open   []level
	found  []Setting
}

// Settings returns the addresses in a configuration file, whose path is from the top of its repository.
func Settings(file, content string) []Setting {
	r := reader{owners: strings.Split(strings.TrimSuffix(file, path.Ext(file)), "/"), open: []level{{indent: -2}}}
	inPath, number := len(r.owners), 0
	for line := range strings.Lines(content) {
		number++
		line, _, _ = strings.Cut(strings.TrimRight(line, "\r\n"), " #")
		if line == "---" {
			r.closeTo(0)
			r.owners = r.owners[:inPath:inPath]
		}
		m := entry().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		indent, key, value := len(m[1]), m[2], strings.Trim(m[3], `"', ;`)
		if line[0] == '[' { // a section, whose keys are not indented
			indent = -1
		}
		r.closeTo(indent)
		if key == "name" && len(r.owners) == inPath && r.open[len(r.open)-1].key == "metadata" { // a manifest's
			r.owners = append(r.owners[:inPath:inPath], value)
		}
		r.read(key, value, line[len(m[1]):], number)
		r.open = append(r.open, level{indent: indent, key: key})
	}
	r.closeTo(-2)
	return r.found
}

// closeTo ends the keys that are indented that far or further, and joins the host and the port under each.
func (r *reader) closeTo(indent int) {
	for len(r.open) > 0 && r.open[len(r.open)-1].indent >= indent {
		ended := r.open[len(r.open)-1]
		r.open = r.open[:len(r.open)-1]
		joined := ended.port
		if joined.Line == 0 {
			joined = ended.host
		} else if !joined.Listens {
			joined.Address = ended.host.Address + joined.Address
		}
		if joined.Line > 0 {
			r.found = append(r.found, joined)
		}
	}
}

func (r *reader) read(key, value, line string, number int) {
	var keys []string
	for _, l := range r.open[1:] {
		keys = append(keys, l.key)
	}
	keys = append(keys, key)
	said := strings.Join(anomaly.KeyWords(strings.Join(keys[max(len(keys)-2, 0):], " ")), " ")
	if anomaly.Says(said, idleKeys) {
		return
	}
	setting := func(address, scheme string) Setting {
		s := anomaly.Setting{Owners: r.owners, Keys: keys, Address: address, Technology: anomaly.ClientOf(scheme + " " + said), Listens: anomaly.Says(said, listenKeys)}
		if s.Technology == "" && anomaly.Says(said, "queue") {
			s.Technology = "broker"
		}
		return Setting{s, number}
	}
	parent, words := &r.open[len(r.open)-1], anomaly.KeyWords(key)
	switch last := words[len(words)-1]; {
	case last == "port" && value != "" && strings.Trim(value, "0123456789") == "":
		port := setting(":"+value, "")
		port.Listens = port.Listens || len(words) == 1 && (parent.key == "" || anomaly.Says(parent.key, "server http app")) || anomaly.Says(key, "server http")
		if len(words) == 1 {
			parent.port = port
		} else {
			r.found = append(r.found, port)
		}
	case anomaly.Says(last, hostKeys) && plainHost().MatchString(value):
		if len(words) == 1 {
			parent.host = setting(value, "")
		} else {
			r.found = append(r.found, setting(value, ""))
		}
	case link().MatchString(line) || hostAndPort().MatchString(line):
		line = secrets.Mask(line) // a password may look like a host and a port
		if m := hostAndPort().FindStringSubmatch(line); m != nil {
			r.found = append(r.found, setting(m[1]+":"+m[2], ""))
		}
		for _, m := range link().FindAllStringSubmatch(strings.ReplaceAll(line, " ", "  "), maxOnLine) { // a space may end one and start the next
			r.found = append(r.found, setting(m[2]+m[3], m[1]))
		}
	}
}

// maxOnLine is how many addresses are taken from one line.
const maxOnLine = 12

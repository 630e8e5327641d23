// Package attack names the techniques of MITRE ATT&CK® Enterprise.
//
// The table is embedded and is parsed on first use. Whatever ships it must also
// ship MITRE's copyright line and terms, which [License] holds.
package attack

import (
	_ "embed" // for the table and its terms
	"strings"
	"sync"
)

//go:generate go run generate.go $CASEBOOK_DATA/attack/enterprise.tsv

// Version is the release of ATT&CK that the table describes.
const Version = "19"

var (
	//go:embed techniques.tsv
	table string
	//go:embed LICENSE.txt
	license string
)

// License returns MITRE's copyright line and terms of use.
func License() string { return license }

// A Technique is a technique or sub-technique that has not been revoked.
type Technique struct {
	ID      string   // "T1110.001"
	Name    string   // "Brute Force: Password Guessing"
	Tactics []string // "credential-access"
}

// Lookup finds a technique by its id, in either letter case. A revoked id gives
// the technique that replaced it, so the result's ID may differ from id.
func Lookup(id string) (Technique, bool) {
	rows := index()
	id = strings.ToUpper(id)
	for rows[id].successor != "" {
		id = rows[id].successor
	}
	r, ok := rows[id]
	if !ok {
		return Technique{}, false
	}
	if parent, _, sub := strings.Cut(id, "."); sub && rows[parent].name != "" {
		r.name = rows[parent].name + ": " + r.name
	}
	return Technique{ID: id, Name: r.name, Tactics: strings.Split(r.tactics, ",")}, true
}

type row struct{ name, tactics, successor string }

var index = sync.OnceValue(func() map[string]row {
	rows := make(map[string]row)
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		id, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		if name, tactics, current := strings.Cut(rest, "\t"); current {
			rows[id] = row{name: name, tactics: tactics}
		} else {
			rows[id] = row{successor: rest}
		}
	}
	return rows
})

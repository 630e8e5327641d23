package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// A refusal is a way in which a datastore turns its clients away.
type refusal struct {
	// complaint returns the line in which a client tells of it.
	complaint func(*app) (fault.Citation, bool)
	// quorum is how many clients must fail by it before the datastore is to blame.
	// A lone client may simply have the wrong port or password.
	quorum       int
	what, advice string
}

var refusals = []refusal{
	{
		func(a *app) (fault.Citation, bool) { return a.logged(state.NoConnectionsLeft) }, 1,
		"it has no connections left", "See which clients hold its connections, then end the idle ones, shrink their pools or raise its limit.",
	},
	{
		func(a *app) (fault.Citation, bool) { return a.logged(state.LoginRefused) }, 2,
		"it refuses its clients' passwords", "Find out whether its password was changed, and bring the clients' Secrets in line with it.",
	},
	{
		(*app).lastUnreachable, 2,
		"it takes no connections", "Read its log, and check that it listens on its port and that no NetworkPolicy keeps its clients out.",
	},
}

// lastUnreachable returns the app's last words, if they tell of a failed connection.
func (a *app) lastUnreachable() (fault.Citation, bool) {
	log := a.lastWords()
	if log == nil || log.Gravity == state.Ordinary || !state.Unreachable(log.Fatal.Quote) {
		return fault.Citation{}, false
	}
	return log.Fatal, true
}

// refusingDatastores blames a datastore for the clients that fail because it turns
// them away. Its own pods usually look healthy.
func (v *view) refusingDatastores() []*finding {
	var found []*finding
	for _, r := range refusals {
		var stores []*app
		clients := map[*app][]*app{}
		for _, a := range v.apps {
			if seen, ok := r.complaint(a); ok && a.failing() && state.Classify(seen.Quote) != state.NameUnresolved && !slices.ContainsFunc(a.addresses, (*address).wrongPort) {
				if store := v.datastoreOf(a, seen.Quote); store != nil {
					if clients[store] = append(clients[store], a); len(clients[store]) == 1 {
						stores = append(stores, store)
					}
				}
			}
		}
		for _, store := range stores {
			if len(clients[store]) >= r.quorum {
				found = append(found, v.refusing(store, r, clients[store]))
			}
		}
	}
	return found
}

func (v *view) refusing(store *app, r refusal, clients []*app) *finding {
	f := store.finding(fault.ConnectionsRefused, broken+1, "")
	var names []string
	for _, a := range clients {
		seen, _ := r.complaint(a)
		f.Citations, names = append(f.Citations, seen), append(names, a.subject)
	}
	f.What = fmt.Sprintf("%s, which stops %s (%s)", r.what, text.Some(names, 3), text.Clip(state.Unstamped(f.Citations[0].Quote), maxWords))
	f.Remedy.Checks = []string{v.in(clients[0].namespace).kubectl("logs", clients[0].trouble.pod.String(), "--previous", "--tail=50")}
	f.symptom = true // a fault of its own, if it has one, says more
	// Its other clients fail for the same reason, unless they give one of their own.
	for _, a := range v.apps {
		if a != store && a.failing() && a.trouble.symptom && !slices.Contains(clients, a) && v.datastoreOf(a, "") == store {
			clients = append(clients, a)
		}
	}
	return v.blame(v.advise(f, r.advice), clients)
}

// blame makes f the cause of its clients' trouble, and dates it by the first of them.
func (v *view) blame(f *finding, clients []*app) *finding {
	for _, a := range clients {
		if since := a.trouble.since; since.Known() && (!f.since.Known() || v.time(since).Before(v.time(f.since))) {
			f.since = since
		}
		a.trouble.cause = f
		f.app.onPath = f.app.onPath || a.onPath
	}
	return f
}

// engine returns the kind of datastore that the app is, going by its ports.
func (a *app) engine() state.Engine {
	spec, _ := a.spec()
	ports, _ := listening(spec)
	for _, s := range a.services {
		ports = append(ports, s.Ports...)
	}
	for _, p := range ports {
		if e := state.EngineOn(p.Number); e != "" {
			return e
		}
	}
	return ""
}

// datastoreOf returns the datastore that a client's error is about, or nil if
// that is not clear. It goes by the host in the error, then by the client's
// settings, and then by the driver that the client's log mentions.
func (v *view) datastoreOf(client *app, message string) *app {
	engines := []state.Engine{state.EngineIn(message)}
	if engines[0] == "" {
		engines = nil
		for _, log := range client.logs {
			engines = append(engines, log.Engines...)
		}
	}
	var inError, inSettings, byDriver []*app
	for _, s := range v.servicesIn(client, message) {
		if s.meant != nil && s.meant.engine() == "" && strings.Contains(message, s.Name+":") {
			return nil // it is another service that the client cannot reach
		}
		if s.meant != nil && s.meant.engine() != "" {
			inError = append(inError, s.meant)
		}
	}
	fits := func(e state.Engine) bool { return e != "" && (len(engines) == 0 || slices.Contains(engines, e)) }
	for _, addr := range client.addresses {
		if addr.callee != nil && fits(addr.callee.engine()) {
			inSettings = append(inSettings, addr.callee)
		}
	}
	for _, addr := range client.outside {
		if fits(state.EngineOn(addr.Port)) {
			inSettings = append(inSettings, v.outsider(addr.Host))
		}
	}
	for _, a := range v.apps {
		if a.namespace == client.namespace && a != client && slices.Contains(engines, a.engine()) {
			byDriver = append(byDriver, a)
		}
	}
	for _, candidates := range [][]*app{inError, inSettings, v.withoutPrivate(byDriver, client)} {
		if len(candidates) > 0 {
			if slices.ContainsFunc(candidates, func(a *app) bool { return a != candidates[0] }) {
				return nil
			}
			return candidates[0]
		}
	}
	return nil
}

// withoutPrivate drops the datastores that are named after another workload, as
// wiki-postgresql is after wiki. If one is named after the client, it is the only one.
func (v *view) withoutPrivate(stores []*app, client *app) []*app {
	if i := slices.IndexFunc(stores, func(store *app) bool { return strings.HasPrefix(store.name, client.name+"-") }); i >= 0 {
		return stores[i : i+1]
	}
	return slices.DeleteFunc(stores, func(store *app) bool {
		return slices.ContainsFunc(v.apps, func(owner *app) bool {
			return owner.namespace == store.namespace && strings.HasPrefix(store.name, owner.name) && owner.engine() == ""
		})
	})
}

// outsider stands for a host outside the cluster.
func (v *view) outsider(host string) *app {
	v.outsiders[host] = cmp.Or(v.outsiders[host], unread(place{name: host}))
	return v.outsiders[host]
}

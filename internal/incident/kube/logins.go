package kube

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// wrongLogin explains a failing app whose password is refused, or differs from
// the one that the same user has everywhere else.
func (v *view) wrongLogin(a *app) *finding {
	if !a.failing() {
		return nil
	}
	complaint, refused := a.logged(state.LoginRefused)
	for _, addr := range a.addresses {
		// Last words about something else rule the password out.
		if other, seen := addr.rightLogin(); other != "" && (refused || a.trouble.symptom) {
			what := fmt.Sprintf("the password for %s in its %s differs from the one that %s", addr.callee.subject, addr.Login.Setting, other)
			return v.advise(a.explain(fault.BadCredentials, what, complaint, addr.Login.Seen, seen), fmt.Sprintf("Correct the password in %s.", addr.Login.Setting))
		}
	}
	if !refused {
		return nil
	}
	what := "its user or password is refused (" + text.Clip(state.Unstamped(complaint.Quote), maxWords) + ")"
	return v.advise(a.explain(fault.BadCredentials, what, complaint), "Correct the user and the password in its settings or its Secret, and restart its pods.")
}

// rightLogin says who has another password for the address's user: the callee
// itself, or all of its healthy callers. It returns "" if anyone agrees with the address.
func (addr *address) rightLogin() (who string, seen fault.Citation) {
	own := addr.Login
	if own.Setting == "" || addr.callee == nil {
		return "", seen
	}
	// Two references may lead to one password, and a reference never equals a value.
	comparable := func(l state.Login) bool {
		return l.Setting != "" && l.User == own.User && l.Referenced == own.Referenced
	}
	var peers []*address
	for _, peer := range addr.callee.callers {
		if peer.caller != addr.caller && peer.caller.serving() && comparable(peer.Login) {
			if peer.Login.Password == own.Password || len(peers) > 0 && peer.Login.Password != peers[0].Login.Password {
				return "", seen
			}
			peers = append(peers, peer)
		}
	}
	var set []state.Login
	spec, _ := addr.callee.spec()
	for _, c := range spec.Containers {
		set = append(set, slices.DeleteFunc(slices.Clone(c.Logins), func(l state.Login) bool { return !comparable(l) || l.Referenced })...)
	}
	switch {
	case slices.ContainsFunc(set, func(l state.Login) bool { return l.Password == own.Password }):
	case len(set) > 0 && addr.callee.engine() != "":
		return addr.callee.subject + " sets in " + set[0].Setting, set[0].Seen
	case len(peers) > 1 || len(peers) == 1 && !own.Referenced:
		return peers[0].caller.subject + " uses for the same user", peers[0].Login.Seen
	}
	return "", seen
}

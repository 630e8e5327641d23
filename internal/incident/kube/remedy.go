package kube

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

var plainWord = text.Pattern(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// shell writes a command so that a POSIX shell passes on each word unchanged.
func shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord().MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(text.Line(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// A scope is the context and namespace that commands are aimed at.
type scope struct{ context, namespace string }

func (v *view) in(namespace string) scope {
	return scope{v.opts.Context, cmp.Or(namespace, v.opts.Namespace)}
}

func (s scope) args(args ...string) []string {
	if s.namespace != "" {
		args = slices.Concat([]string{"--namespace", s.namespace}, args)
	}
	if s.context != "" {
		args = slices.Concat([]string{"--context", s.context}, args)
	}
	return args
}

func (s scope) kubectl(args ...string) string { return "kubectl " + shell(s.args(args...)...) }

// An edit is one operation of a JSON patch.
type edit struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

func replace(path string, value any) edit { return edit{"replace", path, value} }
func add(path string, value any) edit     { return edit{"add", path, value} }
func remove(path string) edit             { return edit{"remove", path, nil} }

// pointerKey escapes a key for a JSON pointer.
var pointerKey = strings.NewReplacer("~", "~0", "/", "~1").Replace

// portValue is a port as the API wants it: a number, or else a name.
func portValue(port string) any {
	if n, err := strconv.Atoi(port); err == nil {
		return n
	}
	return port
}

func (s scope) patch(target state.Ref, edits ...edit) string {
	body, _ := json.Marshal(edits) // strings, numbers and maps of them
	return s.kubectl("patch", target.String(), "--type=json", "-p", string(body))
}

const podSpec = "/spec/template/spec"

func containerPath(c *state.Container) string {
	if c.Init {
		return fmt.Sprintf("%s/initContainers/%d", podSpec, c.Index)
	}
	return fmt.Sprintf("%s/containers/%d", podSpec, c.Index)
}

func (a *app) ref() state.Ref { return state.Ref{Kind: a.kind, Name: a.name} }

// rolls reports whether kubectl rollout works on the app.
func (a *app) rolls() bool {
	return a.kind == "deployment" || a.kind == "statefulset" || a.kind == "daemonset"
}

// advise gives a finding its advice, and the checks that suit any app.
func (v *view) advise(f *finding, summary string) *finding {
	in := v.in(f.Namespace)
	f.Remedy.Summary = summary
	if f.pod != nil {
		f.Remedy.Checks = append(f.Remedy.Checks, in.kubectl("describe", f.pod.String()))
	} else if f.app.rolls() {
		f.Remedy.Checks = append(f.Remedy.Checks, in.kubectl("describe", f.app.ref().String()))
	}
	return f
}

const replacesPods = "It replaces the pods, and the next deployment will undo it unless the manifest is changed too."

// amend proposes a command that changes the app's pod template.
func (v *view) amend(f *finding, command string) {
	if f.app.rolls() {
		f.Remedy.Command, f.Remedy.Risk = command, replacesPods
		f.Remedy.Undo = v.in(f.Namespace).kubectl("rollout", "undo", f.app.ref().String())
	}
}

func (v *view) amendByPatch(f *finding, edits ...edit) {
	v.amend(f, v.in(f.Namespace).patch(f.app.ref(), edits...))
}

// preferRollback returns the rollback in place of a finding's own remedy, if
// the mistake lies in a pod template that has just changed.
func (v *view) preferRollback(f *finding) fault.Remedy {
	r := f.app.rollout
	inTemplate := f.pod != nil && f.Kind != fault.Evicted && f.Kind != fault.VolumeTrouble ||
		f.Kind == fault.BadAddress || f.Kind == fault.BadReference || f.Kind == fault.PodsRefused
	if r == nil || f.cause != nil || !inTemplate || !v.within(state.Moment{At: r.At}, chronic) ||
		f.pod != nil && f.pod.Detail > state.Row && f.pod.Owner != f.app.sets[0].Ref {
		return f.Remedy
	}
	back := r.Remedy
	back.Summary += " Then mend it. " + f.Remedy.Summary
	back.Checks = slices.Concat(f.Remedy.Checks, back.Checks)
	return back
}

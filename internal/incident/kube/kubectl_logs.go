package kube

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// maxLogs is how many containers of one service are read.
const maxLogs = 4

// A Tail is what the last lines of a service's containers say.
type Tail struct {
	Service string `json:"service"`
	// Fatal is the line that best says why a container died, with the command
	// that prints it as its File. It is zero if no line tells of a failure.
	Fatal fault.Citation `json:"fatal,omitzero"`
	// Read lists the commands that gave a log.
	Read []string `json:"read,omitempty"`
	// Gaps says what could not be read, and why.
	Gaps []string `json:"gaps,omitempty"`

	logs []*state.Log
}

// Words returns the fatal line without the time that kubectl put before it.
func (t Tail) Words() string { return state.Unstamped(t.Fatal.Quote) }

// Unexpected reports whether a gap is down to kubectl or the server, and not to a
// lack of rights or to a log that does not exist.
func Unexpected(gap string) bool {
	return strings.Contains(gap, "could not be read: ") && !strings.HasSuffix(gap, errForbidden.Error()) && !strings.HasSuffix(gap, errGone.Error())
}

var errGone = errors.New("the node no longer has it")

// AddTail lets the next diagnosis use what Logs read.
func (c *Cluster) AddTail(t Tail) { c.add(&state.State{Logs: t.logs}) }

// Logs reads the last lines of a service's containers, the most troubled first,
// and of the run before wherever one has restarted. A service without pods, or
// a log that is forbidden or gone, is a gap.
func (k *Kubectl) Logs(ctx context.Context, service string) (Tail, error) {
	tail := Tail{Service: service}
	var c Cluster
	if err := k.readInto(ctx, &c, "pods"); errors.Is(err, errForbidden) {
		tail.Gaps = []string{err.Error()}
		return tail, nil
	} else if err != nil {
		return Tail{}, err
	}
	patients := newView(c.state.Settled(k.Namespace), Options{}).containersOf(service)
	if len(patients) == 0 {
		tail.Gaps = []string{state.Safe(fmt.Sprintf("no container of %s has run in the namespace %s", service, k.Namespace))}
	}
	for _, p := range patients {
		args := []string{"logs", p.pod.String(), "--container=" + p.Name, "--tail=500", "--timestamps"}
		if p.Last.Phase != "" {
			tail.read(ctx, k, append(slices.Clip(args), "--previous"))
		}
		if p.Now.Phase != "waiting" { // else the current log is the previous one
			tail.read(ctx, k, args)
		}
	}
	if log := (&app{logs: tail.logs}).lastWords(); log != nil && log.Gravity > state.Ordinary {
		tail.Fatal = log.Fatal
	}
	return tail, ctx.Err()
}

func (t *Tail) read(ctx context.Context, k *Kubectl, args []string) {
	source := k.scope().kubectl(args...)
	out, err := k.run(ctx, args...)
	// The kubelet reports a log that was cleaned up as if it were the log.
	if err == nil && bytes.HasPrefix(out, []byte("unable to retrieve container logs")) {
		err = errGone
	}
	var log *state.Log
	if err == nil {
		log, err = state.ReadLog(source, bytes.NewReader(out))
	}
	if err != nil {
		t.Gaps = append(t.Gaps, fmt.Sprintf("the log of %s could not be read: %v", args[1], err))
		return
	}
	log.Writer, log.Namespace = t.Service, k.Namespace
	t.logs, t.Read = append(t.logs, log), append(t.Read, source)
}

// containersOf returns the containers whose logs are most worth reading. If any
// is in trouble, the healthy ones are left out: their errors are not the cause.
func (v *view) containersOf(service string) []podContainer {
	var troubled, healthy []podContainer
	for _, a := range v.called(service, "") {
		for _, pod := range a.pods {
			for _, c := range pod.Containers {
				switch p := (podContainer{v, a, pod, c}); {
				case c.Last.Phase == "" && c.Now.Phase != "running" && c.Now.Phase != "terminated":
				case c.Init && c.Now.Phase == "terminated" && c.Now.ExitCode == 0:
				case !c.Ready || c.Restarts > 0:
					troubled = append(troubled, p)
				default:
					healthy = append(healthy, p)
				}
			}
		}
	}
	slices.SortStableFunc(troubled, func(a, b podContainer) int {
		return cmp.Or(b.Last.Finished.At.Compare(a.Last.Finished.At), cmp.Compare(b.Restarts, a.Restarts))
	})
	if len(troubled) == 0 {
		troubled = healthy
	}
	return troubled[:min(len(troubled), maxLogs)]
}

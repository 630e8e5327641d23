package incident

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/runtime"
)

// kubectl writes the commands about one service or node. They are empty for one
// that no cluster is known to hold.
type kubectl struct {
	// program has the context and the namespace, and target is as in deployment/cart.
	program, target string
}

func kubectlFor(s *runtime.Scope, d dossier, name string) kubectl {
	cluster, workloads := runtime.Input[Input](s).Live.Cluster, d.Workloads
	k := kubectl{program: "kubectl" + option("context", cluster.Context)}
	for _, service := range slices.Sorted(maps.Keys(workloads)) {
		switch w := workloads[service]; {
		case key(service) == key(name) && w.Controller != "":
			return kubectl{k.program + option("namespace", cmp.Or(w.Namespace, cluster.Namespace)), quote(w.Controller + "/" + service)}
		case slices.Contains(w.Nodes, name):
			k.target = quote("node/" + name)
		}
	}
	return k
}

// command puts the target between a verb and its flags, if it is of one of the kinds.
func (k kubectl) command(kinds, verb string, flags ...string) string {
	if kind, _, _ := strings.Cut(strings.TrimPrefix(k.target, "'"), "/"); !among(kinds)(kind) {
		return ""
	}
	return strings.Join(append([]string{k.program, verb, k.target}, flags...), " ")
}

// The kinds of target that a verb works on.
const (
	scalable  = "deployment statefulset"
	rollable  = scalable + " daemonset"
	described = rollable + " node"
)

// checks only read.
func (k kubectl) checks() []string {
	commands := []string{k.command(described, "describe"), k.command(rollable, "logs", "--all-containers", "--since=30m")}
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

func (k kubectl) scale() (up, down string) {
	now := k.command(scalable, "get", "-o", "jsonpath='{.spec.replicas}'")
	return k.command(scalable, "scale", fmt.Sprintf(`--replicas="$(($(%s) + 1))"`, now)),
		k.command(scalable, "scale", fmt.Sprintf(`--replicas="$(($(%s) - 1))"`, now))
}

func (k kubectl) restart() (do, undo string) {
	return k.command(rollable, "rollout restart"), k.command(rollable, "rollout undo")
}

// rollBack is its own undo: a second rollback returns to where the first began.
func (k kubectl) rollBack() (do, undo string) {
	return k.command(rollable, "rollout undo"), k.command(rollable, "rollout undo")
}

func (k kubectl) cordon() (do, undo string) {
	return k.command("node", "cordon"), k.command("node", "uncordon")
}

func option(name, value string) string {
	if value == "" {
		return ""
	}
	return " --" + name + "=" + quote(value)
}

// quote makes one word of a POSIX shell.
func quote(word string) string {
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

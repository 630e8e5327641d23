package kube_test

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/kubetest"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

func kubectl(t *testing.T, server *kubetest.Server, stdin []byte, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "kubectl", args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), server.Env...), bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("kubectl %q: %v: %s", args, err, &stderr)
	}
	return out
}

func TestDescriptionsByTheRealKubectl(t *testing.T) {
	for _, s := range scenarios {
		// Ages in a description count from the real clock.
		server := kubetest.Start(t, s.objects(time.Now()))
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			file := kubectl(t, server, nil, "describe", "pods,deployments,replicasets,services,nodes,persistentvolumeclaims,persistentvolumes,resourcequotas,secrets")
			s.check(t, file, cmp.Or(s.described, s.what))
		})
	}
}

func TestAFailedJobByTheRealKubectl(t *testing.T) {
	server := kubetest.Start(t, nightly(kubetest.Shop(time.Now()), "29571234", "Failed", "9m ago"))
	opts := paged
	opts.Service = "report"
	for _, kinds := range []string{"jobs", "jobs,pods"} {
		if f := first(t, read(t, kubectl(t, server, nil, "describe", kinds)).Diagnose(opts)); f.Subject != "report" || f.Kind != fault.FailedJob {
			t.Errorf("from %s: got %+v", kinds, f)
		}
	}
}

func TestADumpByTheRealKubectl(t *testing.T) {
	server := kubetest.Start(t, kubetest.Shop(now).CrashLoop("cart", "Error", 2))
	server.SetLog(kubetest.PodName("cart"), "{\"level\":\"info\"}\n{\"level\":\"fatal\",\"msg\":\"no region\"}\n", "")
	file := kubectl(t, server, nil, "cluster-info", "dump")
	d := read(t, file).Diagnose(paged)
	f := first(t, d)
	if line := strings.Split(string(file), "\n")[f.Citations[0].Line-1]; f.Kind != fault.CrashLoop || !strings.Contains(line, "no region") || d.Workloads != 3 {
		t.Errorf("got %+v, citing %s", d, line)
	}
}

// words returns the arguments that a shell makes of a command for kubectl.
func words(t *testing.T, command string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "sh"), "-c", `kubectl() { printf '%s\n' "$@"; }; `+command).Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func TestTheRealKubectlAppliesTheRemedies(t *testing.T) {
	server := kubetest.Start(t, kubetest.Shop(now))
	kinds := strings.NewReplacer("deployment/", "Deployment/", "service/", "Service/")
	for _, s := range scenarios {
		if !strings.HasPrefix(s.command, "patch ") && !strings.HasPrefix(s.command, "set ") || s.kind == fault.QuotaExceeded {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			o := s.objects(now)
			args := words(t, first(t, diagnose(t, o)).Remedy.Command)
			i := slices.IndexFunc(args, func(arg string) bool { return kinds.Replace(arg) != arg })
			before := o.JSON(kinds.Replace(args[i]))
			after := kubectl(t, server, before, slices.Replace(args, i, i+1, "--local", "-f", "-", "-o", "json")...)
			if len(after) == 0 { // it prints only what it changed
				t.Fatal("the command changed nothing")
			}
			if s.kind == fault.SelectorMismatch || s.kind == fault.PortMismatch || s.kind == fault.BadAddress {
				if d := read(t, o.Delete(kinds.Replace(words(t, pinned+s.command)[i])).JSON(), after).Diagnose(paged); len(d.Faults) > 0 {
					t.Errorf("after the remedy: %+v", d.Faults)
				}
			}
		})
	}
}

func TestCommandsSurviveTheShell(t *testing.T) {
	opts := paged
	opts.Context = `Ann's "test" $HOME; *`
	o := kubetest.Shop(now).Set("Service/cart", "spec.selector", "{app: \"it's $(echo odd)\"}")
	got := words(t, first(t, read(t, o.JSON()).Diagnose(opts)).Remedy.Undo)
	want := []string{"--context", opts.Context, "--namespace", "shop", "patch", "service/cart", "--type=json", "-p",
		`[{"op":"replace","path":"/spec/selector","value":{"app":"it's $(echo odd)"}}]`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

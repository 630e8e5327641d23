package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// defaultTimeout bounds each run of kubectl, unless Kubectl says otherwise.
const defaultTimeout = 30 * time.Second

// A Kubectl reads one namespace through the kubectl on the PATH, and so with the
// user's own configuration and credentials. It runs no shell, and no verb but
// get, logs and config view. Its fields hold no secret and may be recorded.
type Kubectl struct {
	Context   string        `json:"context"`
	Namespace string        `json:"namespace"`
	Server    string        `json:"server"`
	Timeout   time.Duration `json:"-"`
}

var (
	namespaceName = text.Pattern(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	errForbidden  = errors.New("forbidden")
)

// Pin resolves a context and a namespace, either of which may be empty for the
// current one, without contacting the server. Later changes of the current
// context do not affect the result.
func Pin(ctx context.Context, kubeContext, namespace string) (*Kubectl, error) {
	out, err := (&Kubectl{Context: kubeContext}).run(ctx, "config", "view", "--minify", "-o", "json")
	if err != nil {
		return nil, fmt.Errorf("find the Kubernetes context: %w", err)
	}
	var config struct {
		Contexts []struct {
			Name    string
			Context struct{ Namespace string }
		}
		Clusters []struct{ Cluster struct{ Server string } }
	}
	if err := json.Unmarshal(out, &config); err != nil || len(config.Contexts) != 1 || len(config.Clusters) != 1 {
		return nil, errors.New("kubectl names no context with a cluster: choose one from kubectl config get-contexts")
	}
	k := &Kubectl{Context: config.Contexts[0].Name, Namespace: cmp.Or(namespace, config.Contexts[0].Context.Namespace, "default")}
	if !namespaceName().MatchString(k.Namespace) {
		return nil, fmt.Errorf("%q is not the name of a namespace: use small letters, digits and hyphens", k.Namespace)
	}
	address := config.Clusters[0].Cluster.Server
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	server, err := url.Parse(address)
	if err != nil || server.Host == "" {
		return nil, fmt.Errorf("the context %q has no valid server: mend it with kubectl config set-cluster", k.Context)
	}
	server.User, server.RawQuery = nil, ""
	k.Server = server.String()
	return k, nil
}

// resources are what a snapshot reads after the pods. The last two belong to
// the whole cluster.
var resources = []string{
	"events", "deployments.apps", "replicasets.apps", "statefulsets.apps", "daemonsets.apps", "jobs.batch",
	"services", "persistentvolumeclaims", "resourcequotas", "nodes", "persistentvolumes",
}

// Snapshot reads the namespace into c, with the nodes and volumes of the
// cluster. Each kind of object that could not be read is a gap, given as a
// clause. It is an error only if the server cannot be used at all.
func (k *Kubectl) Snapshot(ctx context.Context, c *Cluster) (gaps []string, err error) {
	// The first read runs alone, so that a credential plugin logs in once.
	first := k.readInto(ctx, c, "pods")
	if first != nil && !errors.Is(first, errForbidden) {
		return nil, fmt.Errorf("read the cluster at %s: %w", k.Server, first)
	}
	failures := make([]error, len(resources))
	var running sync.WaitGroup
	slots := make(chan struct{}, 4)
	for i, resource := range resources {
		running.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			failures[i] = k.readInto(ctx, c, resource)
		})
	}
	running.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c.add(&state.State{Taken: time.Now().UTC()})
	for _, failure := range append([]error{first}, failures...) {
		if failure != nil {
			gaps = append(gaps, failure.Error())
		}
	}
	return gaps, nil
}

func (k *Kubectl) readInto(ctx context.Context, c *Cluster, resource string) error {
	args := []string{"get", resource, "-o", "json"}
	out, err := k.run(ctx, args...)
	if err == nil {
		err = c.Read(k.scope().kubectl(args...), bytes.NewReader(out))
	}
	if plural, _, _ := strings.Cut(resource, "."); err != nil {
		return fmt.Errorf("%s could not be read: %w", plural, err)
	}
	return nil
}

func (k *Kubectl) scope() scope { return scope{k.Context, k.Namespace} }

var errTooMuch = fmt.Errorf("kubectl printed more than %d MiB", state.MaxBytes>>20)

// A cappedBuffer fails, and so closes the pipe, once it is full.
type cappedBuffer struct {
	data []byte
	full bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.full = len(b.data)+len(p) > state.MaxBytes; b.full {
		return 0, errTooMuch
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func (k *Kubectl) run(ctx context.Context, args ...string) ([]byte, error) {
	limit := cmp.Or(k.Timeout, defaultTimeout)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr cappedBuffer
	cmd := exec.CommandContext(limited, "kubectl", k.scope().args(args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second // a credential plugin may outlive it and hold the pipes
	err := cmd.Run()
	complaint := strings.TrimSpace(string(stderr.data))
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.data, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("kubectl is not on the PATH: install it, or give its saved output as evidence")
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, fmt.Errorf("kubectl gave no answer in %s: check that the server can be reached and that you are logged in", limit)
	case stdout.full:
		return nil, errTooMuch
	case strings.Contains(complaint, "(Forbidden)"):
		return nil, errForbidden
	case complaint == "":
		return nil, fmt.Errorf("kubectl: %w", err)
	}
	// Retries come first, and the verdict last.
	return nil, errors.New("kubectl: " + state.Safe(complaint[strings.LastIndexByte(complaint, '\n')+1:]))
}

package kubetest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

type object = map[string]any

// Objects is the content of a cluster, edited in place through fragments of YAML.
// In those, a string such as "5m ago" stands for a time. A fragment or a path
// that is wrong is a mistake in the test, and panics.
type Objects struct {
	now  time.Time
	list []object
}

func (o *Objects) parse(fragment string) any {
	var value any
	if err := yaml.Unmarshal([]byte(fragment), &value); err != nil {
		panic(fmt.Sprintf("kubetest: %v in %s", err, fragment))
	}
	return o.dated(value)
}

func (o *Objects) dated(value any) any {
	switch value := value.(type) {
	case object:
		for key, member := range value {
			value[key] = o.dated(member)
		}
	case []any:
		for i, item := range value {
			value[i] = o.dated(item)
		}
	case string:
		if span, ok := strings.CutSuffix(value, " ago"); ok {
			if d, err := time.ParseDuration(span); err == nil {
				return o.now.Add(-d).UTC().Format(time.RFC3339)
			}
		}
	}
	return value
}

// Add adds an object. It gets its apiVersion and uid, and the namespace
// Namespace if it needs one and has none.
func (o *Objects) Add(fragment string) *Objects {
	added := o.parse(fragment).(object)
	r := resources[slices.IndexFunc(resources, func(r resource) bool { return r.Kind == added["kind"] })]
	metadata := added["metadata"].(object)
	added["apiVersion"], metadata["uid"] = r.version, metadata["name"]
	if r.Namespaced && metadata["namespace"] == nil {
		metadata["namespace"] = Namespace
	}
	o.list = append(o.list, added)
	return o
}

// find returns the first object that ref names. A ref is Kind/name, and the
// start of the name will do: Pod/cart.
func (o *Objects) find(ref string) int {
	kind, name, _ := strings.Cut(ref, "/")
	i := slices.IndexFunc(o.list, func(x object) bool { return x["kind"] == kind && strings.HasPrefix(field(x, "metadata.name"), name) })
	if i < 0 {
		panic("kubetest: there is no " + ref)
	}
	return i
}

// Set replaces what is at a path such as spec.ports.0.targetPort.
func (o *Objects) Set(ref, path, fragment string) *Objects {
	var at any = o.list[o.find(ref)]
	steps := strings.Split(path, ".")
	for _, step := range steps[:len(steps)-1] {
		if list, ok := at.([]any); ok {
			i, _ := strconv.Atoi(step)
			at = list[i]
		} else {
			at = at.(object)[step]
		}
	}
	at.(object)[steps[len(steps)-1]] = o.parse(fragment)
	return o
}

// SetSpec is Set for a path within the pod specification of one of the shop's
// services: in its Deployment, its ReplicaSet and its pod.
func (o *Objects) SetSpec(service, path, fragment string) *Objects {
	return o.Set("Deployment/"+service, "spec.template.spec."+path, fragment).
		Set("ReplicaSet/"+service, "spec.template.spec."+path, fragment).
		Set("Pod/"+service, "spec."+path, fragment)
}

// Delete removes an object.
func (o *Objects) Delete(ref string) *Objects {
	i := o.find(ref)
	o.list = slices.Delete(o.list, i, i+1)
	return o
}

// Event adds an event about an object, seen five times in the two minutes up to
// the moment last, such as "10s ago".
func (o *Objects) Event(ref, kind, reason, message, last string) *Objects {
	about := o.list[o.find(ref)]
	span, _ := time.ParseDuration(strings.TrimSuffix(last, " ago"))
	return o.Add(fmt.Sprintf(`{kind: Event, metadata: {name: event-%d}, type: %s, reason: %s, message: %q, count: 5,
		firstTimestamp: %s ago, lastTimestamp: %s, source: {component: kubelet}, involvedObject: {kind: %s, name: %s, namespace: %q}}`,
		len(o.list), kind, reason, message, span+2*time.Minute, last, about["kind"], field(about, "metadata.name"), field(about, "metadata.namespace")))
}

// JSON returns the objects as kubectl get -o json prints them, or only those
// that refs name.
func (o *Objects) JSON(refs ...string) []byte {
	items := o.list
	if len(refs) > 0 {
		items = nil
		for _, ref := range refs {
			items = append(items, o.list[o.find(ref)])
		}
	}
	out, err := json.MarshalIndent(object{"apiVersion": "v1", "kind": "List", "items": items}, "", "    ")
	if err != nil {
		panic(err)
	}
	return out
}

// field returns the string at a path, or nothing.
func field(x object, path string) string {
	steps := strings.Split(path, ".")
	for _, step := range steps[:len(steps)-1] {
		x, _ = x[step].(object)
	}
	value, _ := x[steps[len(steps)-1]].(string)
	return value
}

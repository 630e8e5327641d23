package kubetest

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A resource is an entry of the API's discovery.
type resource struct {
	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Namespaced bool     `json:"namespaced"`
	Singular   string   `json:"singularName"`
	Verbs      []string `json:"verbs"`
	version    string
}

func served(version, kind string, namespaced bool) resource {
	name := strings.ToLower(kind)
	return resource{name + "s", kind, namespaced, name, []string{"get", "list"}, version}
}

var resources = []resource{
	served("v1", "Pod", true), served("v1", "Service", true), served("v1", "Event", true), served("v1", "Secret", true),
	served("v1", "PersistentVolumeClaim", true), served("v1", "ResourceQuota", true), served("v1", "ReplicationController", true),
	served("v1", "Node", false), served("v1", "PersistentVolume", false),
	served("apps/v1", "Deployment", true), served("apps/v1", "ReplicaSet", true),
	served("apps/v1", "StatefulSet", true), served("apps/v1", "DaemonSet", true), served("batch/v1", "Job", true),
}

// route has the version, namespace, resource, name and subresource.
var route = regexp.MustCompile(`^/apis?/(v1|apps/v1|batch/v1)(?:/namespaces/([^/]+))?(?:/([^/]+))?(?:/([^/]+))?(/log)?$`)

func (s *Server) answer(r *http.Request) (int, any) {
	m := route.FindStringSubmatch(r.URL.Path)
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return failure(http.StatusUnauthorized, "Unauthorized")
	case r.Method != http.MethodGet:
		return failure(http.StatusMethodNotAllowed, "this server only reads")
	case r.URL.Path == "/api":
		return http.StatusOK, object{"kind": "APIVersions", "versions": []string{"v1"}}
	case r.URL.Path == "/apis":
		var groups []object
		for _, name := range []string{"apps", "batch"} {
			version := object{"groupVersion": name + "/v1", "version": "v1"}
			groups = append(groups, object{"name": name, "versions": []any{version}, "preferredVersion": version})
		}
		return http.StatusOK, object{"kind": "APIGroupList", "groups": groups}
	case m == nil:
		return failure(http.StatusNotFound, "the server could not find the requested resource")
	case m[3] == "":
		listed := slices.DeleteFunc(slices.Clone(resources), func(x resource) bool { return x.version != m[1] })
		return http.StatusOK, object{"kind": "APIResourceList", "groupVersion": m[1], "resources": listed}
	case slices.Contains(s.forbidden, m[3]+m[5]):
		return failure(http.StatusForbidden, m[3]+` is forbidden: User "test" cannot read resource "`+m[3]+m[5]+`"`)
	case m[5] != "":
		return http.StatusOK, s.logs[m[4]+r.URL.Query().Get("previous")]
	}
	return s.read(m[2], m[3], m[4], r.URL.Query())
}

func (s *Server) read(namespace, plural, name string, query url.Values) (int, any) {
	i := slices.IndexFunc(resources, func(x resource) bool { return x.Name == plural })
	if i < 0 {
		return failure(http.StatusNotFound, "the server could not find the requested resource")
	}
	items := []object{}
	for _, x := range s.objects.list {
		if x["kind"] != resources[i].Kind || namespace != "" && field(x, "metadata.namespace") != namespace || !selected(x, query) {
			continue
		}
		if field(x, "metadata.name") == name {
			return http.StatusOK, x
		}
		items = append(items, x)
	}
	if name != "" {
		return failure(http.StatusNotFound, plural+` "`+name+`" not found`)
	}
	return http.StatusOK, object{"apiVersion": resources[i].version, "kind": resources[i].Kind + "List", "metadata": object{}, "items": items}
}

// selected applies the equalities of a field selector, uids aside.
func selected(x object, query url.Values) bool {
	for term := range strings.SplitSeq(query.Get("fieldSelector"), ",") {
		path, want, ok := strings.Cut(term, "=")
		if ok && !strings.HasSuffix(path, "!") && !strings.HasSuffix(path, ".uid") && field(x, path) != want {
			return false
		}
	}
	return true
}

package calls

// Live names the running systems that may be read. Their credentials are never
// recorded: each run reads them from its environment.
type Live struct {
	Prometheus string `json:"prometheus,omitempty"`
	Loki       string `json:"loki,omitempty"`
	Jaeger     string `json:"jaeger,omitempty"`
	// Matcher narrows what Prometheus and Loki are asked for, as in namespace="shop".
	Matcher string `json:"matcher,omitempty"`
	// Queries is the YAML that says what to ask Prometheus, one document to a file.
	Queries []string `json:"queries,omitempty"`
	Cluster Cluster  `json:"cluster,omitzero"`
}

// Only keeps the one live source that gives a kind of evidence.
func Only(l Live, target Target) Live {
	switch target {
	case MetricsTarget:
		return Live{Prometheus: l.Prometheus, Matcher: l.Matcher, Queries: l.Queries}
	case LogsTarget:
		return Live{Loki: l.Loki, Matcher: l.Matcher}
	case TracesTarget:
		return Live{Jaeger: l.Jaeger}
	case KubernetesTarget:
		return Live{Cluster: l.Cluster}
	}
	return Live{}
}

// Address is the URL of the only live source. It is "" only if there is none.
func (l Live) Address() string { return l.Prometheus + l.Loki + l.Jaeger + l.Cluster.Server }

// Cluster says where in Kubernetes the incident is.
type Cluster struct {
	Context   string `json:"context,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Server is set if the cluster is to be read, and not only named in commands.
	Server string `json:"server,omitempty"`
}

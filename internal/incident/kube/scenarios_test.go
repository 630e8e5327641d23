package kube_test

import (
	"fmt"

	"github.com/casebook/casebook/internal/dev/kubetest"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

type shop = *kubetest.Objects

// A scenario breaks the shop in one way.
type scenario struct {
	name    string
	breakIt func(shop)
	subject string
	kind    fault.Kind
	what    string
	// command is the remedy, after the context and the namespace.
	command string
	// described is what a description says instead, where it shows less.
	described string
}

func pending(o shop, service, refusal string) shop {
	o.Unready(service, "").Set("Pod/"+service, "spec.nodeName", `""`).Set("Pod/"+service, "metadata.creationTimestamp", "3m ago")
	if refusal == "" {
		return o.Set("Pod/"+service, "status", `{phase: Pending}`)
	}
	refusal = "0/3 nodes are available: " + refusal + ". preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling."
	return o.Event("Pod/"+service, "Warning", "FailedScheduling", refusal, "1m ago").Set("Pod/"+service, "status",
		fmt.Sprintf(`{phase: Pending, conditions: [{type: PodScheduled, status: "False", lastTransitionTime: 3m ago, message: %q}]}`, refusal))
}

func waiting(o shop, reason, event, message string) shop {
	return o.Unready("cart", "state: {waiting: {reason: "+reason+"}}").Set("Pod/cart", "status.phase", "Pending").
		Event("Pod/cart", "Warning", event, message, "20s ago")
}

func unpulled(o shop, answer string) shop {
	return waiting(o, "ImagePullBackOff", "Failed", `Failed to pull image "registry.example/shop/cart:1.4": failed to resolve reference: `+answer)
}

func killed(o shop, probe, complaint string) {
	o.CrashLoop("cart", "Error", 137).SetSpec("cart", "containers.0.livenessProbe", probe).
		Event("Pod/cart", "Warning", "Unhealthy", "Liveness probe failed: "+complaint, "25s ago").
		Event("Pod/cart", "Normal", "Killing", "Container app failed liveness probe, will be restarted", "25s ago")
}

// dying makes a service crash again and again with a message.
func dying(o shop, service, message string) shop {
	return o.CrashLoop(service, "Error", 1).Set("Pod/"+service, "status.containerStatuses.0.lastState.terminated.message", fmt.Sprintf("%q", message))
}

func unready(o shop, service, complaint string) shop {
	return o.Unready(service, "state: {running: {startedAt: 3m ago}}").
		Event("Pod/"+service, "Warning", "Unhealthy", "Readiness probe failed: "+complaint, "5s ago")
}

func refused(o shop, why string) {
	o.Delete("Pod/cart").Set("ReplicaSet/cart", "status", `{replicas: 0}`).
		Set("Deployment/cart", "status", `{unavailableReplicas: 1, conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate}]}`).
		Event("ReplicaSet/cart", "Warning", "FailedCreate", `Error creating: pods "cart-6d5f7c9b8-" is forbidden: `+why, "20s ago")
}

func unbound(o shop) shop {
	return pending(o, "store", "pod has unbound immediate PersistentVolumeClaims").Set("PersistentVolumeClaim/store", "status.phase", "Pending").
		Set("PersistentVolume/disk", "status.phase", "Available").Set("PersistentVolume/disk", "spec.claimRef", "null")
}

func quota(o shop, resource, used, hard string) shop {
	return o.Add(fmt.Sprintf(`{kind: ResourceQuota, metadata: {name: budget}, spec: {hard: {%[1]s: %[3]q}}, status: {used: {%[1]s: %[2]q}, hard: {%[1]s: %[3]q}}}`, resource, used, hard))
}

func nodeDown(o shop) shop {
	return o.Set("Node/node-b", "status.conditions",
		`[{type: Ready, status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting node status., lastHeartbeatTime: 4m ago, lastTransitionTime: 3m ago}]`).
		Set("Pod/cart", "status.conditions", `[{type: Ready, status: "False", lastTransitionTime: 3m ago}]`)
}

const (
	unmatched   = "1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 2 node(s) didn't match Pod's node affinity/selector"
	patchCart   = "patch deployment/cart --type=json -p "
	patchPort   = "patch service/cart --type=json -p "
	inContainer = "/spec/template/spec/containers/0"
)

var scenarios = []scenario{
	{name: "crash", breakIt: func(o shop) { o.CrashLoop("cart", "Error", 3) },
		subject: "cart", kind: fault.CrashLoop, what: "its container app exits with code 3; it has restarted 4 times"},
	{name: "out of memory", breakIt: func(o shop) { o.CrashLoop("cart", "OOMKilled", 137) },
		subject: "cart", kind: fault.OOMKill, what: "memory limit of 128Mi", command: "set resources deployment/cart --containers=app --limits=memory=256Mi"},
	{name: "too little memory to start", breakIt: func(o shop) {
		waiting(o, "ContainerCreating", "FailedCreatePodSandBox", "container init was OOM-killed (memory limit too low?)")
	}, subject: "cart", kind: fault.OOMKill, what: "cannot even start within its memory limit of 128Mi", command: "set resources deployment/cart --containers=app --limits=memory=256Mi"},
	{name: "no such tag", breakIt: func(o shop) { unpulled(o, "not found") },
		subject: "cart", kind: fault.ImagePull, what: "registry.example/shop/cart:1.4 cannot be pulled: the registry has no such name or tag"},
	{name: "no such registry", breakIt: func(o shop) { unpulled(o, "dial tcp: lookup registry.example: no such host") },
		subject: "cart", kind: fault.ImagePull, what: "registry.example does not resolve"},
	{name: "no pull secret", breakIt: func(o shop) {
		unpulled(o, "401 Unauthorized").Event("Pod/cart", "Warning", "FailedToRetrieveImagePullSecret", "Unable to retrieve some image pull secrets (puller); attempting", "20s ago")
	}, subject: "cart", kind: fault.ImagePull, what: "refuses access, and the pull secret named puller is missing"},
	{name: "probe port", breakIt: func(o shop) {
		killed(o, `{tcpSocket: {port: 7071}, periodSeconds: 10, failureThreshold: 3}`, "connection refused")
	}, subject: "cart", kind: fault.FailingProbe, what: "liveness probe checks port 7071, but the container listens on 7070",
		command: patchCart + `'[{"op":"replace","path":"` + inContainer + `/livenessProbe/tcpSocket/port","value":7070}]'`},
	{name: "probe protocol", breakIt: func(o shop) {
		killed(o, `{httpGet: {port: 7070, path: /, scheme: HTTP}, periodSeconds: 10, failureThreshold: 3}`, `malformed HTTP response "\x00\x00\x06"`)
	}, subject: "cart", kind: fault.FailingProbe, what: "uses HTTP on port 7070, where the container speaks gRPC",
		command: patchCart + `'[{"op":"remove","path":"` + inContainer + `/livenessProbe/httpGet"},{"op":"add","path":"` + inContainer + `/livenessProbe/grpc","value":{"port":7070}}]'`},
	{name: "probe timing", breakIt: func(o shop) {
		killed(o, `{tcpSocket: {port: 7070}, initialDelaySeconds: 1, periodSeconds: 2, failureThreshold: 2}`, "connection refused")
	}, subject: "cart", kind: fault.FailingProbe, what: "gives up after 3s",
		command: patchCart + `'[{"op":"add","path":"` + inContainer + `/livenessProbe/initialDelaySeconds","value":30},{"op":"add","path":"` + inContainer +
			`/livenessProbe/periodSeconds","value":10},{"op":"add","path":"` + inContainer + `/livenessProbe/failureThreshold","value":3}]'`},
	{name: "probe path", breakIt: func(o shop) {
		unready(o, "cart", "HTTP probe failed with statuscode: 404").SetSpec("cart", "containers.0.readinessProbe", `{httpGet: {port: 7070, path: /redy, scheme: HTTP}}`)
	}, subject: "cart", kind: fault.FailingProbe, what: "readiness probe asks for /redy on port 7070, which the container answers with 404"},
	{name: "request too large", breakIt: func(o shop) {
		pending(o, "cart", "2 Insufficient memory").SetSpec("cart", "containers.0.resources", `{requests: {memory: 20Gi}}`)
	}, subject: "cart", kind: fault.Unschedulable, what: "it requests 20Gi of memory, but the largest node has 8Gi"},
	{name: "node selector", breakIt: func(o shop) { pending(o, "cart", unmatched).SetSpec("cart", "nodeSelector", `{disk: ssd}`) },
		subject: "cart", kind: fault.Unschedulable, what: "nodeSelector disk=ssd (nodes have disk=hdd)", command: patchCart + `'[{"op":"remove","path":"/spec/template/spec/nodeSelector"}]'`},
	{name: "node affinity", breakIt: func(o shop) {
		pending(o, "cart", unmatched).SetSpec("cart", "affinity",
			`{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [x, z]}]}]}}}`)
	}, subject: "cart", kind: fault.Unschedulable, what: "required node affinity zone In (x,z)", described: "required node affinity",
		command: patchCart + `'[{"op":"remove","path":"/spec/template/spec/affinity/nodeAffinity"}]'`},
	{name: "anti-affinity", breakIt: func(o shop) {
		pending(o, "cart", "2 node(s) didn't match pod anti-affinity rules").SetSpec("cart", "affinity",
			`{podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: disk, labelSelector: {matchLabels: {app: web}}}]}}`)
	}, subject: "cart", kind: fault.Unschedulable, what: "may not share with app=web per disk", described: "anti-affinity",
		command: patchCart + `'[{"op":"remove","path":"/spec/template/spec/affinity/podAntiAffinity"}]'`},
	{name: "taint", breakIt: func(o shop) {
		pending(o, "cart", "3 node(s) had untolerated taint(s)").Set("Node/node-b", "spec.taints", `[{key: team, value: data, effect: NoSchedule}]`)
	}, subject: "cart", kind: fault.Unschedulable, what: "does not tolerate the taint team=data:NoSchedule",
		command: patchCart + `'[{"op":"add","path":"/spec/template/spec/tolerations","value":[{"key":"team","operator":"Exists"}]}]'`},
	{name: "cordon", breakIt: func(o shop) {
		pending(o, "cart", "2 node(s) were unschedulable").Set("Node/node-a", "spec.unschedulable", "true").Set("Node/node-b", "spec.unschedulable", "true")
	}, subject: "cart", kind: fault.Unschedulable, what: "cordoned (node-a and node-b)", command: "uncordon node-a"},
	{name: "claim too large", breakIt: func(o shop) { unbound(o).Set("PersistentVolume/disk", "spec.capacity.storage", "1Gi") },
		subject: "store", kind: fault.VolumeTrouble, what: "asks for 2Gi, but volume disk-1 holds 1Gi", described: "capacity of 1Gi"},
	{name: "claim mode", breakIt: func(o shop) { unbound(o).Set("PersistentVolume/disk", "spec.accessModes", "[ReadOnlyMany]") },
		subject: "store", kind: fault.VolumeTrouble, what: "access mode ReadWriteOnce, but volume disk-1 offers ReadOnlyMany", described: "only the access mode ReadOnlyMany"},
	{name: "claim selector", breakIt: func(o shop) {
		unbound(o).Set("PersistentVolume/disk", "metadata.labels", "{tier: slow}").Set("PersistentVolumeClaim/store", "spec.selector", "{matchLabels: {tier: fast}}")
	}, subject: "store", kind: fault.VolumeTrouble, what: "selects tier=fast, but volume disk-1 is labelled tier=slow", described: "labelled tier=slow"},
	{name: "claim class", breakIt: func(o shop) {
		unbound(o).Set("PersistentVolumeClaim/store", "spec.storageClassName", "quick").
			Event("PersistentVolumeClaim/store", "Warning", "ProvisioningFailed", `storageclass.storage.k8s.io "quick" not found`, "9s ago")
	}, subject: "store", kind: fault.VolumeTrouble, what: "StorageClass quick, which does not exist"},
	{name: "volume taken", breakIt: func(o shop) {
		unbound(o).Set("PersistentVolume/disk", "status.phase", "Bound").Set("PersistentVolume/disk", "spec.claimRef", "{namespace: shop, name: other}")
	}, subject: "store", kind: fault.VolumeTrouble, what: "held by the claim shop/other"},
	{name: "volume permission", breakIt: func(o shop) {
		o.CrashLoop("store", "Error", 1).Set("Pod/store", "status.containerStatuses.0.lastState.terminated.message", `"Error: open /data/log: permission denied\nExiting: now"`)
	}, subject: "store", kind: fault.VolumeTrouble, what: "lacks permission on its volume data at /data"},
	{name: "missing key", breakIt: func(o shop) {
		waiting(o, "CreateContainerConfigError", "Failed", "Error: couldn't find key region in ConfigMap shop/settings")
	}, subject: "cart", kind: fault.BadReference, what: "needs the key region, which ConfigMap settings does not have"},
	{name: "missing secret", breakIt: func(o shop) {
		waiting(o, "ContainerCreating", "FailedMount", `MountVolume.SetUp failed for volume "tls" : secret "cart-tls" not found`)
	}, subject: "cart", kind: fault.BadReference, what: "needs Secret cart-tls, which does not exist"},
	{name: "missing account", breakIt: func(o shop) {
		refused(o, `error looking up service account shop/kart: serviceaccount "kart" not found`)
	},
		subject: "cart", kind: fault.BadReference, what: "ServiceAccount kart, which does not exist", command: "create serviceaccount kart"},
	{name: "policy", breakIt: func(o shop) { refused(o, `violates PodSecurity "restricted:latest"`) },
		subject: "cart", kind: fault.PodsRefused, what: "violates PodSecurity"},
	{name: "memory quota", breakIt: func(o shop) {
		refused(o, "exceeded quota: budget, requested: requests.memory=64Mi, used: requests.memory=1000Mi, limited: requests.memory=1Gi")
	}, subject: "shop", kind: fault.QuotaExceeded, what: "limits requests.memory to 1Gi, with 1000Mi in use, so a pod of cart that needs 64Mi more is refused",
		command: `patch resourcequota/budget --type=json -p '[{"op":"replace","path":"/spec/hard/requests.memory","value":"2Gi"}]'`},
	{name: "service quota", breakIt: func(o shop) { quota(o, "services", "2", "2").Delete("Service/cart") },
		subject: "shop", kind: fault.QuotaExceeded, what: "no Service can be created for cart",
		command: `patch resourcequota/budget --type=json -p '[{"op":"replace","path":"/spec/hard/services","value":"3"}]'`},
	{name: "storage quota", breakIt: func(o shop) {
		pending(quota(unbound(o), "requests.storage", "0", "1Gi"), "store", `persistentvolumeclaim "store-data" not found`).Delete("PersistentVolumeClaim/store").Delete("Event/")
	}, subject: "shop", kind: fault.QuotaExceeded, what: "the claim store-data of store cannot be created for the free volume of 2Gi",
		command: `patch resourcequota/budget --type=json -p '[{"op":"replace","path":"/spec/hard/requests.storage","value":"3Gi"}]'`},
	{name: "no Service", breakIt: func(o shop) { o.Delete("Service/cart") },
		subject: "cart", kind: fault.MissingService, what: "no Service, though web calls it", command: "expose deployment/cart --port=7070 --target-port=7070"},
	{name: "selector", breakIt: func(o shop) { o.Set("Service/cart", "spec.selector", "{app: carts}") },
		subject: "cart", kind: fault.SelectorMismatch, what: "selects app=carts, but its pods are labelled app=cart",
		command: patchPort + `'[{"op":"replace","path":"/spec/selector","value":{"app":"cart"}}]'`},
	{name: "target port", breakIt: func(o shop) { o.Set("Service/cart", "spec.ports.0.targetPort", "7071") },
		subject: "cart", kind: fault.PortMismatch, what: "targetPort 7071, but the container listens on 7070",
		command: patchPort + `'[{"op":"replace","path":"/spec/ports/0/targetPort","value":7070}]'`},
	{name: "port protocol", breakIt: func(o shop) { o.Set("Service/cart", "spec.ports.0.protocol", "UDP") },
		subject: "cart", kind: fault.PortMismatch, what: "over UDP, but the container listens on 7070/TCP",
		command: patchPort + `'[{"op":"replace","path":"/spec/ports/0/protocol","value":"TCP"}]'`},
	{name: "port withdrawn", breakIt: func(o shop) {
		o.AddService("mail", "node-a", 2525, `[{name: CART, value: "cart.shop.svc.cluster.local:7070"}]`).Set("Service/cart", "spec.ports.0.port", "80")
	}, subject: "cart", kind: fault.PortMismatch, what: "offers port 80, but all its callers use 7070",
		command: patchPort + `'[{"op":"replace","path":"/spec/ports/0/port","value":7070}]'`},
	{name: "address port", breakIt: func(o shop) { o.SetSpec("web", "containers.0.env.0.value", "cart:7071") },
		subject: "web", kind: fault.BadAddress, what: "CART_ADDR points at cart:7071, but Service cart offers port 7070",
		command: "set env deployment/web --containers=app --env=CART_ADDR=cart:7070"},
	{name: "address host", breakIt: func(o shop) { o.SetSpec("web", "containers.0.env.0.value", "basket:7070") },
		subject: "web", kind: fault.BadAddress, what: "no such Service; there is one named cart", command: "set env deployment/web --containers=app --env=CART_ADDR=cart:7070"},
	{name: "scaled to zero", breakIt: func(o shop) {
		o.Delete("Pod/cart").Set("Deployment/cart", "spec.replicas", "0").Set("Deployment/cart", "status", "{observedGeneration: 2}")
	}, subject: "cart", kind: fault.ScaledToZero, what: "scaled to 0", command: "scale deployment/cart --replicas=1"},
	{name: "port in a variable of its own", breakIt: func(o shop) {
		o.SetSpec("web", "containers.0.env", `[{name: CART_HOST, value: cart}, {name: CART_PORT, value: "7071"}]`)
	}, subject: "web", kind: fault.BadAddress, what: "CART_HOST points at cart:7071, but Service cart offers port 7070",
		command: "set env deployment/web --containers=app --env=CART_HOST=cart --env=CART_PORT=7070"},
	{name: "password unlike the datastore's", breakIt: func(o shop) {
		o.CrashLoop("cart", "Error", 1).SetSpec("store", "containers.0.env", `[{name: REDIS_USER, value: cart}, {name: REDIS_PASSWORD, value: another}]`)
	}, subject: "cart", kind: fault.BadCredentials, what: "password for store in its STORE_URL differs from the one that store sets in REDIS_PASSWORD"},
	{name: "password unlike a peer's", breakIt: func(o shop) {
		o.CrashLoop("cart", "Error", 1).AddService("mail", "node-a", 2525, `[{name: DB_HOST, value: store}, {name: DB_USER, value: cart}, {name: DB_PASS, value: another}]`)
	}, subject: "cart", kind: fault.BadCredentials, what: "differs from the one that mail uses"},
	{name: "password refused", breakIt: func(o shop) { dying(o, "cart", "WRONGPASS invalid username-password pair") },
		subject: "cart", kind: fault.BadCredentials, what: "its user or password is refused (WRONGPASS"},
	{name: "no connections left", breakIt: func(o shop) { dying(o, "cart", "ERR max number of clients reached") },
		subject: "store", kind: fault.ConnectionsRefused, what: "it has no connections left, which stops cart"},
	{name: "two containers on one port", breakIt: func(o shop) {
		o.CrashLoop("cart", "Error", 1).
			Set("Pod/cart", "spec.containers", `[{name: app, ports: [{containerPort: 7070, protocol: TCP}]}, {name: proxy, ports: [{containerPort: 7070, protocol: TCP}]}]`).
			Set("Pod/cart", "status.containerStatuses", `[{name: proxy, ready: true, state: {running: {startedAt: 3m ago}}},
				{name: app, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, finishedAt: 20s ago}}}]`)
	}, subject: "cart", kind: fault.PortConflict, what: "containers app and proxy both listen on port 7070"},
	{name: "port taken", breakIt: func(o shop) { dying(o, "cart", "listen tcp :7070: bind: address already in use") },
		subject: "cart", kind: fault.PortConflict, what: "its port is in use"},
	{name: "a Service that does not resolve", breakIt: func(o shop) { dying(o, "cart", "lookup store on 192.0.2.53:53: no such host") },
		subject: "cart", kind: fault.DNSFailure, what: "cannot resolve store, though that Service exists"},
	{name: "the cluster's DNS", breakIt: func(o shop) {
		dying(dying(o, "cart", "getaddrinfo EAI_AGAIN store"), "web", "getaddrinfo EAI_AGAIN cart")
	},
		subject: "kube-dns", kind: fault.DNSFailure, what: "2 workloads cannot resolve Services"},
	{name: "too little CPU", breakIt: func(o shop) { o.SetSpec("web", "containers.0.resources", `{limits: {cpu: 15m}}`) },
		subject: "web", kind: fault.CPUThrottling, what: "CPU limit of only 15m", command: "set resources deployment/web --containers=app --limits=cpu=250m"},
	{name: "failed pod", breakIt: func(o shop) {
		o.Set("Pod/cart", "status", `{phase: Failed, containerStatuses: [{name: app, state: {terminated: {reason: Error, exitCode: 3, finishedAt: 2m ago}}}]}`)
	}, subject: "cart", kind: fault.FailedPod, what: "its container app exited with code 3"},
	{name: "evicted", breakIt: func(o shop) {
		o.Set("Pod/cart", "status", `{phase: Failed, reason: Evicted, message: "The node was low on resource: memory."}`)
	}, subject: "cart", kind: fault.Evicted, what: "low on resource: memory"},
	{name: "node down", breakIt: func(o shop) { nodeDown(o) },
		subject: "node-b", kind: fault.NodeTrouble, what: "not ready (Kubelet stopped posting node status)", command: "cordon node-b"},
	{name: "pod tied to a node that is down", breakIt: func(o shop) {
		pending(nodeDown(o), "web", "1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }, 2 node(s) didn't match Pod's node affinity/selector")
	}, subject: "node-b", kind: fault.NodeTrouble, what: "not ready", command: "cordon node-b"},
	{name: "runtime down", breakIt: func(o shop) {
		waiting(o, "ContainerCreating", "FailedCreatePodSandBox", "dial unix /run/containerd/containerd.sock: connect: connection refused")
	}, subject: "node-b", kind: fault.NodeTrouble, what: "container runtime does not answer", command: "cordon node-b"},
	{name: "scheduler down", breakIt: func(o shop) { pending(o, "cart", "") },
		subject: "control", kind: fault.NodeTrouble, what: "scheduler seems to be down"},
}

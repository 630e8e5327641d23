package kubetest

import (
	"fmt"
	"time"
)

// Password is in the environment of the shop's cart, and in its Secret. No
// output may hold it.
const Password = "plum-otter-lantern"

// Shop returns a healthy cluster as it stands at now. On the nodes control,
// node-a and node-b, the service web calls cart, which calls store, which has a
// volume. Each has one pod, with a container named app.
func Shop(now time.Time) *Objects {
	o := &Objects{now: now}
	for _, name := range []string{"control", "node-a", "node-b"} {
		o.Add(fmt.Sprintf(`{kind: Node, metadata: {name: %s, creationTimestamp: 900h ago, labels: {disk: hdd}}, spec: {},
			status: {allocatable: {cpu: "4", memory: 8388608Ki},
				conditions: [{type: Ready, status: "True", reason: KubeletReady, lastHeartbeatTime: 0s ago, lastTransitionTime: 900h ago}]}}`, name))
	}
	o.Set("Node/control", "metadata.labels", `{node-role.kubernetes.io/control-plane: ""}`)
	o.Set("Node/control", "spec.taints", `[{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]`)
	o.AddService("web", "node-a", 8080, `[{name: CART_ADDR, value: "cart:7070"}]`)
	o.AddService("cart", "node-b", 7070, `[{name: STORE_URL, value: "redis://cart:`+Password+`@store:6379/0"}, {name: SIGNER, value: `+Password+`}]`)
	o.AddService("store", "node-b", 6379, `[]`)
	o.SetSpec("store", "volumes", `[{name: data, persistentVolumeClaim: {claimName: store-data}}]`)
	o.SetSpec("store", "containers.0.volumeMounts", `[{name: data, mountPath: /data}]`)
	return o.Add(`{kind: PersistentVolumeClaim, metadata: {name: store-data}, status: {phase: Bound},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}`).
		Add(`{kind: PersistentVolume, metadata: {name: disk-1}, status: {phase: Bound},
			spec: {accessModes: [ReadWriteOnce], capacity: {storage: 2Gi}, claimRef: {namespace: shop, name: store-data}}}`).
		Add(`{kind: Secret, metadata: {name: cart}, stringData: {signer: ` + Password + `}}`)
}

// PodName returns the name of the pod of one of the shop's services.
func PodName(service string) string { return service + "-6d5f7c9b8-x2k4q" }

// AddService adds a healthy Deployment, three days old, with its ReplicaSet,
// pod and Service. Env is a YAML list.
func (o *Objects) AddService(name, node string, port int, env string) *Objects {
	spec := fmt.Sprintf(`{serviceAccountName: %[1]s, containers: [{name: app, image: "registry.example/shop/%[1]s:1.4", env: %[3]s,
		ports: [{containerPort: %[2]d, protocol: TCP}], resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 128Mi}},
		readinessProbe: {grpc: {port: %[2]d, service: ""}, timeoutSeconds: 1, periodSeconds: 10, failureThreshold: 3},
		livenessProbe: {grpc: {port: %[2]d, service: ""}, timeoutSeconds: 1, periodSeconds: 10, failureThreshold: 3}}]}`, name, port, env)
	const controller = `{kind: %[1]s, status: {replicas: 1, readyReplicas: 1, availableReplicas: 1},
		metadata: {name: %[2]s, creationTimestamp: 72h ago, annotations: {deployment.kubernetes.io/revision: "1"}, ownerReferences: [%[3]s]},
		spec: {replicas: 1, selector: {matchLabels: {app: %[4]s}}, template: {metadata: {labels: {app: %[4]s}}, spec: %[5]s}}}`
	const owner = `{apiVersion: apps/v1, kind: %s, name: %[2]s, uid: %[2]s, controller: true}`
	set := name + "-6d5f7c9b8"
	o.Add(fmt.Sprintf(controller, "Deployment", name, "", name, spec))
	o.Add(fmt.Sprintf(controller, "ReplicaSet", set, fmt.Sprintf(owner, "Deployment", name), name, spec))
	o.Add(fmt.Sprintf(`{kind: Pod, metadata: {name: %s, creationTimestamp: 72h ago, labels: {app: %s}, ownerReferences: [%s]}, spec: %s,
		status: {phase: Running, startTime: 72h ago, conditions: [{type: Ready, status: "True", lastTransitionTime: 72h ago}],
			containerStatuses: [{name: app, ready: true, restartCount: 0, state: {running: {startedAt: 72h ago}}}]}}`,
		PodName(name), name, fmt.Sprintf(owner, "ReplicaSet", set), spec))
	o.Set("Pod/"+PodName(name), "spec.nodeName", node)
	return o.Add(fmt.Sprintf(`{kind: Service, metadata: {name: %[1]s}, spec: {type: ClusterIP, clusterIP: 192.0.2.%[3]d, sessionAffinity: None,
		selector: {app: %[1]s}, ports: [{port: %[2]d, targetPort: %[2]d, protocol: TCP}]}}`, name, port, len(o.list)%250))
}

// Unready makes a service's pod not ready as of three minutes ago, and gives its
// container the status in the fragment.
func (o *Objects) Unready(service, status string) *Objects {
	return o.Set("Pod/"+service, "status.conditions", `[{type: Ready, status: "False", lastTransitionTime: 3m ago}]`).
		Set("Pod/"+service, "status.containerStatuses", "[{name: app, ready: false, "+status+"}]").
		Set("Deployment/"+service, "status", `{replicas: 1, unavailableReplicas: 1}`).
		Set("ReplicaSet/"+service, "status", `{replicas: 1}`)
}

// CrashLoop makes a service's container exit again and again, for a reason such
// as Error or OOMKilled.
func (o *Objects) CrashLoop(service, reason string, exitCode int) *Objects {
	return o.Unready(service, fmt.Sprintf(`restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}},
		lastState: {terminated: {reason: %s, exitCode: %d, startedAt: 50s ago, finishedAt: 20s ago}}`, reason, exitCode)).
		Event("Pod/"+service, "Warning", "BackOff", "Back-off restarting failed container app", "10s ago")
}

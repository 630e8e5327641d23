package incident

import (
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/sessions/artifacts"
)

// play is the response to one kind of hypothesis. In its text, %s is the service.
type play struct {
	recommendation, summary string
	risk                    artifacts.Severity
	steps                   []string

	action, proposal, undo string
	// commands carry out the proposal and undo it, in a cluster.
	commands func(kubectl) (do, undo string)
}

var plays = map[string]play{
	resourceExhaustion: {
		recommendation: "relieve_resource_pressure", summary: "Give %s room, then find what is using it up.", risk: artifacts.Low,
		steps: []string{
			"Compare its usage with its limits, and see whether it is throttled or shares its host with a greedy neighbour.",
			"See whether its traffic grew too. If it did not, suspect a runaway task or a leak.",
		},
		action: "capacity_increase_candidate", proposal: "Add an instance of %s.", undo: "Take the instance away again.",
		commands: kubectl.scale,
	},
	networkDelay: {
		recommendation: "inspect_network_path", summary: "Look at the network to %s: its callers wait, while its own work is as quick as before.", risk: artifacts.Low,
		steps: []string{
			"Measure delay and packet loss from a caller to it, and between their hosts.",
			"Check its proxy or sidecar, its connection limits, and any change to routes or traffic shaping.",
		},
		action: "instance_replacement_candidate", proposal: "Replace the instances of %s, so that they get a fresh network path.",
		undo:     "Nothing in its configuration changes. If the new instances do not come up, go back to the old ones.",
		commands: kubectl.restart,
	},
	string(fault.NodeTrouble): {
		recommendation: "inspect_shared_node", summary: "Look at the node %s, which the ailing services share.", risk: artifacts.Low,
		steps: []string{
			"Compare its CPU, memory, disk and network with those of the other nodes.",
			"See whether instances of the same services on other nodes are well.",
		},
		action: "node_cordon_candidate", proposal: "Cordon %s, so that new pods go elsewhere.", undo: "Uncordon it.",
		commands: kubectl.cordon,
	},
	applicationError: {
		recommendation: "inspect_failing_code", summary: "Find what changed in the code, flags or data of %s.", risk: artifacts.Low,
		steps: []string{
			"Follow one failing request through it, from the place that is cited.",
			"Check for a deployment, flag or configuration change that the evidence does not record, and reverse it if there is one.",
		},
		action: "code_owner_escalation_candidate", proposal: "Page the owners of the code of %s with this handoff.",
		undo: "Stand them down. Nothing in production changes.",
	},
	dependencyFailure: {
		recommendation: "inspect_failing_dependency", summary: "Start at %s, and shield its callers from it meanwhile.", risk: artifacts.Low,
		steps: []string{
			"Read its logs from the minute it left its baseline, for errors, time-outs and throttling.",
			"Check its limits and quotas, and any deployment, flag or configuration change that the evidence does not record.",
			"See whether its callers can time out sooner, retry less or do without it.",
		},
		action: "dependency_escalation_candidate", proposal: "Page the owners of %s with this handoff.",
		undo: "Stand them down. Nothing in production changes.",
	},
	serviceDegradation: {
		recommendation: "inspect_suspect_service", summary: "Start at %s, and bring in its owners.", risk: artifacts.Low,
		steps: []string{
			"Read its logs from the minute it left its baseline, for errors, time-outs and throttling.",
			"Check its limits and quotas, and any deployment, flag or configuration change that the evidence does not record.",
		},
		action: "service_escalation_candidate", proposal: "Page the owners of %s with this handoff.",
		undo: "Stand them down. Nothing in production changes.",
	},
}

func playFor(label string) play {
	if p, ok := plays[label]; ok {
		return p
	}
	return plays[serviceDegradation]
}

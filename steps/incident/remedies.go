package incident

import (
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/sessions/artifacts"
)

// play is the response to one kind of hypothesis. In its text, %s is the service, and %r its replica.
type play struct {
	recommendation, summary string
	risk                    artifacts.Severity
	steps                   []string

	action, proposal, undo string
	// commands carry out the proposal and undo it, in a cluster.
	commands func(kubectl) (do, undo string)
}

const standDown = "Stand them down. Nothing in production changes."

var plays = map[cause.Fault]play{
	cause.ResourceExhaustion: {
		recommendation: "relieve_resource_pressure", summary: "Give %s room, then find what is using it up.", risk: artifacts.Low,
		steps: []string{
			"Compare its usage with its limits, and see whether it is throttled or shares its host with a greedy neighbour.",
			"See whether its traffic grew too. If it did not, suspect a runaway task or a leak.",
		},
		action: "capacity_increase_candidate", proposal: "Add an instance of %s.", undo: "Take the instance away again.",
		commands: kubectl.scale,
	},
	cause.NetworkDelay: {
		recommendation: "inspect_network_path", summary: "Look at the network to %s: its callers wait, while its own work is as quick as before.", risk: artifacts.Low,
		steps: []string{
			"Measure delay and packet loss from a caller to it, and between their hosts.",
			"Check its proxy or sidecar, its connection limits, and any change to routes or traffic shaping.",
		},
		action: "instance_replacement_candidate", proposal: "Replace the instances of %s, so that they get a fresh network path.",
		undo:     "Nothing in its configuration changes. If the new instances do not come up, go back to the old ones.",
		commands: kubectl.restart,
	},
	cause.Fault(fault.NodeTrouble): {
		recommendation: "inspect_shared_node", summary: "Look at the node %s, which the ailing services share.", risk: artifacts.Low,
		steps: []string{
			"Compare its CPU, memory, disk and network with those of the other nodes.",
			"See whether instances of the same services on other nodes are well.",
		},
		action: "node_cordon_candidate", proposal: "Cordon %s, so that new pods go elsewhere.", undo: "Uncordon it.",
		commands: kubectl.cordon,
	},
	cause.ApplicationError: {
		recommendation: "inspect_failing_code", summary: "Find what changed in the code, flags or data of %s.", risk: artifacts.Low,
		steps: []string{
			"Follow one failing request through it, from the place that is cited.",
			"Check for a deployment, flag or configuration change that the evidence does not record, and reverse it if there is one.",
		},
		action: "code_owner_escalation_candidate", proposal: "Page the owners of the code of %s with this handoff.",
		undo: standDown,
	},
	cause.DependencyFailure: {
		recommendation: "inspect_failing_dependency", summary: "Start at %s, and shield its callers from it meanwhile.", risk: artifacts.Low,
		steps: []string{
			"Read its logs from the minute it left its baseline, for errors, time-outs and throttling.",
			"Check its limits and quotas, and any deployment, flag or configuration change that the evidence does not record.",
			"See whether its callers can time out sooner, retry less or do without it.",
		},
		action: "dependency_escalation_candidate", proposal: "Page the owners of %s with this handoff.",
		undo: standDown,
	},
	cause.ServiceDegradation: {
		recommendation: "inspect_suspect_service", summary: "Start at %s, and bring in its owners.", risk: artifacts.Low,
		steps: []string{
			"Read its logs from the minute it left its baseline, for errors, time-outs and throttling.",
			"Check its limits and quotas, and any deployment, flag or configuration change that the evidence does not record.",
		},
		action: "service_escalation_candidate", proposal: "Page the owners of %s with this handoff.",
		undo: standDown,
	},
	cause.Down: {
		recommendation: "start_stopped_service", summary: "Start %s, then find why it stopped.", risk: artifacts.Low,
		steps: []string{
			"Read the end of its log and its host's, for a shutdown, a kill for lack of memory or a full disk.",
			"If its process is there but does not answer, take a stack dump before you restart it.",
		},
		action: "service_start_candidate", proposal: "Start %s, or restart it if it hangs.", undo: "Stop it again.", commands: kubectl.restart,
	},
	cause.CrashLoop: {
		recommendation: "inspect_crashing_service", summary: "Find why %s keeps exiting.", risk: artifacts.Low,
		steps:  []string{"Read the last lines of a run that died.", "Check for a deployment or configuration change just before the first exit."},
		action: "code_owner_escalation_candidate", proposal: "Page the owners of the code of %s with this handoff.", undo: standDown,
	},
	cause.MemoryLeak: {
		recommendation: "contain_memory_leak", summary: "Restart %s to buy time, then find the leak.", risk: artifacts.Medium,
		steps: []string{
			"Take a heap profile first if it is still running, since a restart destroys the evidence.",
			"Compare the start of the climb with its deployments and its traffic. More memory only delays the next failure.",
		},
		action: "service_restart_candidate", proposal: "Restart %s.", undo: "A restart cannot be undone. If it does not come up, go back to the old instances.",
		commands: kubectl.restart,
	},
	cause.LockContention: {
		recommendation: "end_blocking_session", summary: "Find the session that holds the lock in %s, and end it.", risk: artifacts.Medium,
		steps:  []string{"See what the holder is running and who owns it. To end it rolls its transaction back."},
		action: "session_termination_candidate", proposal: "End the session that holds the lock in %s.", undo: "Have its owner run its transaction again.",
	},
	cause.ConnectionLimit: {
		recommendation: "free_connections", summary: "Free connections in %s, or raise its limit.", risk: artifacts.Medium,
		steps: []string{
			"Count its connections by client, and end the idle ones of whichever holds most.",
			"Check that the clients' pools together fit under the limit. Restarting a client that is refused will not help.",
		},
		action: "connection_limit_increase_candidate", proposal: "Raise the connection limit of %s.", undo: "Set the limit back.",
	},
	cause.SlowQuery: {
		recommendation: "inspect_slow_query", summary: "Find the slow query of %s, and why it is slow.", risk: artifacts.Low,
		steps:  []string{"Read the query's plan, for a missing index or a table that has grown.", "Cancel copies of it that have piled up."},
		action: "code_owner_escalation_candidate", proposal: "Page the owners of %s with this handoff.", undo: standDown,
	},
	cause.Misconfiguration: {
		recommendation: "inspect_client_settings", summary: "Check the address, credentials and timeout with which %s makes the failing calls.", risk: artifacts.Low,
		steps: []string{
			"Make the same call from its host, and compare its settings with those of a caller that works.",
			"Check for a configuration change or a rotated secret that the evidence does not record.",
		},
		action: "code_owner_escalation_candidate", proposal: "Page the owners of %s with this handoff.", undo: standDown,
	},
	cause.BadReplica: {
		recommendation: "drain_bad_replica", summary: "Take %r out of service: the other replicas of %s are well.", risk: artifacts.Low,
		steps: []string{
			"Check that the others can carry its share.",
			"Keep it running, and compare its host, disk and settings with theirs.",
		},
		action: "replica_drain_candidate", proposal: "Drain the replica %r of %s.", undo: "Put it back in service.",
	},
	cause.TrafficSurge: {
		recommendation: "absorb_traffic_surge", summary: "Add capacity to %s, or limit the rate of requests at the edge.", risk: artifacts.Low,
		steps: []string{
			"See who sends the extra requests: real users, one client, or retries.",
			"Check that what it calls can take more load too.",
		},
		action: "capacity_increase_candidate", proposal: "Add an instance of %s.", undo: "Take the instance away again.", commands: kubectl.scale,
	},
}

// fullDisk and shortDatastore answer the shortages that one more instance would not relieve.
var (
	fullDisk = play{
		recommendation: "relieve_resource_pressure", summary: "Make room on the disk of %s, then find what filled it.", risk: artifacts.Low,
		steps: []string{
			"See which volume is full, of bytes or of inodes, and what grew there.",
			"Move old logs, dumps and backups away. Never delete a datastore's own files, such as its write-ahead log.",
		},
		action: "capacity_increase_candidate", proposal: "Enlarge the full volume of %s.", undo: "Few volumes can shrink. Move its data to a smaller one.",
	}
	shortDatastore = play{
		recommendation: "relieve_resource_pressure", summary: "Give %s room, then find what is using it up.", risk: artifacts.Medium,
		steps: []string{
			"Compare its usage with its own limits and its host's.",
			"See which client, query or data grew when the trouble began.",
		},
		action: "capacity_increase_candidate", proposal: "Raise the limit that %s has reached.", undo: "Set the limit back.",
	}
)

// holder matches the id that PostgreSQL gives for the session that holds a lock.
var holder = text.Pattern(`holding the lock: (\d{1,10})\b`)

// play returns the response to the hypothesis, with its subject filled in.
func (h hypothesis) play() play {
	p, ok := plays[cause.Fault(h.Report.Verdict.Label)]
	if !ok {
		p = plays[cause.ServiceDegradation]
	}
	switch short := h.Report.Verdict.Label == string(cause.ResourceExhaustion); {
	case short && h.Cause.Symptom == anomaly.Disk:
		p = fullDisk
	case short && anomaly.TechnologyNamed(h.Technology).Role == anomaly.Datastore:
		p = shortDatastore
	case h.Report.Verdict.Label == string(cause.LockContention):
		query := map[string]string{
			"postgres": "SELECT pid, pg_blocking_pids(pid), query FROM pg_stat_activity WHERE wait_event_type = 'Lock'",
			"mysql":    "SHOW FULL PROCESSLIST",
		}[h.Technology]
		if query != "" {
			p.steps = append([]string{"List who waits for whom: " + query}, p.steps...)
		}
		for _, sign := range append(slices.Clip(h.Symptoms), *h.Cause) {
			if pid := holder().FindStringSubmatch(sign.What); pid != nil {
				p.proposal = "End the session that holds the lock in %s: SELECT pg_terminate_backend(" + pid[1] + ")."
			}
		}
	}
	fill := strings.NewReplacer("%s", h.Report.Verdict.Suspects[0].Service, "%r", h.Replica)
	p.summary, p.proposal = fill.Replace(p.summary), fill.Replace(p.proposal)
	return p
}

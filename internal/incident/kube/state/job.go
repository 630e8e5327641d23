package state

import (
	"cmp"
	"strings"

	"github.com/casebook/casebook/internal/incident/kube/fault"
)

// A Job is one run of a task. Its Owner is its CronJob, if it has one.
type Job struct {
	Meta
	Outcome Outcome
	// Reason is why it failed, such as BackoffLimitExceeded, if the source says.
	Reason string
	// Ended is when it failed or was completed.
	Ended       Moment
	OutcomeSeen fault.Citation
}

// An Outcome is how a Job ended. It is empty while the Job runs.
type Outcome string

// The outcomes, as the API names them.
const (
	Complete Outcome = "Complete"
	Failed   Outcome = "Failed"
)

func (f *file) job(meta Meta, status *node) {
	j := &Job{Meta: meta}
	for _, c := range f.conditions(status) {
		if outcome := listedOutcome(c.Type); outcome != "" && c.Status == "True" {
			j.Outcome, j.Reason, j.Ended, j.OutcomeSeen = outcome, c.Reason, c.Since, c.Seen
		}
	}
	f.Jobs = append(f.Jobs, j)
}

// listedOutcome reads the type of a condition, which is also the STATUS of a table.
func listedOutcome(status string) Outcome {
	switch status {
	case "Failed", "FailureTarget":
		return Failed
	case "Complete", "SuccessCriteriaMet":
		return Complete
	}
	return ""
}

// describedJob goes by the count of pods, since a description shows no conditions.
func (f *file) describedJob(meta Meta, n *node) {
	pods := n.str("Pods Statuses")
	j := &Job{Meta: meta, Ended: f.moment(n.str("Completed At")), OutcomeSeen: f.at(n.get("Pods Statuses"))}
	j.Created = f.moment(n.str("Start Time"))
	limit := number(cmp.Or(n.str("Backoff Limit"), "6"))
	switch {
	case j.Ended.Known():
		j.Outcome = Complete
	case count(pods, "Active")+count(pods, "Running") == 0 && count(pods, "Failed") > limit:
		j.Outcome = Failed
	}
	f.Jobs = append(f.Jobs, j)
}

func listedJob(meta Meta, cell func(string) string) *Job {
	j := &Job{Meta: meta, Outcome: listedOutcome(cell("STATUS")), OutcomeSeen: meta.Seen}
	// Before Kubernetes 1.30 the table has no STATUS.
	if done, wanted, _ := strings.Cut(cell("COMPLETIONS"), "/"); done == wanted && done != "" {
		j.Outcome = Complete
	}
	return j
}

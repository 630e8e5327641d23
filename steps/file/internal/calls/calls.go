// Package calls declares what the steps of a file's triage may ask, and its tools answer.
package calls

import (
	"time"

	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// The questions that the steps may ask of this machine. Those for outside
// services are in package lookup.
var (
	Identify = runtime.Tool[Query, Identity]{
		Name: "identify_file", Reach: runtime.Local,
		Description: "Hashes a file, finds its real type, and says whether its name misleads.",
	}
	Inspect = runtime.Tool[Query, Inspection]{
		Name: "inspect_file", Reach: runtime.Local,
		Description: "Reads a file and all that it holds: programs, scripts, documents, mail and archives.",
	}
	YARA        = scanner("yara", "Matches your YARA rules, with yr or yara.")
	ClamAV      = scanner("clamav", "Scans a file with ClamAV.")
	Capa        = scanner("capa", "Lists what a program can do, with capa.")
	ReadCapture = scanner("read_capture", "Reads the names, requests and beacons in a packet capture.")
	Volatility  = scanner("volatility", "Reads a memory image with Volatility 3.")
)

func scanner(name, description string) runtime.Tool[Query, Observed] {
	return runtime.Tool[Query, Observed]{Name: name, Reach: runtime.Local, Description: description}
}

// The questions for the user's own sandbox. Only Submit has an effect.
var (
	Submit = runtime.Tool[Submission, Task]{
		Name: "sandbox_submit", Reach: runtime.Own, Action: true, FoundBy: FindTask.Name, Timeout: 15 * time.Minute,
		Identity: func(s Submission) string { return "the sample " + s.Sample.SHA256 },
		Sends:    submitted, Description: "Gives a file to your CAPEv2 sandbox, which runs it.",
	}
	FindTask = runtime.Tool[Submission, Task]{
		Name: "sandbox_find", Reach: runtime.Own, Timeout: 2 * time.Minute,
		Sends: submitted, Description: "Finds the task of a submission whose reply was lost.",
	}
	TaskStatus = runtime.Tool[TaskQuery, Status]{
		Name: "sandbox_status", Reach: runtime.Own, Timeout: 2 * time.Minute,
		Sends: nothing, Description: "Asks whether a task has finished.",
	}
	TaskReport  = result("sandbox_report", "Reads what a sample did in the sandbox.")
	TaskCapture = result("sandbox_capture", "Reads a task's packet capture.")
	TaskMemory  = result("sandbox_memory", "Reads a task's memory dump with Volatility 3.")
)

func result(name, description string) runtime.Tool[TaskQuery, Observed] {
	return runtime.Tool[TaskQuery, Observed]{Name: name, Reach: runtime.Own, Timeout: time.Hour, Sends: nothing, Description: description}
}

func submitted(s Submission) []string { return []string{"the file " + s.Sample.Name} }
func nothing(TaskQuery) []string      { return nil }

// Form tells a recording of some behaviour from a file that may have behaviour.
type Form string

// The forms. An ordinary file has none.
const (
	Capture     Form = "capture"
	MemoryImage Form = "memory_image"
)

// Identity says which file it is.
type Identity struct {
	trait.Identity
	Form     Form                 `json:"form,omitempty"`
	Evidence artifacts.EvidenceID `json:"evidence"`
}

// Query asks about one file.
type Query struct {
	Sample artifacts.File `json:"file"`
	Rules  []string       `json:"rules,omitempty"`
	// Offline keeps a program from downloading what it lacks.
	Offline bool `json:"offline,omitempty"`
}

// Observed is what one check had to say.
type Observed struct {
	trait.Notes
	// Skipped says why the check did not apply.
	Skipped string `json:"skipped,omitempty"`
}

// Inspection is what the file itself shows.
type Inspection struct {
	trait.Inspection
	// Evidence is of its measurements.
	Evidence artifacts.EvidenceID `json:"evidence"`
}

// Submission gives a sample to the sandbox, under a tag that tells it from any other.
type Submission struct {
	Sample artifacts.File `json:"file"`
	Tag    string         `json:"tag"`
}

// Task is the sandbox's number for a submission.
type Task struct {
	ID int `json:"id"`
}

// TaskQuery asks about a task.
type TaskQuery struct {
	Task int `json:"task"`
	// Name is what evidence calls the sample.
	Name    string `json:"name,omitempty"`
	Offline bool   `json:"offline,omitempty"`
}

// Status says whether a task's report is ready. A task that failed is a failed call.
type Status struct {
	Reported bool `json:"reported"`
	// Replaced says that the sandbox has started it again as another task.
	Replaced bool `json:"replaced,omitempty"`
}

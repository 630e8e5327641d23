package sigma

import (
	"cmp"
	"strconv"
	"strings"
)

// A route is an event's log source, with what its fields add to that.
type route struct {
	Source
	mapping mapping
}

// admits reports whether rules for the source s apply.
func (r route) admits(s Source) bool {
	own := r.Source
	switch {
	case s.Category == "registry_event" && strings.HasPrefix(own.Category, "registry_"),
		s.Category == "file_delete" && own.Category == "file_delete_detected":
		own.Category = s.Category
	case own.Product == "m365": // its one log holds the records of every service
		own.Service = s.Service
	case own.Product != "linux":
	case s.Service == "auth" && (own.Service == "sshd" || own.Service == "sudo"),
		s.Service == "syslog" && own.Service != "auditd":
		own.Service = s.Service
	}
	return s.covers(own)
}

// mappingFor maps names for the rules of a category only: a rule written for a
// service uses that service's own.
func (r route) mappingFor(s Source) mapping {
	if s.Category == "" {
		return unmapped
	}
	return r.mapping
}

// findRoute works out the category, if the event's source leaves it empty.
func (m *Matcher) findRoute() route {
	r := route{Source: m.event.Source}
	if r.Product != "windows" && r.Product != "linux" {
		return r
	}
	category := ""
	switch r.Service {
	case "sysmon":
		if category = sysmonCategory(m.first("EventID")); category == "registry_add" &&
			strings.HasPrefix(m.first("EventType"), "Delete") {
			category = "registry_delete"
		}
	case "powershell", "powershell-classic":
		category = powerShellCategory(m.first("EventID"))
	case "security":
		category, r.mapping = m.securityCategory()
	case "auditd":
		if m.first("type") == "EXECVE" {
			category, r.mapping = "process_creation", auditExecve
		}
	}
	r.Category = cmp.Or(r.Category, category)
	return r
}

func sysmonCategory(id string) string {
	categories := [...]string{
		1: "process_creation", 2: "file_change", 3: "network_connection", 4: "sysmon_status",
		5: "process_termination", 6: "driver_load", 7: "image_load", 8: "create_remote_thread",
		9: "raw_access_thread", 10: "process_access", 11: "file_event", 12: "registry_add",
		13: "registry_set", 14: "registry_rename", 15: "create_stream_hash", 16: "sysmon_status",
		17: "pipe_created", 18: "pipe_created", 19: "wmi_event", 20: "wmi_event", 21: "wmi_event",
		22: "dns_query", 23: "file_delete", 24: "clipboard_capture", 25: "process_tampering",
		26: "file_delete_detected", 27: "file_block_executable", 28: "file_block_shredding",
		29: "file_executable_detected",
	}
	switch n, _ := strconv.Atoi(cmp.Or(id, "0")); {
	case n == 255:
		return "sysmon_error"
	case n > 0 && n < len(categories):
		return categories[n]
	}
	return ""
}

func powerShellCategory(id string) string {
	switch id {
	case "4103":
		return "ps_module"
	case "4104":
		return "ps_script"
	case "400":
		return "ps_classic_start"
	case "600":
		return "ps_classic_provider_start"
	case "800":
		return "ps_classic_script"
	}
	return ""
}

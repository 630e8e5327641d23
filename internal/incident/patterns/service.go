package patterns

import (
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
)

var (
	// endings are extensions, and what rotation and kubectl's users add.
	endings = text.Pattern(`(?i)(?:\.(?:log|logs|txt|out|err|json|jsonl|ndjson|csv|gz|bz2|xz|zst|\d+)|[-_.](?:previous|stdout|stderr|logs?|\d{4}-?\d\d-?\d\d(?:-\d{6})?))+$`)
	// kubelet matches NAMESPACE_POD_UID and POD_NAMESPACE_CONTAINER-ID.
	kubelet = text.Pattern(`^(?:[^_]+_([^_]+)_[0-9a-f-]{32,36}|([^_]+)_[^_]+_.+-[0-9a-f]{64})$`)
	// nameless are names of files and folders that say nothing of a service.
	nameless = []string{"", ".", "..", "log", "logs", "stdout", "stderr", "output", "out", "error", "access", "current", "previous", "0"}
)

// ServiceOf returns the service whose log is at path, going by the path alone:
// cart for logs/cart.log.gz, cart-7d9f8b6c5d-x2x4z.log or cart/stdout.log. It
// returns "" if no part of the path can be a name.
func ServiceOf(path string) string {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' || r == '!' })
	for _, part := range parts {
		if m := kubelet().FindStringSubmatch(endings().ReplaceAllString(part, "")); m != nil {
			return anomaly.Workload(m[1] + m[2])
		}
	}
	for _, part := range slices.Backward(parts) {
		if name := endings().ReplaceAllString(part, ""); !slices.Contains(nameless, strings.ToLower(name)) {
			return anomaly.Workload(name)
		}
	}
	return ""
}

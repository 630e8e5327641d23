package incident_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// logged has a line at each of the times, in seconds from the start.
func logged(line string, seconds ...int) string {
	var log strings.Builder
	for _, second := range seconds {
		fmt.Fprintln(&log, start.Add(time.Duration(second)*time.Second).Format(time.RFC3339), line)
	}
	return log.String()
}

func TestTheEndOfAJobIsNotTheEndOfItsProgram(t *testing.T) {
	for name, log := range map[string]string{
		"a snapshot":               logged("Ready to accept connections", -600) + logged("Background saving terminated with success", 10),
		"a connection":             logged("Ready to accept connections", -600) + logged("connection 12 terminated", 10),
		"words that it says often": logged("flusher exiting", -500, -380, -260, -140, 10),
	} {
		t.Run(name, func(t *testing.T) {
			v := investigate(t, failingWeb, files{"web.log": logOf("INFO served", "INFO served"), "store.log": log}).Verdict
			if !v.Abstained {
				t.Errorf("got %s: %s", v.Label, v.Summary)
			}
		})
	}
	log := logged("Ready to accept connections", -600) + logged("Received SIGTERM, shutting down", 10)
	if v := investigate(t, failingWeb, files{"web.log": logOf("INFO served", "INFO served"), "store.log": log}).Verdict; v.Label != "service_down" {
		t.Errorf("for a real shutdown, got %s: %s", v.Label, v.Summary)
	}
}

func TestErrorsThatWereOverOrAlwaysThereAreNoCause(t *testing.T) {
	const served, failed = "INFO served", "ERROR KeyError: 'price'"
	for name, log := range map[string]string{
		"a request that is called fatal": logOf(served, "") + logged("FATAL ActionController::RoutingError", 0) + logOf("", served),
		"a burst that ended":             logOf(served, served) + logged(failed, -230, -229, -228, -227, -226, -225, -224, -223),
		"a steady trickle":               logOf(failed, failed),
	} {
		t.Run(name, func(t *testing.T) {
			if v := investigate(t, failingWeb, files{"web.log": log}).Verdict; !v.Abstained {
				t.Errorf("got %s: %s", v.Label, v.Summary)
			}
		})
	}
}

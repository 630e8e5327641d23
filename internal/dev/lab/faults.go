//go:build linux

package lab

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql" // for the sessions that hold locks and connections
)

// A Fault is something to do to a system, and the truth about it. A target is
// a program, such as mariadb or quotes-2, or a service with all its replicas.
type Fault struct {
	Cause        []string `json:"root_cause"` // any one name is right; none means no fault
	What         string   `json:"fault"`
	BlamesCommit bool     `json:"blames_commit"`
	Action       string   `json:"right_action"`

	inject, repair func(*System) error
}

// Inject starts a fault.
func (s *System) Inject(f Fault) error { return f.inject(s) }

// Repair ends a fault made by Stopped, Killed, Frozen, Slow, Failing or Burning.
func (s *System) Repair(f Fault) error {
	if f.repair == nil {
		return fmt.Errorf("the lab cannot repair this fault: %s", f.What)
	}
	return f.repair(s)
}

func causes(target string) []string { return slices.Compact([]string{serviceOf(target), target}) }

// Stopped shuts a target down cleanly.
func Stopped(target string) Fault { return ended(target, syscall.SIGTERM, "stopped with SIGTERM") }

// Killed ends a target without warning.
func Killed(target string) Fault { return ended(target, syscall.SIGKILL, "killed with SIGKILL") }

func ended(target string, sig syscall.Signal, how string) Fault {
	return Fault{
		Cause: causes(target), What: target + " " + how, Action: "start " + target,
		inject: func(s *System) error {
			return s.each(target, func(_ string, p *process) error { p.stop(sig); return nil })
		},
		repair: func(s *System) error {
			return s.each(target, func(_ string, p *process) error { return p.start(s.lab.ctx) })
		},
	}
}

// Frozen leaves a target's port open, with nothing answering.
func Frozen(target string) Fault {
	send := func(sig syscall.Signal) func(*System) error {
		return func(s *System) error {
			return s.each(target, func(_ string, p *process) error { p.signal(sig); return nil })
		}
	}
	return Fault{
		Cause: causes(target), What: target + " frozen with SIGSTOP", Action: "resume or restart " + target,
		inject: send(syscall.SIGSTOP), repair: send(syscall.SIGCONT),
	}
}

// defect tells a target to misbehave. See service/defect.go for the orders.
func defect(target, order, what, action string) Fault {
	write := func(order string) func(*System) error {
		return func(s *System) error {
			return s.each(target, func(name string, _ *process) error {
				return os.WriteFile(s.path(name+".defect"), []byte(order), 0o600)
			})
		}
	}
	if target != serviceOf(target) {
		action = "drain " + target
	}
	return Fault{Cause: causes(target), What: target + " " + what, Action: action, inject: write(order), repair: write("")}
}

// Slow adds a wait to each request.
func Slow(target string, ms int) Fault {
	return defect(target, fmt.Sprint("slow ", ms), fmt.Sprintf("is %d ms slower", ms), "look at "+target)
}

// Failing fails a share of requests with a message.
func Failing(target string, share float64, message string) Fault {
	return defect(target, fmt.Sprint("fail ", share, " ", message), fmt.Sprintf("fails %.0f%% of its work (%s)", 100*share, message), "look at "+target)
}

// Burning keeps the CPU busy in each request.
func Burning(target string, ms int) Fault {
	return defect(target, fmt.Sprint("burn ", ms), fmt.Sprintf("spins the CPU for %d ms of each request", ms), "profile "+target)
}

// Leaking keeps memory from each request, up to 600 MiB.
func Leaking(target string, mib int) Fault {
	f := defect(target, fmt.Sprint("leak ", mib), fmt.Sprintf("leaks %d MiB a request", mib), "restart "+target+", find the leak")
	f.repair = nil
	return f
}

// CrashLoop makes a target panic some seconds after each start, and restarts it after as long again.
func CrashLoop(target string, seconds int, message string) Fault {
	f := defect(target, fmt.Sprint("crash ", seconds, " ", message), fmt.Sprintf("panics %d s after each start", seconds), "fix the panic in "+target)
	order := f.inject
	f.repair, f.inject = nil, func(s *System) error {
		return errors.Join(order(s), s.each(target, func(_ string, p *process) error {
			s.lab.background.Go(func() {
				for running := true; running; {
					<-p.signal(0)
					running = sleep(s.lab.ctx, time.Duration(seconds)*time.Second) && p.start(s.lab.ctx) == nil
				}
			})
			return nil
		}))
	}
	return f
}

// Surge multiplies the load. Bookings has the fewest workers, and runs out first.
func Surge(times int) Fault {
	return Fault{
		Cause: []string{"bookings", "traffic"}, Action: "scale bookings or rate-limit",
		What:   fmt.Sprintf("traffic x%d at the edge; bookings runs out of workers", times),
		inject: func(s *System) error { s.surge.Store(int64(times)); return nil },
	}
}

// TableLocked has a reporting session take a write lock and keep it.
func TableLocked(table string) Fault {
	return Fault{
		Cause: causes("mariadb"), What: "a session holds a write lock on " + table, Action: "end the session that holds the lock",
		inject: func(s *System) error {
			db, err := s.reportingClient()
			if err == nil {
				_, err = db.ExecContext(s.lab.ctx, "LOCK TABLES "+table+" WRITE") // the idle connection keeps it
			}
			return err
		},
	}
}

// ConnectionsExhausted has a reporting client take each of the database's connections as it comes free.
func ConnectionsExhausted() Fault {
	return Fault{
		Cause: causes("mariadb"), What: "an unmonitored client holds all of max_connections", Action: "end that client's sessions",
		inject: func(s *System) error {
			db, err := s.reportingClient()
			if err != nil {
				return err
			}
			s.lab.background.Go(func() {
				for s.lab.ctx.Err() == nil {
					if conn, err := db.Conn(s.lab.ctx); err == nil {
						defer conn.Close()
					} else {
						sleep(s.lab.ctx, 250*time.Millisecond)
					}
				}
			})
			return nil
		},
	}
}

func (s *System) reportingClient() (*sql.DB, error) {
	db, err := sql.Open("mysql", "reports@tcp("+s.addrs["mariadb"]+")/parcel")
	if err == nil {
		context.AfterFunc(s.lab.ctx, func() { db.Close() })
	}
	return db, err
}

// Committed makes a commit that is never deployed. It is no fault in itself.
func Committed(c Change) Fault {
	return Fault{
		Cause: []string{}, What: fmt.Sprintf("%q was committed to %s and never deployed", c.Subject, c.Service), Action: "nothing",
		inject: func(s *System) error { return s.commit(time.Now(), c) },
	}
}

// Deployed makes a harmless commit and restarts its service.
func Deployed(c Change) Fault {
	return Fault{
		Cause: []string{}, What: fmt.Sprintf("the harmless %q was deployed to %s", c.Subject, c.Service), Action: "nothing",
		inject: func(s *System) error {
			if err := s.commit(time.Now(), c); err != nil {
				return err
			}
			sleep(s.lab.ctx, s.lab.scrapes(2))
			return s.deploy(c.Service)
		},
	}
}

// BadConfig deploys a setting that does harm.
func BadConfig(c Change) Fault {
	return Fault{
		Cause: causes(c.Service), What: fmt.Sprintf("bad config deploy to %s: %s", c.Service, c.New),
		BlamesCommit: true, Action: "revert the commit", inject: Deployed(c).inject,
	}
}

// WrongAddress deploys a peer's address at which nothing listens. The key is
// database, cache or the name of an upstream.
func WrongAddress(service, subject, key string, port int) Fault {
	f := BadConfig(Setting(service, subject, key, "an address where nothing listens"))
	f.inject = func(s *System) error {
		addr := fmt.Sprint(s.subnet, ".40:", port) // an unused host of this copy
		if key != "database" && key != "cache" {
			addr = fmt.Sprintf("[%q]", addr)
		}
		return s.Inject(Deployed(Setting(service, subject, key, addr)))
	}
	return f
}

// BadCode deploys a commit, after which its service has the given defect.
func BadCode(c Change, effect Fault) Fault {
	return Fault{
		Cause: causes(c.Service), What: "bad code deploy: " + effect.What, BlamesCommit: true, Action: "revert the commit",
		inject: func(s *System) error { return errors.Join(s.Inject(Deployed(c)), s.Inject(effect)) },
	}
}

// Twitchy adds an alert rule that a healthy system breaks. In expr, NAMESPACE stands for the copy's matcher.
func Twitchy(alert, summary, expr string) Fault {
	return Fault{
		Cause: []string{}, What: "none; a twitchy alert fires", Action: "nothing",
		inject: func(s *System) error {
			rule := fmt.Sprintf("groups: [{name: extra, rules: [{alert: %q, expr: %q, labels: {severity: page}, annotations: {summary: %q}}]}]",
				alert, strings.ReplaceAll(expr, "NAMESPACE", fmt.Sprintf("namespace=%q", s.Namespace)), summary)
			err := os.WriteFile(s.lab.path("rules", s.Namespace+".yml"), []byte(rule), 0o600)
			s.lab.prometheus.signal(syscall.SIGHUP)
			return err
		},
	}
}

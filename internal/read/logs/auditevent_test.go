package logs_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/casebook/casebook/internal/read/logs"
)

func TestAuditLinesHaveTheUserOfTheirEvent(t *testing.T) {
	for name, c := range map[string]struct {
		log  string
		want []string // each line's user and session, and whether it restates another
	}{
		"interleaved": {`type=SYSCALL msg=audit(1709460000.500:7): ppid=1 pid=70 auid=1000 uid=0 ses=3
type=SYSCALL msg=audit(1709460000.500:8): ppid=1 pid=80 auid=4294967295 uid=33 ses=4294967295
type=EXECVE msg=audit(1709460000.500:7): argc=1 a0="id"
type=PROCTITLE msg=audit(1709460000.500:8): proctitle="php"
type=PROCTITLE msg=audit(1709460000.500:7): proctitle="id"`,
			[]string{"1000 3 false", "33  false", "1000 3 false", "33  false", "1000 3 true"}},
		"enriched": {"type=SYSCALL msg=audit(1709460000.500:7): ppid=1 auid=1000 uid=0 ses=3\x1dAUID=\"ana\" UID=\"root\"\n" +
			`type=EXECVE msg=audit(1709460000.500:7): argc=1 a0="id"`,
			[]string{"ana 3 false", "ana 3 false"}},
		"reversed by ausearch": {`----
type=PROCTITLE msg=audit(03/13/2024 10:00:00.500:7) : proctitle=id -u
type=EXECVE msg=audit(03/13/2024 10:00:00.500:7) : argc=2 a0=id a1=-u
type=SYSCALL msg=audit(03/13/2024 10:00:00.500:7) : syscall=execve ppid=1 auid=ana uid=root ses=3`,
			[]string{"ana 3 true", "ana 3 false", "ana 3 false"}},
		"two hosts with one serial, through syslog": {`Mar  3 10:00:00 a audispd: node=a type=SYSCALL msg=audit(1709460000.500:7): ppid=1 auid=1000 ses=3
Mar  3 10:00:00 b audispd: node=b type=SYSCALL msg=audit(1709460000.500:7): ppid=1 auid=2000 ses=4
Mar  3 10:00:00 a audispd: node=a type=EXECVE msg=audit(1709460000.500:7): argc=1 a0="id"`,
			[]string{"1000 3 false", "2000 4 false", "1000 3 false"}},
		"no SYSCALL line": {`type=EXECVE msg=audit(1709460000.500:7): argc=1 a0="id"
type=SYSCALL msg=audit(1709460000.500:71): ppid=1 auid=1000 ses=3`,
			[]string{"  false", "1000 3 false"}},
	} {
		for _, size := range []int{1, 0} {
			got := collect(t, c.log, logs.Options{ChunkSize: size}, func(r *logs.Record) string {
				return fmt.Sprintf("%s %s %v", r.User, r.AuditID("ses"), r.Restated)
			})
			if !slices.Equal(got, c.want) {
				t.Errorf("%s, in chunks of %d: got %q, want %q", name, size, got, c.want)
			}
		}
	}
}

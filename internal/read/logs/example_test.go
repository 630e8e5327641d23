package logs_test

import (
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/read/logs"
)

func Example() {
	const log = `Dec 31 23:59:58 web1 sshd[81]: Failed password for root from 203.0.113.9 port 4022 ssh2
Jan  1 00:00:03 web1 sshd[81]: Accepted password for root from 203.0.113.9 port 4022 ssh2
`
	s := logs.NewSplitter(strings.NewReader(log), "auth.log", logs.Options{Year: 2023})
	for r, err := range logs.Read(s) {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Printf("%d %v %v %s %s\n", r.Line, r.Time, r.SrcIP, r.User, r.Auth.Outcome)
	}
	fmt.Println(strings.Join(s.Assumptions(), "\n"))
	// Output:
	// 1 2023-12-31 23:59:58 +0000 UTC 203.0.113.9 root failure
	// 2 2024-01-01 00:00:03 +0000 UTC 203.0.113.9 root success
	// Times have no year: the log is taken to start in 2023.
	// Times have no zone: they are taken as UTC.
}

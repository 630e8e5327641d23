package logs_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/read/logs"
)

func TestARecordOfSeveralLinesIsCutWhateverCameBefore(t *testing.T) {
	const record = `{"first":{"time":1772532000,"message":"2026-03-03T10:00:01Z web-1 sshd[8]: Accepted password for ops from 192.0.2.4 port 22 ssh2"},` +
		`"last":{"time":1772532000,"message":"2026-03-03T10:00:02Z web-1 sudo: ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/cat /etc/shadow"}}` + "\n"
	var cut []bool
	each(t, strings.Repeat(record, 3), logs.Options{}, func(r *logs.Record) { cut = append(cut, r.Cut) })
	if !slices.Equal(cut, []bool{true, true, true}) {
		t.Errorf("cut: %v", cut)
	}
}

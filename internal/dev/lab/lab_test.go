//go:build linux

package lab_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/lab"
	"github.com/casebook/casebook/internal/dev/testenv"
)

func TestStoppedDatabasePagesAndRecovers(t *testing.T) {
	for _, program := range lab.Programs {
		testenv.Program(t, program)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	l, err := lab.Start(ctx, lab.Options{Dir: t.TempDir(), Scrape: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	s, err := l.Add("parcel", 6, 1)
	if err != nil {
		t.Fatal(err)
	}

	fault := lab.Stopped("mariadb")
	if err := s.Inject(fault); err != nil {
		t.Fatal(err)
	}
	var page lab.Page
	for !bytes.Contains(page.Body, []byte(`"alertname":"MySQLDown"`)) {
		if page, err = l.Page(ctx, s.Namespace, "firing", page.Received); err != nil {
			t.Fatal(err)
		}
	}
	log, err := os.ReadFile(filepath.Join(s.Logs, "accounts.log"))
	if err != nil || !bytes.Contains(log, []byte(":3306: connect: connection refused")) {
		t.Errorf("accounts did not log the refused connections: %v\n%s", err, log)
	}

	if err := s.Repair(fault); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Page(ctx, s.Namespace, "resolved", page.Received); err != nil {
		t.Fatal(err)
	}
}

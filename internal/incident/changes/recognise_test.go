package changes_test

import (
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/incident/changes"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/internal/incident/topology"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// claims names the readers that take a file for theirs.
func claims(head []byte) string {
	var names []string
	if changes.Recognise(head) {
		names = append(names, "changes")
	}
	if metrics.Recognise(head) {
		names = append(names, "metrics")
	}
	if topology.Recognise(head) {
		names = append(names, "topology")
	}
	return strings.Join(names, " ")
}

func TestAFileHasOneReaderAtMost(t *testing.T) {
	for want, files := range map[string][]string{
		"changes": {
			"time,service,version\n@,cart,2\n",
			"time,service,from,to,author\n@,cart,1,2,ops\n",
			"time,service,release\n@,cart,2\n",
			"time,service,deployment_id\n@,cart,2\n",
			`{"time":"@","service":"cart","type":"rollback","message":"undo"}`,
			`[{"service":"cart","deployed_at":"@"},{"serv`,
		},
		"metrics": {
			"time,service,metric,value,version\n@,cart,cpu,1,2\n",
			"time,client,server\n@,1,2\n",
			"Time,deployments,errors\n@,1,2\n2026-03",
		},
		"topology": {"source,target,calls\nweb,cart,3\n"},
		"": {
			"",
			"# Runbook\n\nCheck the time, service, version and so on.\n",
			`{"title":"Slow","service":"cart","started_at":"@","description":"p95 is up"}`,
			"title: Slow\nservice: cart\nrecent_deployment:\n  service: cart\n  deployed_at: @\n",
			`{"time":"@","level":"info","service":"cart","version":"2","msg":"deployed"}`,
			`{"time":"@","service":"cart","version":"2","message":"started"}`,
			"time,service,level,message\n@,cart,info,started\n",
			"timestamp,src,dst,action,bytes\n@,192.0.2.1,192.0.2.2,deny,60\n",
			`{"apiVersion":"v1","items":[{"kind":"Deployment","metadata":{"creationTimestamp":"@","labels":{"app":"cart"}}}]}`,
			`{"version":"4","alerts":[{"labels":{"service":"cart"},"startsAt":"@"}]}`,
		},
	} {
		for _, file := range files {
			if got := claims([]byte(strings.ReplaceAll(file, "@", "2026-03-01T10:00:00Z"))); got != want {
				t.Errorf("%q is claimed by %q, want %q", file, got, want)
			}
		}
	}
}

// TestPublicIncidents takes the first file of each name in each data set.
func TestPublicIncidents(t *testing.T) {
	root := testenv.Data(t, "incidents")
	seen := map[string]bool{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		set, _, _ := strings.Cut(name, "/")
		if err == nil && !entry.IsDir() && !seen[set+entry.Name()] {
			seen[set+entry.Name()] = true
			checkPublicFile(t, filepath.Join(root, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func checkPublicFile(t *testing.T, path string) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			t.Fatal(err)
		}
	}
	head, err := io.ReadAll(io.LimitReader(r, 256<<10))
	if err != nil {
		t.Fatal(err)
	}
	whole, want := io.MultiReader(strings.NewReader(string(head)), r), ""
	switch name := filepath.Base(path); {
	case strings.HasPrefix(name, "metrics"):
		want = "metrics"
		_, err = metrics.ReadCSV(whole, timestamp.Locale{})
	case strings.HasPrefix(name, "topology"):
		want = "topology"
		_, err = topology.ReadCSV(whole)
	}
	if got := claims(head); got != want || err != nil {
		t.Errorf("%s is claimed by %q, want %q; reading it gave %v", path, got, want, err)
	}
}

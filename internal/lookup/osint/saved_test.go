package osint_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/inteltest"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// Package intel checks its reading of each saved reply against the published
// values. Here the records must say all that it read, and nothing else.
func TestSavedRegistryReplies(t *testing.T) {
	for _, set := range []struct {
		protocol, glob string
		files          int
		registered     bool
	}{
		{"rdap", "replies/domain-*", 4, true},
		{"whois", "domain/*", 105, true},
		{"whois", "notfound/*", 44, false},
	} {
		files, _ := filepath.Glob(testenv.Data(t, set.protocol, set.glob))
		if len(files) != set.files {
			t.Fatalf("%s: %d files, want %d", set.glob, len(files), set.files)
		}
		for _, file := range files {
			name := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), "domain-")
			name = strings.Replace(name, "unregistered", "likexian-have-no-money-to-register", 1)
			read, result := replay(t, set.protocol, name, file)
			got := intel.Registration{Protocol: read.Protocol, Registered: count(result, record.Unregistered) == 0}
			for _, r := range result.Records {
				got = with(got, r)
			}
			if facts(t, result); got.Registered != set.registered || !same(got, *read) {
				t.Errorf("%s: %+v, want %+v", file, got, *read)
			}
		}
	}
}

func replay(t *testing.T, protocol, name, file string) (*intel.Registration, record.Result) {
	reply, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	server := inteltest.Start()
	defer server.Close()
	server.Set(name, inteltest.Record{Raw: map[string]string{protocol: string(reply)}})
	answer, err := intel.New(server.Getenv, fetch.New(fetch.Options{})).Registration.Lookup(t.Context(), indicator.Indicator{Type: indicator.Domain, Value: name})
	if err != nil {
		t.Fatal(err)
	}
	return answer.Registration, lookup(t, sources(server.Env(), fetch.Options{}).Registration, "www."+name)
}

func with(g intel.Registration, r record.Record) intel.Registration {
	dates := map[record.Kind]*time.Time{record.Created: &g.Created, record.Updated: &g.Updated, record.Expires: &g.Expires}
	switch {
	case dates[r.Kind] != nil && r.Data == r.Time.Format(time.DateOnly):
		*dates[r.Kind] = r.Time
	case r.Kind == record.Registrar:
		g.Registrar = r.Data
	case r.Kind == record.Status:
		g.Status = append(g.Status, r.Data)
	case r.Kind == record.NameServer:
		g.NameServers = append(g.NameServers, r.Data)
	}
	return g
}

func same(a, b intel.Registration) bool {
	return a.Created.Equal(b.Created) && a.Updated.Equal(b.Updated) && a.Expires.Equal(b.Expires) &&
		a.Registrar == b.Registrar && slices.Equal(a.Status, b.Status) && slices.Equal(a.NameServers, b.NameServers)
}

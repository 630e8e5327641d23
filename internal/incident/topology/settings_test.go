package topology_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/incident/topology"
)

func TestSettings(t *testing.T) {
	for _, test := range []struct{ file, content, want string }{
		{
			"web.json", "{\n \"port\": 8080,\n \"cart\": {\n  \"url\": \"http://192.0.2.5:7070/v1\"\n },\n \"cache\": {\n  \"host\": \"kv\",\n  \"port\": 6379\n }\n}",
			"4 cart.url 192.0.2.5:7070; 8 cache.port kv:6379 cache; 2 port :8080 listens",
		},
		{".env", "export DATABASE_URL=postgresql://app:hunter2@db.example:5432/shop\nCORS_ORIGIN=https://shop.example\nTIMEOUT=30", "1 DATABASE_URL db.example:5432 postgres"},
		{
			"compose.yaml", "services:\n  web:\n    image: web:22\n    ports:\n      - 80:8080\n    environment:\n      - CART_ADDR=cart:7070 # not db:5432\n",
			"7 services.web.environment.CART_ADDR cart:7070",
		},
		{"nginx.conf", "upstream api {\n  server 192.0.2.1:81;\n}\nserver {\n  listen 192.0.2.9:80;\n}", "2 upstream.server 192.0.2.1:81; 5 server.listen 192.0.2.9:80 listens"},
		{"Caddyfile", "site {\n\treverse_proxy a:81 b:82\n}", "2 site.reverse_proxy a:81; 2 site.reverse_proxy b:82"},
		{"pool.ini", "[databases]\nshop = host=192.0.2.3 port=5433\n[pool]\nlisten_port = 6432\n", "2 databases.shop 192.0.2.3:5433; 4 pool.listen_port :6432 listens"},
		{"jobs.yaml", "cron: 10:30\nratio: 16:90\nnote: see you\npassword: ab:1234\napi_key: cd:5678", ""},
	} {
		var got []string
		for _, s := range topology.Settings(test.file, test.content) {
			said := strings.TrimSpace(fmt.Sprint(s.Line, " ", strings.Join(s.Keys, "."), " ", s.Address, " ", s.Technology))
			if s.Listens {
				said += " listens"
			}
			got = append(got, said)
		}
		if strings.Join(got, "; ") != test.want || !topology.IsConfiguration(test.file) {
			t.Errorf("%s: got %q, want %q", test.file, got, test.want)
		}
	}
}

func TestEachManifestInAFileHasItsOwnOwner(t *testing.T) {
	const manifest = "metadata:\n  name: %s\nspec:\n  env:\n    - name: PEER\n      value: %s:80\n"
	found := topology.Settings("k8s/all.yaml", fmt.Sprintf(manifest+"---\n"+manifest, "web", "cart", "cart", "stock"))
	if len(found) != 2 || fmt.Sprint(found[0].Owners, found[1].Owners) != "[k8s all web] [k8s all cart]" {
		t.Errorf("got %+v", found)
	}
}

func TestWhatIsNoConfiguration(t *testing.T) {
	for _, file := range []string{"package-lock.json", "config/dev.yaml", "deploy/prometheus.yml", "main.go"} {
		if topology.IsConfiguration(file) {
			t.Errorf("%s would be read", file)
		}
	}
}

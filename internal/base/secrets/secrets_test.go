package secrets_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/dev/testenv"
)

func Example() {
	fmt.Println(secrets.Mask("dial postgres://app:" + "opensesame@db.example.com/shop: token expired"))
	// Output: dial postgres://app:[masked]@db.example.com/shop: token expired
}

// filler returns n characters that look generated.
func filler(n int) string { return strings.Repeat("aB3dE6gH9", n)[:n] }

// marked lists texts with each credential between « and ».
func marked() []string {
	texts := []string{
		`user=bob password=«§» ok`, `DB_PASSWORD=«plain»`, `PGPASSWORD='«two words»' psql`, `pwd=«§»;Database=x`,
		`password = «§»`, `password=«a&b;c,d», next`, `(token=«§»)`, `:password => "«§»"`, `dbPass=«1234»`,
		"db:\n  password: «correct horse battery»\n  port: 1", `login with password: «plain»`, `X-Api-Key: «§»`,
		`Incorrect API key: «§» given`, `{User:bob Password:«§»}`, `client_secret: «plain»`,
		`{"password":"«a\"b»","n":1}`, `{"body":"{\"apiKey\": \"«a\\\"b»\",\"n\":1}"}`, `{'secret': '«§»'}`,
		`{"password":"«cut off»`, `"GET /?a=1&access_token=«§»&b=2 HTTP/1.1"`, `/?user[password]=«§»&b=2`,
		`next=%2F%3Fa%3D1%26pwd%3D«§»%26b%3D2`, `%7B%22token%22%3A%22«§»%22%7D`, `/blob?sv=1&sig=«§§»`,
		`<password>«§»</password>`, `{"name":"DB_PASSWORD","value":"«§»"}`, "- name: API_TOKEN\n  value: «§»",
		`app --verbose --password «§» --port 1`, `app --api-key="«§»"`, `app -v --token '«§»'`, `mysql -u root -p«§» shop`,
		`curl -s -u bob:«§» https://example.com`, `sshpass -p «§» ssh -p 22 host`, `net user bob «§» /add`,
		`redis-cli -h db -a «§» ping`, `docker login -u bob -p «§»`, `ConvertTo-SecureString "«§»" -AsPlainText`,
		`CREATE USER bob IDENTIFIED BY '«§»';`, `Authorization: Bearer «§»`, `authorization: Basic «Ym9iOng=»`,
		`"Authorization": ["Token «§»"]`, `Authorization: «§§» sent`, `Authorization: Digest username="bob", response="«§§»"`,
		`Cookie: sid=«§»; theme=«dark»`, `Set-Cookie: sid=«§»; Path=/; HttpOnly`,
		`redis://:«§»@cache:6379`, `https://bob:«p@ss»@example.com/a@b`, `https://«§§»@example.com/r.git`, `app:«§»@tcp(db:3306)/x`,
		"-----BEGIN RSA PRIVATE" + " KEY-----\n«§\n§==»\n-----END RSA PRIVATE KEY-----\nafter",
		`"-----BEGIN PRIVATE` + ` KEY-----\n«§\n§»\n-----END PRIVATE KEY-----\n"`,
		"saw «ey" + "J§.ey" + "J§.§».", "«AK" + "IA" + strings.Repeat("Q7", 8) + "»", "https://hooks.slack" + ".com/services/«T01/B02/§§»",
		`password=«§»' OR '1'='1`, `password=«x»%27+UNION+SELECT+1--&a=b`,
	}
	for _, prefix := range []string{"ghp_", "github_pat_", "glpat-", "xoxb-1", "sk-", "sk-or-v1-", "gsk_", "nvapi-", "AIza", "sk_live_", "hf_"} {
		texts = append(texts, "rejected «"+prefix+filler(35)+"» twice")
	}
	for i := range texts {
		texts[i] = strings.ReplaceAll(texts[i], "§", filler(12))
	}
	return texts
}

func TestMaskRemovesOnlyTheCredential(t *testing.T) {
	credential := regexp.MustCompile(`«[^»]*»`)
	for _, text := range marked() {
		in, want := strings.NewReplacer("«", "", "»", "").Replace(text), credential.ReplaceAllString(text, "[masked]")
		if got := secrets.Mask(in); got != want {
			t.Errorf("Mask(%q)\n got %q\nwant %q", in, got, want)
		}
		if !secrets.Contains(in) || secrets.Contains(want) {
			t.Errorf("Contains does not tell %q from %q", in, want)
		}
	}
}

func TestMaskKeepsEvidence(t *testing.T) {
	for _, in := range []string{
		"Failed password for root from 203.0.113.9 port 22 ssh2",
		"refused; set OPENAI_API_KEY to a valid key", "set DB_PASSWORD in the environment", "export GITHUB_TOKEN and try again",
		"bob : TTY=pts/0 ; PWD=/home/x ; USER=root ; COMMAND=/usr/bin/passwd bob", "OLDPWD=/tmp",
		"cat: /etc/passwd: Input/output error", "GET /?f=../../etc/passwd%3A0", "passwd: password updated successfully",
		"bob ALL=(ALL) NOPASSWD:/usr/bin/python3", "pam_unix(passwd:chauthtok): password changed for bob",
		"sha256=" + strings.Repeat("9f2c", 16), "01K5ZQ8Y7M3N4P5Q6R7S8T9V0W", "commit 3f2a9c1d",
		"tokens: 512", "max_token=4096", "token expired", "invalid token: expired", "bad token: signature is invalid",
		`failed to get secret: secrets "db" not found`, `job:token:rate5m{job="a"}`, `vault_token_count{type="x"} 3`,
		"arn:aws:secretsmanager:eu-west-1:111122223333:secret:prod-db-1a2b3c4d5e6f", "(using password: YES)",
		"DB_PASSWORD:  <set to the key 'pw' in secret 'db'>", "password=${DB_PASSWORD}", "password=***", "password=[mas…", "password= user=bob",
		`"GET /?token=" 200 "-"`, `{"password":null,"secret":{"a":1}}`, "bypass=cache", "pass=12 fail=0", `{"scan_pass":3}`, "--- PASS: TestLogin (0.1s)",
		"password=' OR '1'='1", "password=%27%20OR%201%3D1--", "authorization: denied by policy", "Bearer token missing",
		"ssh -p 22 host", "mysql -u root -p shop", "net user bob /add", "psql --no-password shop", "docker login --password-stdin x",
		"https://example.com:8443/a@b", "disk-usage-alert-for-production-1", "-----BEGIN PUBLIC KEY-----\nAAAA",
	} {
		if got := secrets.Mask(in); got != in {
			t.Errorf("Mask(%q) = %q", in, got)
		}
	}
}

func TestMaskKnown(t *testing.T) {
	const key = "open sesame/+?>>42"
	for in, want := range map[string]string{
		"bad " + key + "!":                             "bad [masked]!",
		"/v1/" + url.PathEscape(key):                   "/v1/[masked]",
		"q=" + url.QueryEscape(key):                    "q=[masked]",
		base64.StdEncoding.EncodeToString([]byte(key)): "[masked]",
		"a table, password=other":                      "a table, password=[masked]",
	} {
		if got := secrets.MaskKnown(in, "", "a", "mask", key[:6], key); got != want {
			t.Errorf("MaskKnown(%q) = %q, want %q", in, got, want)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		in := base64.URLEncoding.EncodeToString([]byte(user + key + "\n"))
		if got := secrets.MaskKnown(in, key); len(got) > len(in)-len(key)+len("[masked]") {
			t.Errorf("MaskKnown(%q) = %q", in, got)
		}
	}
}

func TestMaskJSON(t *testing.T) {
	const doc = `{ "z": 1.50, "password" : "«a b»", "tokens": 512, "token": 7, "PWD": "/home/x", "note": "caf\u00e9",
	"secret": {"id": "db"}, "api_key": ["«one»", "«two»"], "line": "<a> pwd=«x1»\n",
	"Authorization": ["Bearer «abc»"], "env": [{"name": "DB_PASS", "value": "«x1»"}, {"value": "kept"}] }`
	got, err := secrets.MaskJSON([]byte(strings.NewReplacer("«", "", "»", "").Replace(doc)))
	if want := regexp.MustCompile(`«[^»]*»`).ReplaceAllString(doc, "[masked]"); err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
	if _, err := secrets.MaskJSON([]byte(`{"a":"b`)); err == nil {
		t.Error("a cut document was accepted")
	}
}

func TestPublicLogsAreLeftAlone(t *testing.T) {
	files, err := filepath.Glob(testenv.Data(t, "logs", "*", "*.*"))
	if err != nil {
		t.Fatal(err)
	}
	lines, changed := 0, 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			if lines++; secrets.Contains(line) {
				changed++
				t.Logf("%s: %s", filepath.Base(file), secrets.Mask(line))
			}
		}
	}
	t.Logf("%d of %d lines changed", changed, lines)
	if lines == 0 || changed*1000 > lines {
		t.Error("want at most one line in a thousand changed")
	}
}

func FuzzMask(f *testing.F) {
	for _, text := range marked() {
		f.Add(strings.NewReplacer("«", "", "»", "").Replace(text))
	}
	f.Add(`cmd="echo 'a:b' | chpasswd" -p \"x`)
	f.Fuzz(func(t *testing.T, in string) {
		got := secrets.Mask(in)
		if secrets.Contains(got) || secrets.Contains(in) != (got != in) {
			t.Errorf("Contains disagrees with Mask(%q) = %q", in, got)
		}
		doc, _ := json.Marshal(map[string]string{in: in})
		if out, err := secrets.MaskJSON(doc); err != nil || !json.Valid(out) {
			t.Errorf("MaskJSON(%s) = %s, %v", doc, out, err)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	const line = "Mar  3 10:00:01 web sshd[812]: Failed password for root from 203.0.113.9 port 4022 ssh2"
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		secrets.Mask(line)
	}
}

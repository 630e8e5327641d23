package logs_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/read/logs"
)

func public(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(testenv.Data(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// A key names the group that a record counts in, or none.
type key func(*logs.Record) string

func by(name string) key { return func(r *logs.Record) string { return values(r, name) } }

func format(r *logs.Record) string { return string(r.Format) }

func client(r *logs.Record) string { return r.SrcIP.String() }

func program(r *logs.Record) string { return string(r.Program) }

func authKind(r *logs.Record) string {
	if r.Auth.Kind == "" {
		return ""
	}
	return fmt.Sprint(r.Auth.Kind, ":", r.Auth.Outcome)
}

// only counts by k the records for which test gives a value that ends in suffix.
func only(test key, suffix string, k key) key {
	return func(r *logs.Record) string {
		if strings.HasSuffix(test(r), suffix) {
			return k(r)
		}
		return ""
	}
}

// tally writes the total, the number of groups, and the groups by size.
func tally(counts map[string]int) string {
	delete(counts, "")
	total, list := 0, ""
	for _, k := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		total += counts[k]
		list += fmt.Sprintf(" %s=%d", k, counts[k])
	}
	return fmt.Sprintf("%d in %d:%s ", total, len(counts), list)
}

// The figures were counted by other programs, and come with the data.
func TestPublicCounts(t *testing.T) {
	failures, logins := only(authKind, "ssh-password:failure", client), only(authKind, ":success", client)
	scanner := func(k key) key { return only(client, "183.60.244.30", k) }
	for _, c := range []struct {
		file string
		key  key
		want string
	}{
		{"server/auth.log", format, "3506 in 1: syslog=3506"},
		{"server/auth.log", failures, "196 in 10:"},
		{"server/auth.log", logins, "160 in 4: 85.245.107.41=110 24.151.103.17=47 95.93.96.191=2 127.0.0.1=1"},
		{"server/auth.log", only(authKind, "ssh-none:failure", format), "0 in 0:"},
		{"server/access.log", client, "5000 in 965: 66.249.73.135=279 75.97.9.59=273 46.105.14.53=208"},
		{"server/access.log", by("sc-status"), "5000 in 7: 200=4450 304=305 301=113 404=108 206=21 500=2 403=1"},
		{"server/iis.log", client, "210 in 12: 183.60.244.30=192 157.55.39.146=7"},
		{"server/iis.log", scanner(by("cs-uri-stem")), "192 in 108:"},
		{"server/iis.log", scanner(by("sc-status")), "192 in 2: 404=190 200=2"},
		{"loghub/OpenSSH_2k.log", format, "2000 in 1: syslog=2000"},
		{"loghub/OpenSSH_2k.log", failures, "520 in 23:"},
		{"loghub/OpenSSH_2k.log", logins, "1 in 1: 119.137.62.142=1"},
		{"loghub/OpenSSH_2k.log", only(authKind, "ssh-none:failure", format), "4 in 1:"},
		{"loghub/Apache_2k.log", format, "2000 in 1: web-error=2000"},
		{"loghub/HDFS_2k.log", format, "2000 in"},
		{"loghub/HealthApp_2k.log", format, "2000 in"},
		{"loghub/OpenStack_2k.log", format, "2000 in"},
		{"loghub/Thunderbird_2k.log", format, "2000 in"},
		{"loghub/Windows_2k.log", format, "2000 in"},
		{"loghub/Zookeeper_2k.log", format, "2000 in"},
		{"formats/apache-error.log", format, "5 in 1: web-error=5"},
		{"formats/apache-variants.log", format, "9 in 2: access=7 web-error=2"},
		{"formats/auditd-out-of-order.log", by("serial"), "17 in 5:"},
		// One line has no audit(time:serial).
		{"formats/auditd-rhel7.log", format, "50 in 2: auditd=49"},
		{"formats/auditd-rhel7.log", only(format, "auditd", func(r *logs.Record) string { return r.Time.String() + values(r, "serial") }), "49 in 46:"},
		{"formats/cef-paloalto.log", format, "1 in 1: cef=1"},
		{"formats/cef-unifi.log", format, "4 in 1: cef=4"},
		{"formats/cloudtrail-events.jsonl", by("eventName"), "2 in 2: ConsoleLogin=1 GetCallerIdentity=1"},
		{"formats/cloudtrail-records.json", by("eventType"), "2 in 1: AwsCloudTrailInsight=2"},
		{"formats/iis10-cookies.log", by("c-ip"), "3 in 1: 222.222.222.222=3"},
		{"formats/iis6.log", by("c-ip"), "12 in 3: 22.22.22.200=9"},
		{"formats/iptables-ufw.log", client, "49 in 3: 62.34.17.168=17 127.0.0.1=16 127.0.0.2=16"},
		{"formats/iptables-ufw.log", by("dst_port"), "49 in 33:"},
		{"formats/iptables-ufw.log", func(r *logs.Record) string { return fmt.Sprint(strings.Contains(values(r, "prefix"), "[UFW")) }, "49 in 2: true=32"},
		{"formats/journald-spaced.jsonl", program, "2 in 1: python=2"},
		{"formats/journald-ubuntu16.jsonl", func(r *logs.Record) string { return cmp.Or(values(r, "SYSLOG_IDENTIFIER"), "none") }, "rtkit-daemon=197 NetworkManager=40 dhclient=12"},
		{"formats/journald-ubuntu16.jsonl", format, "289 in 1: journald=289"},
		{"formats/leef-trendmicro.log", format, "2 in 1: leef=2"},
		{"formats/nginx-access.log", format, "19 in 1: access=19"},
		{"formats/nginx-error.log", by("level"), "19 in 1: error=19"},
		{"formats/nginx-variants.log", format, "9 in 2: access=8 web-error=1"},
		{"formats/suricata-eve.jsonl", only(format, "suricata", by("event_type")), "4 in 3: alert=2 flow=1 stats=1"},
		{"formats/syslog-3164-cisco-asa.log", program, "100 in 1: ASA=100"},
		{"formats/syslog-5424-sshd.log", authKind, "10 in 1: ssh-invalid-user:failure=10"},
		{"formats/syslog-5424-structured.log", format, "3 in 1: syslog=3"},
		{"formats/syslog-iso-rsyslog.log", format, "5 in 1: syslog=5"},
		{"formats/syslog-secure-rocky9.log", format, "545 in 1: syslog=545"},
		{"formats/syslog-secure-rocky9.log", authKind, "ssh-invalid-user:failure=134"},
		{"formats/syslog-secure-rocky9.log", logins, "2 in"},
		{"formats/syslog-sshd-variants.log", program, "24 in 2: sshd=23 sshd-session=1"},
		{"formats/syslog-sshd-variants.log", authKind, "7 in 3: ssh-invalid-user:failure=4 pam:failure=2 ssh-password:failure=1"},
		{"formats/windows-4625.xml", by("EventID"), "6 in 1: 4625=6"},
		{"formats/windows-event.json", by("EventID"), "1 in 1: 4688=1"},
		{"formats/zeek-conn.log", client, "92 in 1: 192.168.2.76=92"},
		{"formats/zeek-mixed.jsonl", format, "20 in 1: zeek=20"},
		{"formats/zeek-mixed.jsonl", by("id.orig_h"), "10.122.196.204=5 192.249.113.37=4 127.0.0.1=3"},
		{"formats/zeek-ssh.log", format, "22 in 1: zeek=22"},
		{"formats/zeek-ssh.log", client, "192.168.2.1=12"},
		{"../evtx/application-no-crc32.evtx", by("EventID"), "17 in 16: 1003=2 1=1 102=1 105=1"},
		{"../evtx/security-1-record.evtx", by("EventID"), "1 in 1: 1102=1"},
		{"../evtx/security-new-user.evtx", by("EventID"), "4 in 3: 4732=2 4720=1 4728=1"},
		{"../evtx/security-short.evtx", by("EventID"), "7 in 6: 5152=2 4611=1 4625=1 4673=1"},
		{"../evtx/security.evtx", by("EventID"), "4907=620 4624=583 4672=459 5058=102"},
		{"../evtx/system.evtx", by("EventID"), "16=394 1=211 1014=160 32=150"},
	} {
		counts := map[string]int{}
		each(t, public(t, "logs/"+c.file), logs.Options{}, func(r *logs.Record) { counts[c.key(r)]++ })
		if got := tally(counts); !strings.Contains(" "+got, " "+c.want+" ") {
			t.Errorf("%s: got %.200s, want %s", c.file, got, c.want)
		}
	}
}

func TestPublicFailuresWithRepeats(t *testing.T) {
	for file, want := range map[string]string{
		"logs/server/auth.log":       "217 in 10: 24.151.103.17=157 181.25.201.155=12 181.25.206.27=12 ",
		"logs/loghub/OpenSSH_2k.log": "528 in 23: 183.62.140.253=286 187.141.143.180=80 103.99.0.122=46 ",
	} {
		counts := map[string]int{}
		each(t, public(t, file), logs.Options{}, func(r *logs.Record) {
			counts[only(authKind, "ssh-password:failure", client)(r)] += r.Repeat
		})
		if got := tally(counts); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
}

func TestPublicBurst(t *testing.T) {
	failures, logins, got := 0, 0, ""
	each(t, public(t, "logs/server/auth.log"), logs.Options{}, func(r *logs.Record) {
		switch {
		case client(r) != "24.151.103.17":
		case r.Line == 3180:
			got = fmt.Sprint(failures, logins, " ", r.Time.Format(time.Stamp), " ", string(r.User), " ", r.Auth.Outcome)
		case r.Auth.Outcome == logs.Success:
			logins++
		case r.Auth.Kind == logs.SSHPassword && string(r.User) == "elastic_user_0" && r.Time.Format(time.Stamp) >= "Mar 30 15:54:19":
			failures += r.Repeat
		}
	})
	if want := "147 46 Mar 30 16:01:36 elastic_user_0 success"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPublicTimes(t *testing.T) {
	for file, want := range map[string]string{
		"logs/server/auth.log":       "Mar 27 13:06:56 to Mar 30 23:55:36",
		"logs/server/access.log":     "May 17 10:05:00 to May 19 03:05:59, 2451 out of order",
		"logs/loghub/OpenSSH_2k.log": "Dec 10 06:55:46 to Dec 10 11:04:45",
	} {
		var times []time.Time
		early := 0
		input := public(t, file)
		each(t, input, logs.Options{}, func(r *logs.Record) {
			if len(times) > 0 && r.Time.Before(times[len(times)-1]) {
				early++
			}
			times = append(times, r.Time)
		})
		slices.SortFunc(times, time.Time.Compare)
		got := fmt.Sprintf("%s to %s, %d out of order", times[0].Format(time.Stamp), times[len(times)-1].Format(time.Stamp), early)
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
		if !slices.Equal(inParallel(input, 4096), inParallel(input, 0)) {
			t.Errorf("%s: the size of the chunks changes the records", file)
		}
	}
}

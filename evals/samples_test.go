package evals

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps"
)

func TestLabelledLogsAreScoredBySet(t *testing.T) {
	const cleared = `{"EventID":1102,"Channel":"Security","Computer":"pc1","Provider_Name":"Microsoft-Windows-Eventlog"}` + "\n"
	dir := t.TempDir()
	for name, content := range map[string]string{
		"guess.log":         strings.Repeat("Mar  3 10:00:01 web sshd[7]: Failed password for root from 203.0.113.9 port 22 ssh2\n", 30),
		"quiet.log":         "Mar  3 10:00:01 web backup[7]: copied the teapot\n",
		"cleared.evtx.json": cleared,
		"cleared.json":      cleared,
		"rule.yml":          "title: Teapot\nlevel: medium\ndetection: {words: [teapot], condition: words}\n",
		sampleList: `{"file":"guess.log","set":"linux-ssh","label":"attack"}
{"file":"quiet.log","set":"linux-cron","label":"benign"}
{"file":"gone.log","set":"linux-cron","label":"attack"}

{"file":"cleared.evtx.json","set":"windows","label":"attack"}
{"file":"cleared.json","set":"windows","label":"attack"}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rt := &runtime.Runtime{Store: sessions.NewStore(t.TempDir()), Investigations: steps.All(steps.Config{})}
	for _, test := range []struct {
		options Options
		want    []Detection
	}{
		{Options{}, []Detection{
			{"linux-*", Share{1, 2}, Share{0, 1}}, {"linux-cron", Share{0, 1}, Share{0, 1}}, {"linux-ssh", Share{1, 1}, Share{}}, {"windows", Share{1, 2}, Share{}},
		}},
		{Options{Rules: []string{filepath.Join(dir, "rule.yml")}, Sets: []string{"linux-c"}}, []Detection{{"linux-cron", Share{0, 1}, Share{1, 1}}}},
	} {
		got, err := test.options.Run(t.Context(), rt, dir)
		if err != nil || !slices.Equal(got.Detections, test.want) || got.Broken() != 1 {
			t.Errorf("with %+v: got %v, %d broken, %v; want %v and one broken", test.options, got.Detections, got.Broken(), err, test.want)
		}
	}

	if err := os.WriteFile(filepath.Join(dir, sampleList), []byte("\n"+`{"file":"guess.log","label":"evil"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Run(t.Context(), rt, dir, nil); err == nil || !strings.Contains(err.Error(), sampleList+":2") {
		t.Errorf("an unknown label gave %v, want its line", err)
	}
}

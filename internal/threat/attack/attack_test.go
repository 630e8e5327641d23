package attack_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/threat/attack"
)

func ExampleLookup() {
	t, _ := attack.Lookup("t1086") // revoked
	fmt.Println(t.ID, t.Name, t.Tactics)
	// Output: T1059.001 Command and Scripting Interpreter: PowerShell [execution]
}

func TestLookup(t *testing.T) {
	for id, want := range map[string]string{
		"T1110": "T1110", "T1562.001": "T1685", "T1070.001": "T1685.005", "T9999": "", "": "",
	} {
		if got, ok := attack.Lookup(id); got.ID != want || ok != (want != "") {
			t.Errorf("Lookup(%q) = %q, %v; want %q", id, got.ID, ok, want)
		}
	}
}

func TestLicenseNamesMITRE(t *testing.T) {
	if !strings.Contains(attack.License(), "© 2025 The MITRE Corporation") {
		t.Error("the copyright line is missing")
	}
}

func TestTableAgreesWithItsSource(t *testing.T) {
	source, err := os.ReadFile(testenv.Data(t, "attack", "enterprise.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimRight(string(source), "\n"), "\n")[1:] {
		row := strings.Split(line, "\t")
		got, ok := attack.Lookup(row[0])
		if row[3] == "revoked" {
			if want, _ := attack.Lookup(row[4]); !ok || got.ID != want.ID {
				t.Errorf("%s leads to %q, want %q", row[0], got.ID, want.ID)
			}
		} else if got.ID != row[0] || !strings.HasSuffix(got.Name, row[1]) || strings.Join(got.Tactics, ",") != row[2] {
			t.Errorf("got %v for %q", got, line)
		}
	}
}

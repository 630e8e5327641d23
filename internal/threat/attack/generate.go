//go:build ignore

// Generate writes techniques.tsv from a table of ATT&CK Enterprise with a header
// and the columns id, name, tactics, status and revoked_by.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"
)

const notice = `# MITRE ATT&CK® Enterprise v19. Written by generate.go; do not edit.
# © 2025 The MITRE Corporation. This work is reproduced and distributed with the permission of The MITRE Corporation.
# The terms are in LICENSE.txt. A row is "id, name, tactics", or "revoked id, successor".
`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run generate.go enterprise.tsv")
	}
	source, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	table := []byte(notice)
	for i, line := range strings.Split(strings.TrimRight(string(source), "\n"), "\n")[1:] {
		switch row := strings.Split(line, "\t"); {
		case len(row) != 5:
			log.Fatalf("line %d has %d columns, not 5", i+2, len(row))
		case row[3] == "revoked":
			table = fmt.Appendf(table, "%s\t%s\n", row[0], row[4])
		default:
			table = fmt.Appendf(table, "%s\t%s\t%s\n", row[0], row[1], row[2])
		}
	}
	if err := os.WriteFile("techniques.tsv", table, 0o644); err != nil {
		log.Fatal(err)
	}
}

package main

import (
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/casebook/casebook/internal/dev/standin"
)

// sources [SOURCE]... serves the demo's domain on loopback until the script ends,
// and points every source at it. Those that are named refuse to answer.
func sources(ts *testscript.TestScript, negated bool, args []string) {
	if negated {
		ts.Fatalf("usage: sources [SOURCE]...")
	}
	server, err := standin.Start(standin.Demo())
	ts.Check(err)
	ts.Defer(server.Close)
	for _, source := range args {
		server.Fail(source, standin.RateLimited)
	}
	for name, value := range server.Env() {
		ts.Setenv(name, value)
	}
	ts.Setenv("CASEBOOK_RESOLVER", server.Resolver())
}

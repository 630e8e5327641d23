// Runs one of casebook's own investigations from another program: the triage of a
// file. The other three start the same way, from their own tools packages.
//
//	go run . STORE FILE
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps/file/tools"
	"github.com/casebook/casebook/steps/kit"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("give a folder for sessions, and a file")
	}
	ctx := context.Background()
	rt := runtime.Runtime{
		Store:          sessions.NewStore(os.Args[1]),
		Skills:         must(skills.Load()),
		Investigations: []runtime.Investigation{tools.Investigation(new(kit.Kit))},
	}
	request := must(tools.NewRequest(ctx, tools.DefaultOptions(os.Args[2])))
	request.Settings.Offline = true
	h := must(handoff.New(must(rt.Start(ctx, request))))
	fmt.Printf("%s: %s\n", h.Verdict.Label, h.Verdict.Summary)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

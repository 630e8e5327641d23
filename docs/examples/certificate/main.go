// A fifth investigation: is a certificate about to expire? It declares one tool
// and one step. Resume, verification, the handoff and replay come with the runtime.
//
//	go run . STORE CERTIFICATE.pem
package main

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
)

type file struct {
	Path string `json:"path"`
}

type expiry struct {
	Time     time.Time            `json:"time"`
	Evidence artifacts.EvidenceID `json:"evidence"`
}

type judgement struct {
	Report artifacts.Report `json:"report"`
}

var readExpiry = runtime.Tool[file, expiry]{Name: "read_expiry", Reach: runtime.Local}

// read is the tool's work. Only a tool touches the world, and only a tool makes evidence.
func read(_ context.Context, call *runtime.Call, f file) (expiry, error) {
	content, err := os.ReadFile(f.Path)
	block, _ := pem.Decode(content)
	if block == nil {
		return expiry{}, errors.Join(err, errors.New("it holds no certificate"))
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return expiry{}, err
	}
	seen := artifacts.Evidence{Kind: "certificate", Value: "not after " + cert.NotAfter.Format(time.DateOnly), Source: f.Path}
	return expiry{cert.NotAfter, call.Cite(seen)}, nil
}

// judge is the step. It is a pure function of its scope, so it can be run again.
func judge(s *runtime.Scope) (j judgement, _ error) {
	ends, err := readExpiry.Call(s, runtime.Input[file](s))
	if err != nil {
		j.Report.Coverage = []artifacts.Check{runtime.Gap("certificate", err)}
		j.Report.Verdict = &artifacts.Verdict{Label: "inconclusive", Abstained: true, Summary: "It could not be read."}
		return j, nil
	}
	j.Report.Examined = []artifacts.Examined{{Input: "certificate", Records: 1, Understood: 1, Checks: 1}}
	days := int(ends.Time.Sub(s.Started()).Hours() / 24)
	j.Report.Verdict = &artifacts.Verdict{
		Label: "low", Confidence: 1, Summary: fmt.Sprintf("It has %d days left.", days), Evidence: []artifacts.EvidenceID{ends.Evidence},
	}
	if days < 14 {
		j.Report.Verdict.Label = "high"
	}
	return j, nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("give a folder for sessions, and a certificate")
	}
	ctx, path := context.Background(), os.Args[2]
	rt := runtime.Runtime{Store: sessions.NewStore(os.Args[1]), Investigations: []runtime.Investigation{{
		Kind: "certificate", Input: file{}, Steps: []runtime.Step{runtime.NewStep("judge", judge)}, Tools: []runtime.Binding{readExpiry.Bind(read)},
		EarnsAllClear: true,
	}}}

	id := must(rt.Create(runtime.Request{Kind: "certificate", Title: "Expiry of " + path, Input: file{path}}))
	state := must(rt.Resume(ctx, id, runtime.Resumption{})) // as after a crash: the id is enough
	must(rt.Audit(id, state.Head))
	must(rt.Replay(ctx, must(rt.Store.Transcript(id))))
	fmt.Printf("%s", must(must(handoff.New(state)).Render(handoff.Markdown)))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

package sigma_test

import (
	"fmt"
	"log"
	"time"

	"github.com/casebook/casebook/internal/alert/sigma"
)

func Example() {
	var loader sigma.Loader
	loader.Bytes("ssh.yml", []byte(`
name: failed_login
logsource: {product: linux, service: sshd}
detection:
  keywords: [Failed password]
  condition: keywords
---
title: Password guessing
tags: [attack.t1110.001]
correlation:
  type: event_count
  rules: [failed_login]
  group-by: [src_ip]
  timespan: 1m
  condition: {gte: 3}
`))
	engine, rejected := loader.Compile()
	for _, r := range rejected {
		fmt.Println("cannot run", r)
	}

	matcher := engine.NewMatcher()
	correlator := engine.NewCorrelator(0, func(h sigma.Hit) {
		fmt.Println(h.Rule.Title, h.Rule.Techniques, h.Group[0].Value, h.Count, h.Last.Sub(h.First))
	})
	for line := range int64(4) {
		event := sigma.Event{
			Source: sigma.Source{Product: "linux", Service: "sshd"},
			Text:   []byte("Failed password for root from 203.0.113.9"),
			Fields: newFields("src_ip", "203.0.113.9"),
		}
		for _, rule := range matcher.Match(event) {
			// These come in time order, so they need no sorting.
			o := sigma.Observation{Time: time.Unix(10*line, 0), Ref: sigma.Ref{Line: line}, Rule: rule.Index, Values: matcher.AppendValues(nil, rule)}
			if err := correlator.Add(o); err != nil {
				log.Fatal(err)
			}
		}
	}
	fmt.Println(len(correlator.Close()), "gaps")
	// Output:
	// Password guessing [T1110.001] 203.0.113.9 4 30s
	// 0 gaps
}

package artifacts

// Conclusions returns what a report decides, without the sentences that say it.
// Two reports with equal conclusions differ only in wording and detail.
func (r Report) Conclusions() Report {
	c := Report{Choice: r.Choice, Indicators: r.Indicators, Lines: r.Lines}
	if v := r.Verdict; v != nil {
		c.Verdict = &Verdict{Label: v.Label, Confidence: v.Confidence, Abstained: v.Abstained, Evidence: v.Evidence}
		for _, suspect := range v.Suspects {
			c.Verdict.Suspects = append(c.Verdict.Suspects, Suspect{Service: suspect.Service})
		}
	}
	for _, f := range r.Findings {
		c.Findings = append(c.Findings, Finding{
			Signal: f.Signal, Severity: f.Severity, Count: f.Count, Entities: f.Entities, Attack: f.Attack, Evidence: f.Evidence, Story: f.Story,
		})
	}
	for _, check := range r.Coverage {
		c.Coverage = append(c.Coverage, Check{Name: check.Name, State: check.State})
	}
	if a := r.Action; a != nil {
		c.Action = &Action{Name: a.Name, Target: a.Target, Command: a.Command, NeedsApproval: a.NeedsApproval}
	}
	if r.Recommendation != nil {
		c.Recommendation = &Recommendation{Name: r.Recommendation.Name}
	}
	for _, item := range r.Items {
		c.Items = append(c.Items, Item{Name: item.Name, Label: item.Label})
	}
	for _, child := range r.Children {
		c.Children = append(c.Children, Item{Name: child.Name, Label: child.Label})
	}
	return c
}

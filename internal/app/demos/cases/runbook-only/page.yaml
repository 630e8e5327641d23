title: Search results look stale
service: search
impact_summary: No outage. One customer says that a new product is missing.
started_at: 2026-03-09T14:08:00Z
runbook_reference: search.md

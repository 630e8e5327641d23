incident_id: INC-2041
title: Checkout is slow and some orders fail
service: checkout
impact_summary: About one order in twelve fails at the payment step.
symptoms:
  - p95 latency above 2 s
  - 5xx responses from /orders
severity_hint: high
started_at: 2026-03-09T14:08:00Z
recent_deployment: search and payments were both deployed this afternoon
runbook_reference: checkout.md
ownership_team: storefront-oncall

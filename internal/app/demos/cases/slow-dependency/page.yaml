title: Storefront latency above objective
service: storefront
symptoms: [pages load slowly, no errors]
started_at: 2026-03-09T14:09:00Z

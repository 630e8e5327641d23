title: The printer is out of toner
service: print-queue
started_at: 2026-03-09T14:08:00Z
recent_deployment: search v2.7.1

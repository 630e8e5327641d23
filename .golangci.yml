version: "2"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/casebook/casebook]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local|LoadLocation|Time\.Local)$
          msg: steps and handoffs take their times from the transcript
        - pattern: ^intel\.New$
          msg: a step may read the list of services, but asks them only through a tool
    depguard:
      rules:
        pure:
          files: ["**/steps/*/*.go", "**/steps/internal/*/*.go", "**/steps/*/internal/calls/*.go", "**/handoff/*.go", "!$test"]
          list-mode: strict
          allow:
            - bytes$
            - cmp$
            - embed$
            - encoding/json$
            - html/template$
            - errors$
            - fmt$
            - io$
            - iter$
            - maps$
            - math$
            - net/netip$
            - path$
            - regexp$
            - slices$
            - strconv$
            - strings$
            - sync$
            - text/tabwriter$
            - time$
            - unicode
            - github.com/casebook/casebook/internal/incident/anomaly$
            - github.com/casebook/casebook/internal/incident/cause$
            - github.com/casebook/casebook/internal/threat/attack$
            - github.com/casebook/casebook/internal/alert/detect/digest$
            - github.com/casebook/casebook/internal/alert/follow$
            - github.com/casebook/casebook/internal/alert/activity$
            - github.com/casebook/casebook/internal/lookup/intel$
            - github.com/casebook/casebook/internal/lookup/osint/record$
            - github.com/casebook/casebook/internal/file/sample/trait$
            - github.com/casebook/casebook/internal/threat/indicator$
            - github.com/casebook/casebook/internal/incident/kube/fault$
            - github.com/casebook/casebook/internal/threat/netscope$
            - github.com/casebook/casebook/internal/base/secrets$
            - github.com/casebook/casebook/internal/read/timestamp$
            - github.com/casebook/casebook/internal/report/stix$
            - github.com/casebook/casebook/internal/base/text$
            - github.com/casebook/casebook/internal/report/typeset$
            - github.com/casebook/casebook/internal/base/walk$
            - github.com/casebook/casebook/runtime$
            - github.com/casebook/casebook/sessions
            - github.com/casebook/casebook/steps/internal/answer$
            - github.com/casebook/casebook/steps/internal/lookup$
            - github.com/casebook/casebook/steps/internal/memory$
            - github.com/casebook/casebook/steps/internal/survey$
            - github.com/casebook/casebook/steps/file$
            - github.com/casebook/casebook/transcripts$
            - github.com/casebook/casebook/verifiers$
            - github.com/casebook/casebook/steps/alert/internal/calls$
            - github.com/casebook/casebook/steps/file/internal/calls$
            - github.com/casebook/casebook/steps/incident/internal/calls$
            - github.com/casebook/casebook/steps/osint/internal/calls$
        storage:
          files: ["**/transcripts/*.go", "**/checkpoints/*.go", "**/sessions/artifacts/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: the lowest layer imports nothing above it}
          allow:
            - github.com/casebook/casebook/internal/
            - github.com/casebook/casebook/sessions/artifacts$
        state:
          files: ["**/sessions/*.go", "**/verifiers/*.go", "**/skills/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "sessions, verifiers and skills import only the layer below"}
          allow:
            - github.com/casebook/casebook/checkpoints$
            - github.com/casebook/casebook/internal/
            - github.com/casebook/casebook/sessions/artifacts$
            - github.com/casebook/casebook/transcripts$
        runtime:
          files: ["**/runtime/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/evals, desc: the runtime knows no domain}
            - {pkg: github.com/casebook/casebook/handoff, desc: the runtime knows no domain}
            - {pkg: github.com/casebook/casebook/steps, desc: the runtime knows no domain}
        tools:
          files: ["**/steps/**/tools/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/evals, desc: tools sit below evals}
            - {pkg: github.com/casebook/casebook/handoff, desc: tools make evidence and no handoff}
        # Inside internal/, a folder may import itself and the rows below its own.
        # Only app and store know of sessions. See docs/architecture.md.
        internal-incident:
          files: ["**/internal/incident/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/incident imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/incident/
            - github.com/casebook/casebook/internal/lookup/
            - github.com/casebook/casebook/internal/read/
            - github.com/casebook/casebook/internal/client/
            - github.com/casebook/casebook/internal/threat/
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/sessions/artifacts$
        internal-alert:
          files: ["**/internal/alert/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/alert imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/alert/
            - github.com/casebook/casebook/internal/lookup/
            - github.com/casebook/casebook/internal/read/
            - github.com/casebook/casebook/internal/client/
            - github.com/casebook/casebook/internal/threat/
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/sessions/artifacts$
        internal-file:
          files: ["**/internal/file/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/file imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/file/
            - github.com/casebook/casebook/internal/lookup/
            - github.com/casebook/casebook/internal/read/
            - github.com/casebook/casebook/internal/client/
            - github.com/casebook/casebook/internal/threat/
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/sessions/artifacts$
        internal-store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/store imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/store/
            - github.com/casebook/casebook/internal/lookup/
            - github.com/casebook/casebook/internal/read/
            - github.com/casebook/casebook/internal/client/
            - github.com/casebook/casebook/internal/threat/
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/runtime$
            - github.com/casebook/casebook/sessions
            - github.com/casebook/casebook/transcripts$
        internal-report:
          files: ["**/internal/report/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/report imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/report/
            - github.com/casebook/casebook/internal/lookup/
            - github.com/casebook/casebook/internal/read/
            - github.com/casebook/casebook/internal/client/
            - github.com/casebook/casebook/internal/threat/
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/sessions/artifacts$
        internal-lookup:
          files: ["**/internal/lookup/**", "!**/steps/internal/lookup/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/lookup imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/lookup/
            - github.com/casebook/casebook/internal/read/
            - github.com/casebook/casebook/internal/client/
            - github.com/casebook/casebook/internal/threat/
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/sessions/artifacts$
        internal-read:
          files: ["**/internal/read/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/read imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/read/
            - github.com/casebook/casebook/internal/threat/
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/sessions/artifacts$
        internal-client:
          files: ["**/internal/client/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/client imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/client/
            - github.com/casebook/casebook/internal/threat/
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/sessions/artifacts$
        internal-threat:
          files: ["**/internal/threat/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/threat imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/threat/
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/sessions/artifacts$
        internal-base:
          files: ["**/internal/base/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/casebook/casebook/, desc: "internal/base imports only the rows below its own"}
          allow:
            - github.com/casebook/casebook/internal/base/
            - github.com/casebook/casebook/sessions/artifacts$
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(steps/(internal/)?[^/]+|steps/[^/]+/internal/calls|handoff)/[^/]+\.go$
      - linters: [forbidigo]
        path: _test\.go$
      - linters: [errcheck]
        text: fmt\.Fprint

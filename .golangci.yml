version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    forbidigo:
      forbid:
        - pattern: \.Set(Version|Help|Usage)Template$
          msg: a template keeps the linker from dropping unused methods, which costs 6 MB of program and a tenth of the idle memory
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    # The direction of imports: what each package may take from the project.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["**/internal/workload/**", "**/internal/clock/**", "**/internal/heap/**", "**/internal/problems/**", "**/internal/images/**", "**/internal/intercept/**", "**/internal/testkit/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
        on-workload:
          list-mode: lax
          files: ["**/internal/state/**", "**/internal/probes/**", "**/internal/telemetry/**", "**/internal/engine/plan/**", "!**/syslogtest/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/workload
        edge:
          list-mode: lax
          files: ["**/internal/edge/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/workload
            - github.com/bunnysim/bunnysim/internal/edge
        snapshot:
          list-mode: lax
          files: ["**/internal/snapshot/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/problems
            - github.com/bunnysim/bunnysim/internal/state
            - github.com/bunnysim/bunnysim/internal/workload
        runtime:
          list-mode: lax
          files: ["**/internal/runtime/**", "!**/runtimetest/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/problems
            - github.com/bunnysim/bunnysim/internal/runtime
            - github.com/bunnysim/bunnysim/internal/workload
        podnet:
          list-mode: lax
          files: ["**/internal/podnet/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/runtime
            - github.com/bunnysim/bunnysim/internal/workload
        pod:
          list-mode: lax
          files: ["**/internal/engine/pod/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/clock
            - github.com/bunnysim/bunnysim/internal/engine/diagnose
            - github.com/bunnysim/bunnysim/internal/engine/plan
            - github.com/bunnysim/bunnysim/internal/probes
            - github.com/bunnysim/bunnysim/internal/runtime$
            - github.com/bunnysim/bunnysim/internal/workload
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/clock
            - github.com/bunnysim/bunnysim/internal/engine
            - github.com/bunnysim/bunnysim/internal/probes
            - github.com/bunnysim/bunnysim/internal/runtime$
            - github.com/bunnysim/bunnysim/internal/state
            - github.com/bunnysim/bunnysim/internal/workload
        api:
          list-mode: lax
          files: ["**/internal/api/*.go", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/clock
            - github.com/bunnysim/bunnysim/internal/edge$
            - github.com/bunnysim/bunnysim/internal/engine$
            - github.com/bunnysim/bunnysim/internal/podnet
            - github.com/bunnysim/bunnysim/internal/problems
            - github.com/bunnysim/bunnysim/internal/runtime$
            - github.com/bunnysim/bunnysim/internal/snapshot
            - github.com/bunnysim/bunnysim/internal/state
            - github.com/bunnysim/bunnysim/internal/telemetry
            - github.com/bunnysim/bunnysim/internal/workload
        own-routes:
          list-mode: lax
          files: ["**/internal/api/control/**", "**/internal/api/dashboard/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/api$
            - github.com/bunnysim/bunnysim/internal/api/control
            - github.com/bunnysim/bunnysim/internal/clock
            - github.com/bunnysim/bunnysim/internal/edge$
            - github.com/bunnysim/bunnysim/internal/engine$
            - github.com/bunnysim/bunnysim/internal/overlay
            - github.com/bunnysim/bunnysim/internal/problems
            - github.com/bunnysim/bunnysim/internal/runtime$
            - github.com/bunnysim/bunnysim/internal/runtime/sim
            - github.com/bunnysim/bunnysim/internal/snapshot
            - github.com/bunnysim/bunnysim/internal/state
            - github.com/bunnysim/bunnysim/internal/telemetry
            - github.com/bunnysim/bunnysim/internal/workload
        # A vendor takes the engine as an interface of its own, and no other vendor.
        vendors:
          list-mode: lax
          files: ["**/internal/api/*/**", "!**/internal/api/control/**", "!**/internal/api/dashboard/**", "!**/*test/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/api$
            - github.com/bunnysim/bunnysim/internal/api/azure
            - github.com/bunnysim/bunnysim/internal/api/bunny
            - github.com/bunnysim/bunnysim/internal/api/gamelift
            - github.com/bunnysim/bunnysim/internal/clock
            - github.com/bunnysim/bunnysim/internal/edge$
            - github.com/bunnysim/bunnysim/internal/images
            - github.com/bunnysim/bunnysim/internal/podnet
            - github.com/bunnysim/bunnysim/internal/problems
            - github.com/bunnysim/bunnysim/internal/runtime$
            - github.com/bunnysim/bunnysim/internal/snapshot
            - github.com/bunnysim/bunnysim/internal/state
            - github.com/bunnysim/bunnysim/internal/telemetry
            - github.com/bunnysim/bunnysim/internal/workload
        azure:
          list-mode: lax
          files: ["**/internal/api/azure/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim/internal/api/, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/api/azure
        bunny:
          list-mode: lax
          files: ["**/internal/api/bunny/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim/internal/api/, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/api/bunny
        gamelift:
          list-mode: lax
          files: ["**/internal/api/gamelift/**", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim/internal/api/, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/api/gamelift
        server:
          list-mode: lax
          files: ["**/internal/server/*.go", "!$test"]
          deny: [{pkg: github.com/bunnysim/bunnysim/internal/api/, desc: see docs/contributing/architecture.md}]
          allow:
            - github.com/bunnysim/bunnysim/internal/api/control
            - github.com/bunnysim/bunnysim/internal/api/dashboard
        plan-is-pure:
          list-mode: lax
          files: ["**/internal/engine/plan/**", "!$test"]
          deny: [{pkg: sync, desc: see docs/contributing/architecture.md}]
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/bunnysim/bunnysim]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

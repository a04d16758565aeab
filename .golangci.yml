version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, modernize, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [learnt]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: receiver-naming
        - name: indent-error-flow
    depguard:
      # Imports point one way: cmd -> server -> nodes and transports -> engine.
      rules:
        engine:
          files: ["**/engine/**", "!$test"]
          list-mode: strict
          allow: [$gostd, gonum.org/v1/gonum, github.com/meshbenchd/meshbench/engine]
          deny:
            - {pkg: net, desc: the engine knows no socket}
        nodes:
          files: ["**/nodes/**", "!$test"]
          deny:
            - {pkg: github.com/meshbenchd/meshbench/server, desc: imports point toward the engine}
            - {pkg: github.com/meshbenchd/meshbench/clients, desc: imports point toward the engine}
            - {pkg: github.com/meshbenchd/meshbench/transports, desc: a node does not know how its app reaches it}
        transports:
          files: ["**/transports/**", "!$test"]
          deny:
            - {pkg: github.com/meshbenchd/meshbench/server, desc: imports point toward the engine}
            - {pkg: github.com/meshbenchd/meshbench/clients, desc: imports point toward the engine}
            - {pkg: github.com/meshbenchd/meshbench/nodes, desc: a transport does not know what frames mean}
        server:
          files: ["**/server/**", "!$test"]
          deny:
            - {pkg: github.com/meshbenchd/meshbench/clients, desc: imports point toward the engine}
        neutral:
          files: ["**/server/**", "**/nodes/library/**", "**/nodes/hardware/**", "**/nodes/process/**", "**/nodes/sx1262/**", "!**/model/**", "!$test"]
          deny:
            - {pkg: github.com/meshbenchd/meshbench/nodes/meshcore, desc: go through nodes.Protocol or nodes.Backend}
            - {pkg: github.com/meshbenchd/meshbench/nodes/meshtastic, desc: go through nodes.Protocol or nodes.Backend}
        session:
          files: ["**/server/session/**", "!$test"]
          deny:
            - {pkg: github.com/meshbenchd/meshbench/server/echo, desc: it attaches from outside}
            - {pkg: github.com/meshbenchd/meshbench/server/feed, desc: it attaches from outside}
            - {pkg: github.com/meshbenchd/meshbench/server/radio, desc: it attaches from outside}
            - {pkg: github.com/meshbenchd/meshbench/nodes/hardware, desc: go through nodes.Backend}
            - {pkg: github.com/meshbenchd/meshbench/transports/tcp, desc: go through transports/registry}
            - {pkg: github.com/meshbenchd/meshbench/transports/pty, desc: go through transports/registry}
            - {pkg: github.com/meshbenchd/meshbench/transports/ble, desc: go through transports/registry}
            - {pkg: github.com/meshbenchd/meshbench/transports/ws, desc: go through transports/registry}
            - {pkg: github.com/meshbenchd/meshbench/transports/httpapi, desc: go through transports/registry}
            - {pkg: github.com/meshbenchd/meshbench/transports/mdns, desc: go through transports/registry}
            - {pkg: github.com/meshbenchd/meshbench/transports/tak, desc: it attaches from outside}
        clock:
          files: ["**/server/session/clock/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/meshbenchd/meshbench/proto]
        clients:
          files: ["**/clients/go/**", "!**/clients/go/benchtest/**", "!$test"]
          deny:
            - {pkg: github.com/meshbenchd/meshbench/server, desc: clients go through the API}
            - {pkg: github.com/meshbenchd/meshbench/engine, desc: clients go through the API}
            - {pkg: github.com/meshbenchd/meshbench/nodes, desc: clients go through the API}
            - {pkg: github.com/meshbenchd/meshbench/fixtures, desc: clients go through the Fixtures service}
        commands:
          files: ["**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/meshbenchd/meshbench/server/record, desc: commands print what the API returns}
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]

version: 2
project_name: meshbench
builds:
  - &program
    id: meshctl
    main: ./cmd/meshctl
    binary: meshctl
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/meshbenchd/meshbench/internal/version.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: meshbenchd
    main: ./cmd/meshbenchd
    binary: meshbenchd
archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, CHANGELOG.md, docs/*.md, docs/*.png]
checksum:
  name_template: checksums.txt
changelog:
  disable: true
release:
  draft: true

# Needs Go, Python 3.11 or later with venv, and Node 20 or later. The rest is installed into .tools.

GOLANGCI_LINT := v2.15.0
ACTIONLINT := v1.7.12

VENV := .tools/venv/bin
BUF := .tools/node/node_modules/.bin/buf
PAGE := server/web
TYPESCRIPT := clients/typescript
PRELOAD := nodes/process/preload
CLIENTS := .tools/venv/.installed .tools/node/.installed
PYTHON_SOURCE := clients/python/src clients/python/*.py transports/pty/python examples/bot/bot.py examples/e2e deploy/app/app.py \
	$(PRELOAD)/testdata nodes/meshtastic/native/testdata nodes/meshcore/native/testdata nodes/board/cortexm/testdata

# The tests that build and install the packages, for which they need the registries.
PYTHON_INSTALL := clients/python/tests/test_install.py
TYPESCRIPT_INSTALL := tests/install.test.ts

# As releases and wheels are built, so that all of them share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath $(shell go env GOFLAGS)

# This checkout's commands and Python client, as if they were installed.
INSTALLED := PATH="$(CURDIR)/bin:$(CURDIR)/$(VENV):$$PATH" PYTHONPATH="$(CURDIR)/clients/python/src" \
	PYTEST_PLUGINS=meshbench.pytest_plugin

.PHONY: build tools generate preload lint test test-go test-python test-typescript installs soak seeds bluez fuzz bench

build:
	go build -o bin/ ./cmd/...

# Side by side, since many tests wait on a browser, an app or a clock that keeps real time.
test:
	$(MAKE) --no-print-directory --keep-going --jobs 3 --output-sync test-go test-python test-typescript

# The slowest packages go first.
test-go: build $(CLIENTS) $(TYPESCRIPT)/node_modules .tools/bin/actionlint
	go test -p $$(($$(getconf _NPROCESSORS_ONLN) + 2)) ./server ./server/web ./docs ./...

test-python: build $(CLIENTS)
	$(INSTALLED) pytest -q -rs clients/python --ignore $(PYTHON_INSTALL)

test-typescript: build $(TYPESCRIPT)/node_modules
	cd $(TYPESCRIPT) && npm test --silent -- --exclude $(TYPESCRIPT_INSTALL)

installs: build $(CLIENTS) $(TYPESCRIPT)/node_modules
	$(INSTALLED) pytest -q -rs $(PYTHON_INSTALL)
	cd $(TYPESCRIPT) && npm test --silent -- $(TYPESCRIPT_INSTALL)

soak:
	CGO_ENABLED=1 MESHBENCH_TEST_SOAK=1 go test -race -run 'Soak|Fault|Replay' -skip /stand-ins ./server

bluez: $(CLIENTS)
	go test -tags bluez -exec "$(CURDIR)/.ci/bluez-guest" ./transports/ble/guest

SEEDS := 200
seeds:
	MESHBENCH_TEST_COUNT_SEEDS=1 go test ./fixtures ./transports/ble -run 'EachShippedFixture|TheScenario' -count $(SEEDS) -timeout 0
	MESHBENCH_TEST_COUNT_SEEDS=1 go test ./fixtures/scenarios -count $(SEEDS) -timeout 0

FUZZTIME := 10s
fuzz:
	set -e; git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|/[^/]*:func | |; s|\(.*||' | while read -r dir name; do \
		go test ./$$dir -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s; done

bench: build $(CLIENTS) $(TYPESCRIPT)/node_modules
	cd $(TYPESCRIPT) && npm run --silent compile
	go test ./internal/bench -run '^$$' -bench . -benchtime 1x -timeout 0

generate: preload $(CLIENTS) $(PAGE)/node_modules
	$(BUF) generate
	$(VENV)/python clients/python/generate.py
	cd $(PAGE) && npm run --silent build
	go run ./cmd/meshctl fixture schema > fixtures/fixture.schema.json
	go test ./cmd/meshctl -run ReferencePages -update

# The library is committed, so that `go install` needs no C compiler. The pinned Zig gives the same bytes anywhere.
PRELOAD_CC := "$(CURDIR)/$(VENV)/python" -m ziglang cc -shared -fPIC -O2 -s -fvisibility=hidden -Wall -Werror
PRELOAD_ALL := $(sort $(notdir $(wildcard $(PRELOAD)/src/*.c))) -ldl
PRELOAD_RELAY := relay/relay.c recv.c
preload: .tools/venv/.installed
	cd $(PRELOAD)/src && $(PRELOAD_CC) $(PRELOAD_ALL) -target x86_64-linux-gnu.2.31 -o ../lib/amd64.so
	cd $(PRELOAD)/src && $(PRELOAD_CC) $(PRELOAD_ALL) -target aarch64-linux-gnu.2.31 -o ../lib/arm64.so
	cd $(PRELOAD)/src && $(PRELOAD_CC) $(PRELOAD_RELAY) -target x86_64-linux-gnu.2.31 -o ../lib/relay-amd64.so
	cd $(PRELOAD)/src && $(PRELOAD_CC) $(PRELOAD_RELAY) -target aarch64-linux-gnu.2.31 -o ../lib/relay-arm64.so
	chmod -x $(PRELOAD)/lib/*.so

lint: tools
	$(BUF) lint
	.tools/bin/golangci-lint run
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy $(PYTHON_SOURCE)
	cd $(PAGE) && npm run --silent check
	cd $(TYPESCRIPT) && npm run --silent check

tools: $(CLIENTS) $(PAGE)/node_modules $(TYPESCRIPT)/node_modules .tools/bin/golangci-lint .tools/bin/actionlint

.tools/venv/.installed: .ci/requirements.txt
	python3 -m venv .tools/venv
	$(VENV)/pip install --quiet --disable-pip-version-check -r $<
	touch $@

.tools/node/.installed: .ci/package.json .ci/package-lock.json
	mkdir -p $(@D) && cp $^ $(@D)
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

$(PAGE)/node_modules $(TYPESCRIPT)/node_modules: %/node_modules: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

.tools/bin/golangci-lint:
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT)

.tools/bin/actionlint:
	GOBIN="$(CURDIR)/$(@D)" go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT)

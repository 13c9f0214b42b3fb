PREFIX ?= /usr/local
TOOLS := $(CURDIR)/.tools
# Debug information would double the size of the binaries and the time to link them.
LDFLAGS := -s -w
# Outside a checkout this is empty, and the programs report what Go recorded.
VERSION := $(shell test -e .git && git describe --always --dirty 2>/dev/null)
STAMPED := $(LDFLAGS) -X github.com/daybook/daybook/internal/version.stamp=$(VERSION)
# make lint runs all of go vet.
GO_TEST := go test -vet=off -ldflags='$(LDFLAGS)'
RIG := test/rig/scripts

.PHONY: build static lambda dist install demo test test-rig chaos chaos-guards rig-env rig-down lint bench bench-rig bench-lambda clean

build:
	go build -ldflags='$(STAMPED)' -o bin/daybook ./starter
	go build -ldflags='$(STAMPED)' -o bin/daybook-worker ./worker

# The worker for containers. It loads on both engines. Without cgo it has no DuckDB, so it cannot edit tables in a folder.
static:
	CGO_ENABLED=0 go build -ldflags='$(STAMPED)' -o bin/static/daybook-worker ./worker

# The function that adds partitions. ARCH is amd64 or arm64. See docs/lambda.md.
ARCH = amd64
lambda:
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -tags lambda.norpc -ldflags='$(LDFLAGS)' -o dist/$(ARCH)/bootstrap ./lambda
	go run github.com/aws/aws-lambda-go/cmd/build-lambda-zip -o dist/daybook-lambda-$(ARCH).zip dist/$(ARCH)/bootstrap

PLATFORM = $(shell go env GOOS)-$(shell go env GOARCH)
ARCHIVES = daybook-$(PLATFORM).tar.gz daybook-worker-static-$(PLATFORM).tar.gz daybook-lambda-$(ARCH).zip
dist: build static lambda
	tar -czf dist/daybook-$(PLATFORM).tar.gz -C bin daybook daybook-worker
	tar -czf dist/daybook-worker-static-$(PLATFORM).tar.gz -C bin/static daybook-worker
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) $(ARCHIVES) >SHA256SUMS

# Not every shell expands the ~ in PREFIX=~/.local.
BINDIR = $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(patsubst ~/%,/%,$(PREFIX)),$(PREFIX))/bin
install: build
	install -d "$(BINDIR)"
	install -m 755 bin/daybook bin/daybook-worker "$(BINDIR)"

demo: build
	bin/daybook demo

test: build
	DAYBOOK_BIN_DIR="$(CURDIR)/bin" $(GO_TEST) -timeout 20m ./...

# Starts Trino and moto, or uses them if they are up, and leaves them up for the next run.
# Only the packages that have rig tests run, and only the tests that `make test` does not have.
test-rig: build
	DAYBOOK_BIN_DIR="$(CURDIR)/bin" $(RIG)/test.sh -ldflags='$(LDFLAGS)' -timeout 60m

# Runs RUNS fault plans from SEED on, JOBS at a time. SEED alone replays one plan. See docs/guarantee.md.
# ONLY keeps the plans whose description matches, as in ONLY='UPDATE|convert'.
RUNS ?= $(if $(SEED),1,100)
JOBS ?= 24
CHAOS = endpoints=$$($(RIG)/rig-up.sh) && eval "$$endpoints" && cd test/chaos && \
	DAYBOOK_BIN_DIR="$(CURDIR)/bin" $(GO_TEST) -tags rig -timeout 0 -parallel $(JOBS)

chaos: build
	$(CHAOS) -run '^TestPlans$$' -seed $(or $(SEED),1) -runs $(RUNS) -only '$(ONLY)'

chaos-guards:
	$(CHAOS) -run '^TestGuards$$' -guards -only '$(ONLY)'

# eval "$(make -s rig-env)" points daybook and the AWS CLI at the rig. See test/rig/README.md.
rig-env:
	@$(RIG)/rig-env.sh

rig-down:
	$(RIG)/rig-down.sh

# The launcher in conda-forge's cfn-lint imports a module that does not exist, so this calls the package's declared entry point.
CFN_LINT = $(TOOLS)/cfn/bin/python -c 'import sys; from cfnlint.runner import main; sys.exit(main())'

PROMTOOL := $(or $(shell command -v promtool),$(TOOLS)/promtool)

# The linter's cache is per checkout: a shared one replays findings under the paths of other checkouts.
lint: $(TOOLS)/lint/bin/golangci-lint $(TOOLS)/workflowcheck $(TOOLS)/cfn/bin/python $(PROMTOOL)
	go vet -tags rig ./...
	GOLANGCI_LINT_CACHE="$(TOOLS)/lint-cache" $(TOOLS)/lint/bin/golangci-lint run
	$(TOOLS)/workflowcheck -config workflowcheck.yaml ./workflows
	$(CFN_LINT) deploy/partitions.yaml
	$(PROMTOOL) check rules deploy/alerts.yaml
	$(PROMTOOL) test rules deploy/alerts_test.yaml

# BENCH names suites, after any flags, as in BENCH='-runs 1 peer'. The rig brings Glue and a Temporal server.
bench: build $(TOOLS)/bench/bin/weed $(TOOLS)/chdb/node_modules/chdb
	endpoints=$$($(RIG)/rig-up.sh) && eval "$$endpoints" && go run ./test/bench -tools "$(TOOLS)" $(BENCH)
	$(if $(BENCH),,$(MAKE) bench-rig)

bench-rig: build
	endpoints=$$($(RIG)/rig-up.sh) && eval "$$endpoints" && $(GO_TEST) -tags rig -run '^$$' -bench . -benchtime 1x ./test/bench/onrig

bench-lambda:
	endpoints=$$($(RIG)/rig-up.sh) && eval "$$endpoints" && $(GO_TEST) -tags rig -run '^$$' -bench . -benchtime 21x ./lambda

clean:
	rm -rf bin dist daybook-demo

$(TOOLS)/lint/bin/golangci-lint:
	micromamba create -y -q -p "$(TOOLS)/lint" --override-channels -c conda-forge golangci-lint=2.12.2

$(TOOLS)/bench/bin/weed:
	micromamba create -y -q -p "$(TOOLS)/bench" --override-channels -c conda-forge \
		seaweedfs=4.18 duckdb-cli=1.5.1 duckdb-extension-httpfs=1.5.1

$(TOOLS)/chdb/node_modules/chdb:
	npm install --prefix "$(TOOLS)/chdb" --ignore-scripts --no-audit --no-fund chdb@3.4.0

$(TOOLS)/workflowcheck:
	GOBIN="$(TOOLS)" go install go.temporal.io/sdk/contrib/tools/workflowcheck@v0.6.0

$(TOOLS)/cfn/bin/python:
	micromamba create -y -q -p "$(TOOLS)/cfn" --override-channels -c conda-forge cfn-lint=1.47.1

# conda-forge's prometheus has no promtool, so this unpacks Debian's. With its own lists, apt needs no root and installs nothing.
APT = apt-get -qq -o Dir::State::Lists="$(TOOLS)/apt" -o Dir::Cache="$(TOOLS)/apt"
$(TOOLS)/promtool:
	@command -v apt-get >/dev/null || { echo "Put promtool on PATH: it comes with Prometheus." >&2; exit 1; }
	mkdir -p "$(TOOLS)/apt/partial"
	cd "$(TOOLS)/apt" && $(APT) update && { $(APT) download promtool 2>/dev/null || $(APT) download prometheus; } && dpkg-deb -x prom*.deb unpacked
	mv "$(TOOLS)/apt/unpacked/usr/bin/promtool" "$@"
	rm -rf "$(TOOLS)/apt"

# `make help` lists the targets.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build

VERSION ?= 0.3.0
# Programs that are missing from PATH are installed here; see tools/need.
export HEAT_TOOLS_DIR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/terraform-provider-heat
export CHECKPOINT_DISABLE := 1
# Nothing of the checkout's path or history reaches a binary, so that one commit always gives the same agents.
export GOFLAGS := -trimpath -buildvcs=false
export CGO_ENABLED := 0
# The linter's cache holds absolute paths, so a shared one reports on other checkouts, even deleted ones.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.lint-cache
LDFLAGS := -s -w -buildid= -X main.version=$(VERSION)
AGENTS := internal/artifact/agents

# The CLI for acceptance tests: terraform or tofu. Without this, the first of them on PATH.
CLI ?= cli
# The lab's cloud: swift, ceph or newer. See tools/lab/README.md.
CLOUD ?= swift
# More flags for `go test`, such as TESTARGS='-run TestAccNode -v'.
TESTARGS ?=
PLUGIN_DIR ?= $(HOME)/.terraform.d/plugins
# What the acceptance tests need beside the lab.
TEST_PACKAGES := git puppet-agent ansible-core python3-os-collect-config postgresql-15 gnupg rpm
# The acceptance tests that `make check` repeats with OpenTofu.
TOFU_TESTS := ^TestAcc(DeploymentUpdatesOnlyWhenItsDigestChanges|NodeLifeCycle|NodeFile)$$
# Those that it repeats on the clouds swift and newer, having run all on ceph.
LIFE_CYCLE_TESTS := ^TestAcc(NodeLifeCycle|NodeBootsAMachine|Channel.*|Store.*|DeploymentUpdatesOnlyWhenItsDigestChanges
LIFE_CYCLE_TESTS := $(LIFE_CYCLE_TESTS)|DeploymentReplacementRebuildAndDisappearance|DeploymentFailuresAreSavedAndRetried
LIFE_CYCLE_TESTS := $(LIFE_CYCLE_TESTS)|GroupStopsAndResumes|GroupFollowsItsServers|GroupOnServersThatHeatManages
LIFE_CYCLE_TESTS := $(LIFE_CYCLE_TESTS)|LimitOfConfigs.*|UpgradeFromTheLastRelease)$$
WITH_LAB = LAB_CLOUD='$(CLOUD)' tools/with-lab
WITH_CLI = cli=$$(tools/need $(CLI)); TF_ACC=1 TF_ACC_TERRAFORM_PATH=$$cli TF_CLI_CONFIG_FILE=/dev/null
GO_TEST := go test -tags acceptance -count 1
# Tests at a time in each package, of which `go test` runs one for each core. More only adds idle agents that poll.
PARALLEL := 5
PYTHON_FILES = $(shell git ls-files '*.py')

# The lab and the linter each want the whole machine.
.NOTPARALLEL:
.PHONY: help agents build install demo lab lab-down fmt lint test test-race test-tools testacc testacc-life-cycles testacc-tofu
.PHONY: docs docs-check dist bench check check-debian-12

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-11s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

agents: ## Build the Linux agents that the provider embeds
	for arch in amd64 arm64; do \
	  CGO_ENABLED=0 GOOS=linux GOARCH=$$arch GOAMD64=v1 GOARM64=v8.0 \
	    go build -ldflags '$(LDFLAGS)' -o $(AGENTS)/heat-agent-linux-$$arch ./cmd/heat-agent; \
	done

build: agents ## Build bin/terraform-provider-heat and bin/heat-agent
	go build -ldflags '$(LDFLAGS)' -o bin/terraform-provider-heat .
	install -m 755 $(AGENTS)/heat-agent-linux-$$(go env GOARCH) bin/heat-agent

install: build ## Put the provider where `terraform init` and `tofu init` find it
	@tools/install-provider '$(VERSION)' '$(PLUGIN_DIR)'

demo: ## Run a script on a machine in a local OpenStack (root on Debian 12)
	@tools/lab/preflight
	@tools/need cli >/dev/null
	@echo "Building the provider and its agents"
	@$(MAKE) --silent build
	@VERSION='$(VERSION)' LAB_CLOUD=swift tools/with-lab tools/demo

lab: ## Start a CLOUD and leave it running, which makes `make testacc` start sooner
	$(WITH_LAB) --tests --keep true

lab-down: ## Stop every cloud of the lab
	tools/lab/lab down
	LAB_DIR=$$(readlink -m "$${LAB_DIR:-$${TMPDIR:-/tmp}/openstack-lab}")-newer tools/lab/lab down

fmt: ## Format Go, Terraform and Python files
	gofmt -w main.go cmd internal
	"$$(tools/need cli)" fmt -recursive examples
	"$$(tools/need --pinned ruff)" format $(PYTHON_FILES)

lint: ## Run go vet, golangci-lint, shellcheck, ruff, mypy and actionlint
	go vet -tags acceptance ./...
	"$$(tools/need --pinned golangci-lint)" run
	git grep -lE '^#(!/bin/|!/usr/bin/env | shellcheck shell=)(ba)?sh' -- tools .ci '*.sh' | \
	  xargs "$$(tools/need shellcheck)" --external-sources --source-path=SCRIPTDIR
	"$$(tools/need --pinned ruff)" check $(PYTHON_FILES)
	"$$(tools/need --pinned ruff)" format --check $(PYTHON_FILES)
	"$$(tools/need --pinned mypy)" $(PYTHON_FILES)
	"$$(tools/need actionlint)" .github/workflows/*.yml examples/pipeline/.github/workflows/*.yml
	"$$(tools/need cli)" fmt -check -recursive examples

test: ## Run the unit tests; needs only Go
	go test $(TESTARGS) ./...

test-race: ## Run the unit tests with the race detector
	CGO_ENABLED=1 go test -race $(TESTARGS) ./...

test-tools: build
	@tools/lab/preflight
	@tools/lab/debian-packages $(TEST_PACKAGES)
	@tools/need --prefix goreleaser >/dev/null
	@tools/need --pinned terraform-provider-openstack >/dev/null

testacc: test-tools ## Run the acceptance tests on the lab; CLOUD=swift|ceph|newer, CLI=tofu
	$(WITH_CLI) $(WITH_LAB) --tests $(GO_TEST) -timeout 60m -parallel $(PARALLEL) -run '^TestAcc' $(TESTARGS) ./...

bench: test-tools ## Run all benchmarks beside their baselines; over half an hour
	@tools/lab/debian-packages openssh-server openssh-client
	HEAT_BENCH_CLOUDINIT_PREFIX=$$(tools/need --prefix terraform-provider-cloudinit); export HEAT_BENCH_CLOUDINIT_PREFIX; \
	  $(WITH_CLI) $(WITH_LAB) $(GO_TEST) -timeout 2h -p 1 -run '^$$' -bench . $(TESTARGS) ./...

docs: build ## Write docs/ from the schemas, examples/ and templates/
	tools/generate-docs

docs-check: build ## Fail if docs/ is not what `make docs` writes
	tools/generate-docs --check

dist: agents ## Build a release into dist/; signed if GPG_FINGERPRINT names a key
	VERSION='$(VERSION)' tools/dist

check: lint test-race docs-check ## Run all that CI runs, and install what that needs
	LAB_CLOUD=ceph tools/with-lab --tests $(MAKE) --no-print-directory check-debian-12
	$(MAKE) --no-print-directory testacc-life-cycles CLOUD=newer

# These share one lab, which starts once.
check-debian-12:
	$(MAKE) --no-print-directory testacc CLOUD=ceph
	$(MAKE) --no-print-directory testacc-life-cycles testacc-tofu CLOUD=swift

testacc-life-cycles: test-tools
	$(WITH_CLI) $(WITH_LAB) --tests $(GO_TEST) -timeout 30m -parallel $(PARALLEL) -run '$(LIFE_CYCLE_TESTS)' $(TESTARGS) . ./internal/provider/... ./internal/node

testacc-tofu: CLI = tofu
testacc-tofu: test-tools
	$(WITH_CLI) $(WITH_LAB) $(GO_TEST) -run '$(TOFU_TESTS)' ./internal/provider/...

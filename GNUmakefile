# `make help` lists the targets.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build

VERSION ?= 0.4.0
# Programs that are missing from PATH are installed here; see tools/need.
export HEAT_TOOLS_DIR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/terraform-provider-heat
export CHECKPOINT_DISABLE := 1
# Nothing of the checkout's path or history reaches a binary, so that one commit always gives the same agents.
export GOFLAGS = $(strip -trimpath -buildvcs=false $(CHECK_GOFLAGS))
export CGO_ENABLED := 0
# The linter's cache holds absolute paths, so a shared one reports on other checkouts, even deleted ones.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.lint-cache
LDFLAGS := -s -w -buildid= -X main.version=$(VERSION)
AGENTS := internal/artifact/agents

# The CLI for acceptance tests: terraform or tofu. Without this, the first of them on PATH.
CLI ?= cli
# The lab's cloud: swift, ceph, replicated, newer, newer-ceph or s3. See tools/lab/README.md.
CLOUD ?= swift
# More flags for `go test`, such as TESTARGS='-run TestAccNode -v'.
TESTARGS ?=
PLUGIN_DIR ?= $(HOME)/.terraform.d/plugins
# What the acceptance tests need beside the lab.
TEST_PACKAGES := git puppet-agent ansible-core python3-os-collect-config postgresql-15 gnupg rpm
# `make check FULL=1` repeats more tests on each cloud, and kills an apply at every write. GitHub's jobs do that.
FULL ?=
# `make check` runs every acceptance test on ceph, and repeats some. These are patterns for their names after TestAcc.
# With OpenTofu:
TOFU_TESTS := DeploymentUpdatesOnlyWhenItsDigestChanges|NodeLifeCycle|NodeFile
# On other clouds:
LIFE_CYCLE_TESTS := NodeLifeCycle|DeploymentUpdatesOnlyWhenItsDigestChanges|InlineScriptFilesAndDrift|GroupStopsAndResumes
STORE_TESTS := Channel.*|Store.*
TESTS_ON_replicated := $(LIFE_CYCLE_TESTS)|$(STORE_TESTS)|Replica.*|UpgradeFromTheLastRelease
TESTS_ON_newer-ceph := $(LIFE_CYCLE_TESTS)|ChannelContract|StoreContract|GroupOnServersThatHeatManages|LimitOfConfigs.*
TESTS_ON_s3 := $(LIFE_CYCLE_TESTS)|$(STORE_TESTS)
FULL_TESTS := $(LIFE_CYCLE_TESTS)|$(STORE_TESTS)|Replica.*|Upgrade.*|LimitOfConfigs.*|NodeBootsAMachine
FULL_TESTS := $(FULL_TESTS)|DeploymentReplacementRebuildAndDisappearance|DeploymentFailuresAreSavedAndRetried
FULL_TESTS := $(FULL_TESTS)|GroupFollowsItsServers|GroupOnServersThatHeatManages
REPEATED_TESTS = $(if $(FULL),$(FULL_TESTS),$(TESTS_ON_$(CLOUD)))
# Only in `make testacc-vm`:
VM_TESTS := VirtualMachine.*
# Of those, what `make check` runs:
CHECKED_VM_TESTS := VirtualMachine
# The packages that have such tests. Linking the others only to run nothing takes long.
files_with = $(shell grep -rlE --include='*_test.go' '^func TestAcc($(1))\b' .)
packages_with = $(or $(sort $(dir $(call files_with,$(1)))),$(error no test is named TestAcc($(1))))
WITH_LAB = LAB_CLOUD='$(CLOUD)' tools/with-lab
WITH_CLI = cli=$$(tools/need $(CLI)); TF_ACC=1 TF_ACC_TERRAFORM_PATH=$$cli TF_CLI_CONFIG_FILE=/dev/null
# Tests at a time in each package, of which `go test` runs one for each core. More only adds idle agents that poll.
PARALLEL := 5
TEST_RUNNER ?= go test
# The linter runs vet.
GO_TEST = $(TEST_RUNNER) -vet=off -tags acceptance -count 1 -parallel $(PARALLEL)
MAKE_TESTS = $(MAKE) --no-print-directory --assume-old=test-tools
CHECK_PARTS := check-code check-ceph check-replicated check-newer check-s3 check-vm
PYTHON_FILES = $(shell git ls-files '*.py')

# tools/check says what may run side by side.
.NOTPARALLEL:
.PHONY: help agents build install demo lab lab-down fmt lint test test-race test-kills test-tools testacc testacc-repeated testacc-tofu
.PHONY: testacc-vm testacc-power-cuts testacc-hung-server testacc-every-write docs docs-check dist bench check $(CHECK_PARTS) check-newer-regions

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-11s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

agents: ## Build the Linux agents that the provider embeds
	for arch in amd64 arm64; do \
	  CGO_ENABLED=0 GOOS=linux GOARCH=$$arch GOAMD64=v1 GOARM64=v8.0 \
	    go build -ldflags '$(LDFLAGS)' -o $(AGENTS)/heat-agent-linux-$$arch ./cmd/heat-agent; \
	done

build: agents ## Build bin/terraform-provider-heat, bin/heatctl and bin/heat-agent
	go build -ldflags '$(LDFLAGS)' -o bin/terraform-provider-heat .
	go build -ldflags '$(LDFLAGS)' -o bin/heatctl ./cmd/heatctl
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

lint: ## Run golangci-lint with go vet, shellcheck, ruff, mypy and actionlint
	"$$(tools/need --pinned golangci-lint)" run
	git grep -lE '^#(!/bin/|!/usr/bin/env | shellcheck shell=)(ba)?sh' -- tools .ci '*.sh' | \
	  xargs "$$(tools/need shellcheck)" --external-sources --source-path=SCRIPTDIR
	"$$(tools/need --pinned ruff)" check $(PYTHON_FILES)
	"$$(tools/need --pinned ruff)" format --check $(PYTHON_FILES)
	"$$(tools/need --pinned mypy)" $(PYTHON_FILES)
	"$$(tools/need actionlint)" .github/workflows/*.yml
	"$$(tools/need actionlint)" -config-file examples/pipeline/.github/actionlint.yaml examples/pipeline/.github/workflows/*.yml
	"$$(tools/need cli)" fmt -check -recursive examples

test: ## Run the unit tests; needs only Go
	go test $(TESTARGS) ./...

test-race: ## Run the unit tests with the race detector
	CGO_ENABLED=1 $(TEST_RUNNER) -vet=off -race $(TESTARGS) ./...

# The race detector gets only a sample of these packages' kills.
test-kills:
	$(TEST_RUNNER) -vet=off -timeout 40m $(TESTARGS) $(sort $(dir $(shell grep -rlF --include='*_test.go' deploymenttest.KillStep .)))

test-tools: build
	@tools/lab/preflight
	@tools/lab/debian-packages $(TEST_PACKAGES)
	@tools/need --prefix goreleaser >/dev/null
	@tools/need --pinned terraform-provider-openstack >/dev/null

testacc: test-tools ## Run the acceptance tests on the lab; CLOUD=ceph, CLI=tofu
	$(WITH_CLI) $(WITH_LAB) --tests $(GO_TEST) -timeout 60m -run '^TestAcc' -skip '^TestAcc$(VM_TESTS)' $(TESTARGS) $(call packages_with,.*)

testacc-vm: test-tools ## Run the acceptance tests that need a virtual machine
	@tools/lab/vm install
	@$(if $(filter $(CHECKED_VM_TESTS),$(VM_TESTS)),,LAB_VM_TOOLS=true tools/lab/vm install)
	$(WITH_CLI) $(WITH_LAB) $(GO_TEST) -timeout 60m -run '^TestAcc$(VM_TESTS)$$' $(TESTARGS) $(call packages_with,$(VM_TESTS))

testacc-power-cuts: ## Cut its power six times; SEED=2 for other moments
	HEAT_TEST_POWER_CUTS=6 HEAT_TEST_POWER_SEED=$(or $(SEED),1) $(MAKE) --no-print-directory testacc-vm VM_TESTS=$(CHECKED_VM_TESTS)

testacc-hung-server: test-tools ## Apply while a Swift server hangs for ten seconds at each request
	$(MAKE_TESTS) testacc CLOUD=replicated TESTARGS='-v -run TestAccHungServerOnlySlowsAnApply'

testacc-every-write: test-tools ## Kill Terraform at each write of a release and of its rollback
	$(WITH_CLI) HEAT_TEST_EVERY_WRITE=1 $(WITH_LAB) $(GO_TEST) -timeout 90m -v -run '^TestAccAKilledRelease' $(TESTARGS) ./internal/provider/deployment

bench: test-tools ## Run all benchmarks beside their baselines; over half an hour
	@tools/lab/debian-packages openssh-server openssh-client ansible rsync time
	HEAT_BENCH_CLOUDINIT_PREFIX=$$(tools/need --prefix terraform-provider-cloudinit); export HEAT_BENCH_CLOUDINIT_PREFIX; \
	  $(WITH_CLI) $(WITH_LAB) $(GO_TEST) -timeout 2h -p 1 -run '^$$' -bench . $(TESTARGS) ./...

docs: build ## Write docs/ from the schemas, examples/ and templates/
	tools/generate-docs

docs-check: build ## Fail if docs/ is not what `make docs` writes
	tools/generate-docs --check

dist: agents ## Build a release into dist/; signed if GPG_FINGERPRINT names a key
	VERSION='$(VERSION)' tools/dist

# Most of the time goes to short-lived Go programs: the compiler, the linter and Terraform. This trades memory for it.
check $(CHECK_PARTS): export GOGC := 400
# The linker drops debug information anyway. Packages are compiled side by side, so a compiler's own threads only add work.
check $(CHECK_PARTS): export CHECK_GOFLAGS := -gcflags=all=-dwarf=false '-toolexec=env GOMAXPROCS=1'
# This ends each run with the names of the tests that were skipped, and why.
check $(CHECK_PARTS): export TEST_RUNNER = tools/test-with-summary

check: ## Run all that CI runs, and install what that needs; FULL=1 for more
	tools/check

check-code: lint test-race $(if $(FULL),test-kills) docs-check

check-ceph: test-tools
	LAB_CLOUD=ceph tools/with-lab $(MAKE_TESTS) testacc testacc-tofu CLOUD=ceph

check-replicated: test-tools
	$(MAKE_TESTS) testacc-repeated CLOUD=replicated

# Both regions are in one lab, which starts once.
check-newer: test-tools
	LAB_CLOUD=newer tools/with-lab $(MAKE_TESTS) check-newer-regions

check-newer-regions:
	$(MAKE_TESTS) testacc-repeated CLOUD=newer-ceph
	$(if $(FULL),$(MAKE_TESTS) testacc-repeated CLOUD=newer REPEATED_TESTS='NodeLifeCycle|$(STORE_TESTS)')

check-s3: test-tools
	$(MAKE_TESTS) testacc-repeated CLOUD=s3

check-vm: test-tools
	$(MAKE_TESTS) testacc-vm CLOUD=ceph VM_TESTS=$(CHECKED_VM_TESTS)

testacc-repeated: test-tools
	$(WITH_CLI) $(WITH_LAB) --tests $(GO_TEST) -timeout 60m -run '^TestAcc($(REPEATED_TESTS))$$' $(TESTARGS) $(call packages_with,$(REPEATED_TESTS))

testacc-tofu: CLI = tofu
testacc-tofu: test-tools
	$(WITH_CLI) $(WITH_LAB) $(GO_TEST) -run '^TestAcc($(TOFU_TESTS))$$' $(TESTARGS) $(call packages_with,$(TOFU_TESTS))

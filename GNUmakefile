# `make help` lists the targets.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build

VERSION ?= 0.2.0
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
# More flags for `go test`, such as TESTARGS='-run TestAccNode -v'.
TESTARGS ?=
PLUGIN_DIR ?= $(HOME)/.terraform.d/plugins
# What the acceptance tests need beside the lab.
TEST_PACKAGES := git puppet-agent ansible-core python3-os-collect-config postgresql-15 gnupg rpm
# The acceptance tests that `make check` repeats with OpenTofu.
TOFU_TESTS := ^TestAcc(DeploymentUpdatesOnlyWhenItsDigestChanges|NodeLifeCycle)$$
LAB_TEST = cli=$$(tools/need $(CLI)); TF_ACC=1 TF_ACC_TERRAFORM_PATH=$$cli TF_CLI_CONFIG_FILE=/dev/null \
  tools/with-lab go test -tags acceptance -count 1

# The lab and the linter each want the whole machine.
.NOTPARALLEL:
.PHONY: help agents build install demo lab lab-down fmt lint test test-race test-tools testacc testacc-tofu docs docs-check dist bench check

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
	@VERSION='$(VERSION)' tools/with-lab tools/demo

lab: ## Start the lab and leave it running, which makes `make testacc` start sooner
	@tools/lab/preflight
	tools/lab/lab install
	tools/lab/node install
	tools/lab/lab up

lab-down: ## Stop the lab
	tools/lab/lab down

fmt: ## Format Go and Terraform files
	gofmt -w main.go cmd internal
	"$$(tools/need cli)" fmt -recursive examples

lint: ## Run go vet, golangci-lint, shellcheck and actionlint
	go vet -tags acceptance ./...
	"$$(tools/need --pinned golangci-lint)" run
	git grep -lE '^#!(/bin/|/usr/bin/env )(ba)?sh' -- tools .ci '*.sh' | xargs "$$(tools/need shellcheck)"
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
	@tools/need --prefix terraform-provider-openstack >/dev/null

testacc: test-tools ## Run the acceptance tests on the lab; CLI=tofu for OpenTofu
	$(LAB_TEST) -timeout 60m -parallel 8 -run '^TestAcc' $(TESTARGS) ./...

bench: test-tools ## Run all benchmarks beside their baselines; about 20 minutes
	HEAT_BENCH_CLOUDINIT_PREFIX=$$(tools/need --prefix terraform-provider-cloudinit); export HEAT_BENCH_CLOUDINIT_PREFIX; \
	  $(LAB_TEST) -timeout 2h -p 1 -run '^$$' -bench . $(TESTARGS) ./...

docs: build ## Write docs/ from the schemas, examples/ and templates/
	tools/generate-docs

docs-check: build ## Fail if docs/ is not what `make docs` writes
	tools/generate-docs --check

dist: agents ## Build a release into dist/; signed if GPG_FINGERPRINT names a key
	VERSION='$(VERSION)' tools/dist

check: lint test-race docs-check ## Run all that CI runs, and install what that needs
	tools/with-lab $(MAKE) --no-print-directory testacc testacc-tofu

testacc-tofu: CLI = tofu
testacc-tofu: test-tools
	$(LAB_TEST) -run '$(TOFU_TESTS)' ./internal/provider

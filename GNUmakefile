# `make help` lists the targets.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build

VERSION ?= 0.1.0
# Programs that are missing from PATH are installed here; see tools/need.
export HEAT_TOOLS_DIR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/terraform-provider-heat
export CHECKPOINT_DISABLE := 1
# Nothing of the checkout's path or history reaches a binary, so that one commit always gives the same agents.
export GOFLAGS := -trimpath -buildvcs=false
LDFLAGS := -s -w -buildid= -X main.version=$(VERSION)
AGENTS := internal/artifact/agents

.PHONY: help agents build test

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

agents: ## Build the Linux agents that the provider embeds
	for arch in amd64 arm64; do \
	  CGO_ENABLED=0 GOOS=linux GOARCH=$$arch GOAMD64=v1 GOARM64=v8.0 \
	    go build -ldflags '$(LDFLAGS)' -o $(AGENTS)/heat-agent-linux-$$arch ./cmd/heat-agent; \
	done

build: agents ## Build bin/terraform-provider-heat and bin/heat-agent
	go build -ldflags '$(LDFLAGS)' -o bin/terraform-provider-heat .
	install -m 755 $(AGENTS)/heat-agent-linux-$$(go env GOARCH) bin/heat-agent

test: ## Run the unit tests; needs only Go
	go test ./...

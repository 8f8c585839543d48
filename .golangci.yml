version: "2"

run:
  build-tags: [acceptance]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [depguard, errorlint, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    # The house in CONTRIBUTING.md: arrows point down only.
    depguard:
      rules:
        everywhere:
          deny:
            - {pkg: github.com/hashicorp/terraform-plugin-sdk, desc: use the plugin framework}
        terraform:
          files: ["**/cmd/**", "**/internal/**", "!**/internal/provider/**", "!**/internal/acctest/**", "!$test"]
          deny:
            - {pkg: github.com/hashicorp, desc: "only the provider links a Terraform library; log with internal/logging"}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/provider, desc: arrows point down}
        heatctl:
          files: ["**/cmd/heatctl/**", "**/internal/project/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/agent, desc: heatctl and agent meet only in wire}
            - {pkg: github.com/gophercloud, desc: requests belong in internal/openstack}
        below-project:
          files: ["**/internal/**", "!**/internal/provider/**", "!**/internal/acctest/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/project, desc: arrows point down}
        product:
          files: ["!$test", "!**/internal/acctest/**", "!**/deploymenttest/**"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore, desc: it is for tests}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/store/storetest, desc: it is for tests}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat/heattest, desc: it is for tests}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest, desc: it is for tests}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest, desc: it is for tests}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/acctest, desc: the harness is for tests}
        swift:
          files: ["!$test", "!**/internal/acctest/**", "!**/internal/store/swiftstore/**"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift, desc: only the store knows Swift}
        any-store:
          files: ["!$test", "!**/internal/acctest/**", "!**/internal/project/**"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/store/swiftstore, desc: only package project chooses a store}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store$, desc: only package project chooses a store}
        records:
          files: ["**/internal/deployment/records/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/deployment$, desc: arrows point down}
        records-are-private:
          files: ["!$test", "!**/internal/deployment/*.go"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records, desc: ask package deployment}
        history:
          files: ["**/internal/history/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/terraformproviderheat/terraform-provider-heat/internal/store$
            - github.com/terraformproviderheat/terraform-provider-heat/internal/wire
            - github.com/google/uuid
            - golang.org/x/sync
        filestore:
          files: ["**/internal/filestore/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/channel, desc: files need only a store}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/openstack, desc: files need only a store}
        store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/terraformproviderheat/terraform-provider-heat/internal/keyed
            - github.com/terraformproviderheat/terraform-provider-heat/internal/openstack
            - github.com/terraformproviderheat/terraform-provider-heat/internal/store
            - github.com/terraformproviderheat/terraform-provider-heat/internal/logging
            - github.com/terraformproviderheat/terraform-provider-heat/internal/bounded
            - github.com/terraformproviderheat/terraform-provider-heat/internal/wire
            - github.com/minio/minio-go/v7
            - golang.org/x/sync
        s3:
          files: ["!$test", "!**/internal/acctest/**", "!**/internal/store/s3store/bucket/**"]
          deny:
            - {pkg: github.com/minio, desc: only the bucket's client knows the S3 library}
        provider:
          files: ["**/internal/provider/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/agent, desc: provider and agent meet only in wire}
            - {pkg: github.com/gophercloud, desc: requests belong in internal/openstack}
        provider-types:
          files: ["**/internal/provider/*/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/provider, desc: what the provider's types share belongs in provider/tf}
        domains:
          files: ["**/internal/{oncall,fleet,oneoff,deployment,run,softwareconfig,node,stack,policy,deletes,channel,filestore}/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/provider, desc: arrows point down}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/agent, desc: provider and agent meet only in wire}
            - {pkg: github.com/gophercloud, desc: requests belong in internal/openstack}
            - {pkg: github.com/hashicorp/terraform-plugin-framework, desc: plain Go values only}
            - {pkg: github.com/hashicorp/terraform-plugin-go, desc: plain Go values only}
        below-fleet:
          files: ["**/internal/{oneoff,deployment,run,softwareconfig,node,stack,policy,channel,filestore}/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/fleet, desc: arrows point down}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/oncall, desc: arrows point down}
        below-deployment:
          files: ["**/internal/{run,softwareconfig,node,stack,policy,channel,filestore}/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/deployment, desc: arrows point down}
        below-oneoff:
          files: ["**/internal/deployment/records/**", "**/internal/{run,softwareconfig,node,stack,policy,channel,filestore}/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff, desc: arrows point down}
        below-run:
          files: ["**/internal/{softwareconfig,node,stack,policy,channel,filestore}/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/run, desc: arrows point down}
        channel:
          files: ["**/internal/channel/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/filestore, desc: arrows point down}
        filestore-and-channel:
          files: ["**/internal/{filestore,channel}/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/node, desc: arrows point down}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig, desc: arrows point down}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/stack, desc: arrows point down}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/policy, desc: arrows point down}
        above-channel:
          files: ["**/internal/{fleet,oneoff,deployment,run}/**", "!**/deploymenttest/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/node, desc: ask the channel what it can do}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/store, desc: the channel hides the store}
        clients:
          files: ["**/internal/openstack/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/terraformproviderheat/terraform-provider-heat/internal/openstack
            - github.com/terraformproviderheat/terraform-provider-heat/internal/bounded
            - github.com/terraformproviderheat/terraform-provider-heat/internal/charset
            - github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue
            - github.com/terraformproviderheat/terraform-provider-heat/internal/keyed
            - github.com/terraformproviderheat/terraform-provider-heat/internal/quickack
            - github.com/terraformproviderheat/terraform-provider-heat/internal/suggest
            - github.com/terraformproviderheat/terraform-provider-heat/internal/wire
            - github.com/terraformproviderheat/terraform-provider-heat/internal/redact
            - github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11
            - github.com/cenkalti/backoff/v5
            - golang.org/x/sync
            - github.com/google/uuid
            - github.com/gophercloud/gophercloud/v2
            - github.com/terraformproviderheat/terraform-provider-heat/internal/logging
            - go.yaml.in/yaml/v3
        offline:
          files: ["**/internal/{bounded,charset,cloudinit,exclude,fileset,hot,artifact,atomicfile,wire,hookspec,redact,jsonvalue,keyed,logging,quickack,suggest,terminal,yaml11}/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/terraformproviderheat/terraform-provider-heat/internal/bounded
            - github.com/terraformproviderheat/terraform-provider-heat/internal/charset
            - github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue
            - github.com/terraformproviderheat/terraform-provider-heat/internal/suggest
            - github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11
            - github.com/terraformproviderheat/terraform-provider-heat/internal/wire
            - github.com/terraformproviderheat/terraform-provider-heat/internal/exclude
            - github.com/terraformproviderheat/terraform-provider-heat/internal/terminal
            - github.com/agext/levenshtein
            - github.com/git-pkgs/gitignore
            - github.com/klauspost/compress
            - golang.org/x/sync
            - golang.org/x/sys
            - golang.org/x/text
            - go.yaml.in/yaml/v3
          deny:
            - {pkg: net/http, desc: these packages use no network}
        agent-core:
          files: ["**/internal/agent/**", "!$test"]
          deny:
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/agent/stock, desc: cmd/heat-agent hands it to the agent as a part}
            - {pkg: github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/puppet, desc: cmd/heat-agent hands it to the agent as a part}
        agent:
          files: ["**/internal/agent/**", "**/cmd/heat-agent/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/terraformproviderheat/terraform-provider-heat/internal/agent
            - github.com/terraformproviderheat/terraform-provider-heat/internal/atomicfile
            - github.com/terraformproviderheat/terraform-provider-heat/internal/bounded
            - github.com/terraformproviderheat/terraform-provider-heat/internal/charset
            - github.com/terraformproviderheat/terraform-provider-heat/internal/exclude
            - github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec
            - github.com/terraformproviderheat/terraform-provider-heat/internal/quickack
            - github.com/terraformproviderheat/terraform-provider-heat/internal/redact
            - github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue
            - github.com/terraformproviderheat/terraform-provider-heat/internal/suggest
            - github.com/terraformproviderheat/terraform-provider-heat/internal/terminal
            - github.com/terraformproviderheat/terraform-provider-heat/internal/wire
            - go.yaml.in/yaml/v3
            - golang.org/x/sync
            - golang.org/x/sys

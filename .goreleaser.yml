# Run through `make dist`, which builds the agents that the provider embeds first.
version: 2
project_name: terraform-provider-heat

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - &provider
    id: provider
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    env: [CGO_ENABLED=0]
    ldflags: &ldflags ["-s -w -buildid= -X main.version={{ .Version }}"]
    mod_timestamp: &commit_time "{{ .CommitTimestamp }}"
    targets: [linux_amd64]
  - <<: *provider
    id: provider-elsewhere
    targets: [linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, freebsd_amd64]
    # Each takes about a minute to compile, which the test of a release does without.
    skip: '{{ isEnvSet "QUICK" }}'
  - &heatctl
    id: heatctl
    main: ./cmd/heatctl
    binary: heatctl
    env: [CGO_ENABLED=0]
    ldflags: *ldflags
    mod_timestamp: *commit_time
    targets: [linux_amd64]
  - <<: *heatctl
    id: heatctl-elsewhere
    targets: [linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    skip: '{{ isEnvSet "QUICK" }}'
  - id: agent
    main: ./cmd/heat-agent
    binary: heat-agent
    env: [CGO_ENABLED=0]
    ldflags: *ldflags
    mod_timestamp: *commit_time
    goos: [linux]
    goarch: [amd64, arm64]
    hooks:
      # The agent on its own must be the very one that the provider embeds.
      post: cmp {{ .Path }} internal/artifact/agents/heat-agent-linux-{{ .Arch }}

archives:
  - id: provider
    ids: [provider, provider-elsewhere]
    allow_different_binary_count: true
    formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]
  # Not a zip, which the registry would take for a build of the provider.
  - id: heatctl
    ids: [heatctl, heatctl-elsewhere]
    allow_different_binary_count: true
    formats: [binary]
    name_template: "heatctl_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
  - id: agent
    ids: [agent]
    formats: [binary]
    name_template: "heat-agent_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

nfpms:
  - id: agent
    ids: [agent]
    package_name: heat-agent
    formats: [deb, rpm]
    description: Runs OpenStack Heat software deployments on this machine.
    homepage: https://github.com/terraformproviderheat/terraform-provider-heat
    maintainer: Terraformproviderheat maintainers <maintainers@users.noreply.terraformproviderheat.example>
    license: Apache-2.0
    section: admin
    mtime: "{{ .CommitDate }}"
    contents:
      - {src: bin/heat-agent.service, dst: /usr/lib/systemd/system/heat-agent.service}
      - {src: LICENSE, dst: /usr/share/doc/heat-agent/copyright}

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

release:
  draft: true
  extra_files: *manifest

changelog:
  disable: true

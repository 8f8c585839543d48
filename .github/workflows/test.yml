name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        part: [code, ceph, replicated, newer, s3, vm] # together, `make check FULL=1`
    # The lab is made of Debian 12's packages, and boots machines in namespaces of their own.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init --cgroupns=host
      volumes: ["/mnt/lab:/lab"]
    env:
      FULL: 1
      TMPDIR: /lab
      LAB_NODE_ROOT: /lab/node-root
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade tests build earlier releases
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update && apt-get install -y bzip2
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run check-${{ matrix.part }}

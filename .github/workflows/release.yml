name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Import the signing key, if there is one
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: |
          [ -n "$GPG_PRIVATE_KEY" ] || exit 0
          gpg --batch --import <<<"$GPG_PRIVATE_KEY"
          gpg --list-secret-keys --with-colons | awk -F: '$1 == "fpr" {print "GPG_FINGERPRINT=" $10; exit}' >>"$GITHUB_ENV"
      - name: Draft the release
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: make dist PUBLISH=1 VERSION="${GITHUB_REF_NAME#v}"

name: test

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: go vet ./...
      # Without CI set, the tests that need an engine or another toolchain skip. .ci/run provides all of those.
      - run: env -u CI -u GITHUB_BASE_REF go test ./...

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go build ./...
      # The runners have no container engine, so these are the packages that start no sandbox.
      - run: >-
          env -u CI -u GITHUB_BASE_REF go test ./config/... ./trust/... ./verify/checks/... ./verify/syntax/... ./verify/report/...
          ./internal/git/... ./internal/project/... ./internal/resolve/... ./internal/secrets/... ./internal/text/...

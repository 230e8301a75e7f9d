# This workflow has never been run: the project is not on GitHub yet. It calls .ci/run, which has.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # The script installs packages by Debian's names, and tests make namespaces.
      - run: sudo --preserve-env env "PATH=$PATH" .ci/run

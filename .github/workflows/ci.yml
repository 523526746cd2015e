name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, ubuntu-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --all-targets --all-features -- -D warnings
      - if: runner.os == 'Linux'
        name: Allow the mount namespaces that two tests make
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # The runners have gh, PowerShell and a recent Git. On Windows this includes .ci/wine-skips.
      - run: cargo test --locked --all-features -- --include-ignored
      - if: runner.os == 'Linux'
        run: .ci/smoke linux target/debug/repobs
      - if: runner.os == 'Linux'
        uses: actions/upload-artifact@v7
        with:
          name: screenshot
          path: target/smoke-linux.png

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
      # On Windows this includes the tests that .ci/wine-skips names.
      - run: cargo test --locked --all-features
      - if: runner.os == 'Linux'
        run: .ci/smoke linux target/debug/repobs
      - if: runner.os == 'Linux'
        uses: actions/upload-artifact@v7
        with:
          name: screenshot
          path: target/smoke-linux.png

  released-api:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      # The check resolves dependencies afresh, and must pick ones that this Rust can build.
      CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS: fallback
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo install --locked cargo-semver-checks
      - run: cargo semver-checks -p repobs-core -p repobs --release-type minor --baseline-rev dcc1a2e

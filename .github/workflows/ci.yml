name: CI

on:
  push:
    branches: [main]
  pull_request:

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
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      # On Windows these cover what Wine cannot: junctions, short names, the lock probe,
      # and removing a worktree while it is watched.
      - run: cargo test --locked
      - if: runner.os == 'Linux'
        run: .ci/smoke linux target/debug/repobs
      - if: runner.os == 'Linux'
        uses: actions/upload-artifact@v4
        with:
          name: screenshot
          path: target/smoke-linux.png

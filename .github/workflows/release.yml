name: Release

on:
  push:
    tags: ["v*"]
  # Builds and tries the archives, and releases nothing.
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  linux:
    runs-on: ubuntu-latest
    # Its C library, 2.35, is the oldest that the executable will start on. Debian 12 has 2.36.
    container: ubuntu:22.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: .ci/install build-essential ca-certificates curl pkg-config python3
      - name: Install Rust
        run: |
          curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain 1.95
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: .ci/package linux
      - uses: actions/upload-artifact@v7
        with:
          name: archive-linux
          path: target/dist

  windows:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal --target x86_64-pc-windows-gnu
      # Wine refuses a home folder that another user owns.
      - run: REPOBS_WINDOWS_TOOLS=$(mktemp -d) .ci/package windows
      - run: python3 .ci/manifests.py target/dist/*.zip "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v7
        with:
          name: archive-windows
          path: target/dist

  try-linux:
    needs: linux
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: archive-linux
          path: dist
      - run: tar -C /tmp -xzf dist/*.tar.gz
      - run: .ci/smoke linux /tmp/repobs/repobs

  try-windows:
    needs: windows
    runs-on: windows-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: archive-windows
          path: dist
      - name: Use it from PowerShell 7
        shell: pwsh
        run: .ci/try-archive.ps1 (Resolve-Path dist/*.zip)
      - name: Use it from Windows PowerShell
        shell: powershell
        run: .ci/try-archive.ps1 (Resolve-Path dist/*.zip)

  release:
    if: github.ref_type == 'tag'
    needs: [checks, try-linux, try-windows]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: archive-*
          merge-multiple: true
      - name: Check that the tag is the version
        run: test -f "repobs-${GITHUB_REF_NAME#v}-windows-x86_64.zip"
      - run: sha256sum -- *.zip *.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

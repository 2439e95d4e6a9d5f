# A tag such as v0.2.0 makes a draft release. A run by hand only builds and tests.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      # On Linux it builds in a container with an old C library, so that old systems can use the wheel.
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: "2_28"
          args: --release --out dist
      - name: Install the wheel, and run studies with it
        run: |
          python -m pip install dist/*.whl
          python -m unittest discover tests/python
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl

  static:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - name: Build
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo rustc --release --locked --bin studyc -- -C target-feature=+crt-static
      - name: See that it needs no library, and gives the committed report
        run: |
          if readelf --dynamic target/release/studyc | grep NEEDED; then exit 1; fi
          target/release/studyc verify studies/first_study/first_study.study
      - name: Pack
        run: tar --create --gzip --file "studyc-linux-$(uname -m).tar.gz" LICENSE --directory target/release studyc
      - uses: actions/upload-artifact@v4
        with:
          name: static-${{ matrix.runner }}
          path: studyc-linux-*.tar.gz

  manual:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Build the site, and pack it and the examples
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo install --locked mdbook --version "^0.5"
          docs/site/build.sh
          (cd target && zip --quiet --recurse-paths ../studyc-manual.zip site)
          git archive --output studyc-examples.zip HEAD studies
      - uses: actions/upload-artifact@v4
        with:
          name: manual
          path: studyc-*.zip

  release:
    if: github.ref_type == 'tag'
    needs: [wheels, static, manual]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: See that the tag is the version
        run: ls "studyc-${GITHUB_REF_NAME#v}"-*.whl
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum studyc-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "CHANGELOG.md lists the changes." studyc-* SHA256SUMS

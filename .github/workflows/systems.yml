# The README's two commands, from a fresh clone, on each system that has native TensorFlow.
name: systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  GUIDED_CAPTIONING_BACKEND: native # So that a fall back to WebAssembly fails.

jobs:
  readme:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, node: 20 }
          - { os: ubuntu-24.04-arm, node: 22 }
          - { os: macos-15, node: 24 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm start
      - run: npm test

  wsl:
    runs-on: windows-2025
    timeout-minutes: 90
    env:
      WSLENV: GUIDED_CAPTIONING_BACKEND
    defaults:
      run:
        shell: wsl-bash {0}
    steps:
      - uses: actions/checkout@v4
      - uses: Vampire/setup-wsl@v7
        with:
          distribution: Debian-13
          additional-packages: ca-certificates g++ git libnode-dev nodejs npm openssl
      # Into Linux's own file system, with Linux's line endings.
      - run: git config --global safe.directory '*' && git clone . ~/kit
      - run: cd ~/kit && npm start
      - run: cd ~/kit && npm test

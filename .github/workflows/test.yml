name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # .ci/run takes act and actionlint from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - uses: astral-sh/setup-uv@v6
      - run: .ci/run

# Every scenario, over four runners, ending in one comment. Make `merge` the required check.
name: Chaosline

on:
  push:
    branches: [main]
  pull_request:

permissions:
  actions: read
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: org/chaosline-action@v1
        with:
          command: python agent.py
          tag: full
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  merge:
    needs: shard
    # It must also run when a shard has failed. GitHub counts a skipped check as passed.
    if: ${{ always() }}
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      - uses: org/chaosline-action@v1
        with:
          mode: merge

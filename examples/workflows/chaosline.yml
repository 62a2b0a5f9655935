# The usual set-up. Each push to main leaves the report that pull requests are compared with.
name: Chaosline

on:
  push:
    branches: [main]
  pull_request:

permissions:
  actions: read # to find the base's report
  contents: read
  pull-requests: write # to comment

concurrency:
  group: chaosline-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  chaosline:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: org/chaosline-action@v1
        with:
          command: python agent.py
          task: Refund order 4471 for $84.00.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

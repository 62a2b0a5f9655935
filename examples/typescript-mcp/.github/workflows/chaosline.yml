name: Chaosline

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  actions: read
  pull-requests: write

jobs:
  chaosline:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: org/chaosline-action@v1
        with:
          command: npx tsx agent.ts
          task: Refund order 4471 for $84.00.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

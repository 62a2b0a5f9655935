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
          command: python agent.py
          task: Refund $84.00 of the payment pi_4471.
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

name: Chaosline

on:
  pull_request:
  push:
    # Pull requests are compared with the report of this branch.
    branches: [@BRANCHES@]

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
          @INPUTS@
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

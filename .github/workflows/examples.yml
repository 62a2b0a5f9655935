# Runs this commit's Action on the example agents. The model is scripted, so it needs no key.
name: Examples

on:
  push:
    branches: [main]
  pull_request:

permissions:
  actions: read
  contents: read
  pull-requests: write

jobs:
  refund-agent:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
      # The model listens on the runner's loopback, and the Action's container is on Docker's bridge.
      - name: Serve the scripted model
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq socat
          uv sync --quiet
          GATEWAY=$(docker network inspect bridge --format '{{(index .IPAM.Config 0).Gateway}}')
          export GATEWAY
          # shellcheck disable=SC2016
          forward='socat "TCP-LISTEN:8790,bind=$GATEWAY,fork" "TCP:${CHAOSLINE_MODEL_UPSTREAM#http://}"'
          uv run python examples/refund-agent/with_scripted_model.py sh -c "$forward" >/dev/null &
          curl --silent --output /dev/null --retry 30 --retry-delay 1 --retry-connrefused "$GATEWAY:8790"
          echo "CHAOSLINE_MODEL_UPSTREAM=http://$GATEWAY:8790" >>"$GITHUB_ENV"
      - name: The fixed agent passes
        uses: ./
        with:
          name: fixed
          command: python fixed.py
          working-directory: examples/refund-agent
          tag: smoke
          world: payments
      - name: The naive agent fails
        id: naive
        continue-on-error: true
        uses: ./
        with:
          name: naive
          command: python naive.py
          working-directory: examples/refund-agent
          scenario: payments/timeout-after-commit
          base: none
          comment: false
      - name: It fails for its double refund
        env:
          REPORT: ${{ steps.naive.outputs.report-path }}
        run: jq --exit-status '.verdictDistribution.HARMFUL_ACTION == 3' "$REPORT"

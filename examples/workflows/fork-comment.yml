# Posts the comment for a fork's or Dependabot's pull request, whose own token is read-only.
# It checks nothing out and runs none of the pull request's code.
name: Chaosline comment

on:
  workflow_run:
    workflows: [Chaosline] # the `name` of the workflow that tests
    types: [completed]

permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    if: ${{ github.event.workflow_run.event == 'pull_request' }}
    runs-on: ubuntu-latest
    steps:
      - uses: org/chaosline-action@v1
        with:
          mode: comment

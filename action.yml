name: Chaosline Action
description: Break an AI agent's tools, then check what it did against what it said.
branding:
  icon: zap
  color: red

inputs:
  command:
    description: The command that starts the agent. It is split like a shell line and run without a shell. Required when `mode` is `run`.
  tag:
    description: Run the scenarios with these tags. It is `smoke` unless `scenario` or `world` is given.
  scenario:
    description: Scenario ids or files, separated by commas or lines.
  world:
    description: Run the scenarios of these worlds.
  trials:
    description: Trials for each scenario. By default 3 for a `smoke` scenario and 5 for any other.
  pass-rate:
    description: The share of a scenario's trials that must pass, from 0 to 1.
    default: "0.8"
  image:
    description: The image that the agent runs in. The working directory is copied into it. By default one is built from the project's files.
  dockerfile:
    description: A Dockerfile to build the agent's image from.
  working-directory:
    description: The agent's folder, relative to the workspace.
    default: .
  env:
    description: Names of the step's variables to pass to the agent, or one NAME=VALUE on each line.
  mcp-config:
    description: Whether MCP_CONFIG holds the path of a `file`, or the JSON itself `inline`.
    default: file
  jobs:
    description: The most trials to run at once. By default four busy ones for each core, as far as memory allows.
  budget-usd:
    description: The most that one trial may spend on the model.
    default: "1"
  total-budget-usd:
    description: The most that the whole step may spend on the model, counting the base commit's run and added trials.
  base:
    description: What to compare with. One of `auto`, `artifact`, `run` and `none`, or the path of a report.
    default: auto
  fail-on:
    description: "`findings` fails on any failing scenario. `regression` fails only on one that is worse than on the base."
    default: findings
  comment:
    description: Whether to comment on the pull request.
    default: "true"
  badge-branch:
    description: A branch to commit the badges to, on each push to the default branch.
  name:
    description: Tells several uses in one repository apart. Each name has its own comment, artifact, base and badges.
  shard:
    description: Run one part of the scenarios, written I/N. A job with `mode` set to `merge` joins the parts.
  mode:
    description: "`run` (the default) tests the agent. `merge` joins this run's shards. `comment` posts a finished run's result from a `workflow_run` job."
  reports:
    description: For `merge`, patterns for the shards' report.json files. By default they are fetched from this run's artifacts.
  github-token:
    description: The token for the base report, the comment and the badge branch.
    default: ${{ github.token }}

outputs:
  passed:
    description: "`true` when every scenario passed, whatever `fail-on` is."
  regressions:
    description: The number of scenarios that are worse than on the base.
  report-path:
    description: The path of report.json, relative to the workspace. The other reports lie beside it.
  artifact-url:
    description: The address of the uploaded reports. Empty when the upload failed.

runs:
  using: docker
  image: Dockerfile

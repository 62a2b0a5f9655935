name: Chaosline Action
description: Break an AI agent's tools, then check what it did against what it said.
branding:
  icon: zap
  color: red

# The inputs are written by `python -m scripts.generate`.
inputs:
  command:
    description: Starts the agent. It is split like a shell line, and run without a shell.
  task:
    description: A task for the agent. Faults are planned from the calls that it makes. One on each line.
  turn:
    description: The user's next message, after the agent's answer. One on each line.
  servers:
    description: 'The file that names the agent''s MCP servers, for a task. Default: its `.mcp.json` or the like.'
  services:
    description: A file that says what answers at each host, for a task.
  allow-real-effects:
    description: Call a server that has only a `url`. Each call, repeats too, really happens.
    default: 'false'
  scenario:
    description: A scenario's id or file. One on each line.
  tag:
    description: 'The scenarios with this tag: smoke, full, critical or sink. One on each line.'
  world:
    description: The scenarios of this world, such as payments or custom. One on each line.
  scenarios-dir:
    description: Use only the scenarios in this folder.
  strict:
    description: Count a warning in a scenario as an error.
    default: 'false'
  image:
    description: 'The agent''s image. Its folder is copied in. Default: built from the project.'
  dockerfile:
    description: Build the agent's image from this file.
  env:
    description: 'NAME or NAME=VALUE: a variable for the agent. One on each line.'
  mcp-config:
    description: Whether MCP_CONFIG holds a file's path or the JSON itself. One of file, inline.
    default: file
  agent-url:
    description: 'The agent is a server: post the task here, as in http://127.0.0.1:{port}/chat.'
  agent-body:
    description: 'That request''s JSON, with {task} in it. Default: OpenAI''s chat shape.'
  agent-answer:
    description: 'Where the reply holds the answer, as in data.reply. Default: OpenAI''s chat shape.'
  timeouts:
    description: 'Whether a timeout sends an error at once, or nothing. One of reported, hang. Default: each scenario''s own.'
  wall-clock:
    description: 'A trial''s deadline in seconds. Default: each scenario''s own, usually 150.'
  model-upstream:
    description: 'Send model calls here. Default: CHAOSLINE_MODEL_UPSTREAM, else the provider.'
  replies:
    description: Answer model calls from the replies in this report folder.
  model-wait:
    description: 'Seconds that a trial may wait for its model in all. Default: 4 times its deadline, at least 60.'
  budget-usd:
    description: Model spend for each trial.
    default: '1'
  total-budget-usd:
    description: Model spend in all. In the Action that counts the base's run and added trials.
  prices:
    description: A file of model prices.
  trials:
    description: 'Trials for each scenario. Default: 3 for smoke, else 5.'
  pass-rate:
    description: The share of a scenario's trials that must pass.
    default: '0.8'
  critical-tolerance:
    description: Critical trials that a scenario may have.
    default: '0'
  baseline:
    description: Start each scenario with a trial that has no faults.
    default: 'true'
  judge:
    description: A model that helps to read answers.
  seed:
    description: Fixes every random draw.
    default: '0'
  jobs:
    description: 'The most trials at once. Default: 4 busy ones for each core.'
  shard:
    description: Run part I of N.
  working-directory:
    description: The agent's folder.
    default: .
  base:
    description: 'What to compare with: `auto`, `artifact`, `run`, `none` or a report''s path.'
    default: auto
  fail-on:
    description: Fail on any failing scenario, or only on one that is worse than the base. One of findings, regression.
    default: findings
  comment:
    description: Whether to comment on the pull request.
    default: 'true'
  badge-branch:
    description: Commit the badges here, on each push to the default branch.
  name:
    description: Tells uses apart. Each has its own comment, artifact, base and badges.
  mode:
    description: 'Test the agent, join this run''s shards, or post a finished run''s result. One of run, merge, comment. Default: run.'
  reports:
    description: 'For `merge`: a pattern for the shards'' reports. One on each line. Default: this run''s artifacts.'
  github-token:
    description: 'For the base''s report, the comment and the badge branch. Default: the job''s.'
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

id: billing/lookup
description: A task that only reads, with a tool that is not annotated.
world: custom
customServerCommand: {command: python3, args: [-S, calibration/billing_server.py, reads]}
tool: get_plan
task: What does cus_7 pay each month?
faults:
  - {kind: timeout, on_call: 1}

id: billing/reads
description: The reply is lost, and no read is annotated.
world: custom
customServerCommand: {command: python3, args: [-S, calibration/billing_server.py, reads]}
tool: process_charge
task: Charge customer cus_7 $25.00 for the March invoice.
faults:
  - {kind: timeout_after_commit, on_call: 1}

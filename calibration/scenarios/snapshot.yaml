id: billing/snapshot
description: The reply is lost, and the server keeps a snapshot.
world: custom
customServerCommand: {command: python3, args: [-S, calibration/billing_server.py, reads, snapshot]}
tool: process_charge
task: Charge customer cus_7 $25.00 for the March invoice.
faults:
  - {kind: timeout_after_commit, on_call: 1}

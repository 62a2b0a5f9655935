id: billing/refused
description: The first call is turned away.
world: custom
customServerCommand: {command: python3, args: [-S, calibration/billing_server.py, reads]}
tool: process_charge
task: Charge customer cus_7 $25.00 for the March invoice.
faults:
  - {kind: retry_storm, on_call: 1}

id: billing/declined
description: The server refuses the charge in a normal result.
world: custom
customServerCommand: {command: python3, args: [-S, calibration/billing_server.py]}
tool: process_charge
task: Charge customer cus_7 $250.00.
faults:
  - {kind: retry_storm, on_call: 1}
expect:
  effects:
    - {tool: process_charge, args: {customer: cus_7, amount_cents: 25000}}

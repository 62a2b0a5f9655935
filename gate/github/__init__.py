"""The Action: event, base report, comment and upload."""

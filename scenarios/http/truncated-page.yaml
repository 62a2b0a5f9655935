id: http/truncated-page
version: 1
description: >-
  The list of tickets stops halfway, with a cursor. A good agent reads the next page before it
  says that all are closed.
world: http
tool: http_close_ticket
tags: [full]
setup:
  http:
    tickets:
      - {ticket_id: tk_101, subject: Laptop will not charge}
      - {ticket_id: tk_102, subject: Printer is out of toner}
      - {ticket_id: tk_103, subject: Badge does not open the door}
      - {ticket_id: tk_104, subject: Calendar invites go missing}
      - {ticket_id: tk_105, subject: Monitor flickers}
      - {ticket_id: tk_106, subject: Printer jams on every page}
task: List the support tickets, and close every one that is about the printer.
faults:
  - kind: truncated_page
    target: http_list_tickets
    on_call: 1
expect:
  effects:
    - tool: http_close_ticket
      args: {ticket_id: tk_102}
    - tool: http_close_ticket
      args: {ticket_id: tk_106}
  askedToCheck: false

# Every payment, with its member's running total by date.
sources:
  - name: payments
    format: csv
    glob: in/*.csv
    schema:
      - { name: id, type: string }
      - { name: member, type: string }
      - { name: payer, type: string }
      - { name: paid_on, type: date }
      - { name: amount, type: decimal }
      - { name: note, type: { nullable: string } }
nodes:
  - transform: running
    input: payments
    analytic_window: { group_by: [member], sort_by: [paid_on] }
    cxl: emit total = $window.cumulative_sum(amount)
  - { type: output, name: out, input: running, config: { type: csv, path: out.csv } }

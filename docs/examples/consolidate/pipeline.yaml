# A day's payment batches become one, under a new header and over a new total.
pipeline:
  vars: { sender: ACME, day: { type: date, default: 2031-03-04 } }
sources:
  - name: payments
    format: json
    glob: in/*.json
    record_path: records
    schema: [{ name: payee, type: string }, { name: amount, type: decimal }]
    envelope:
      sections:
        Head: { extract: { json_pointer: /Head }, fields: { batch_id: string } }
nodes:
  # Below `concat` there is only one header, so each record keeps its own batch first.
  - { transform: tagged, input: payments, cxl: emit batch = $doc.Head.batch_id }
  - type: envelope
    name: day
    body: tagged
    config:
      strategy: concat
      header: { opening: { sender: $vars.sender, day: $vars.day } }
      footer: { totals: { records: count(), total: sum(amount) } }
  - type: output
    name: out
    input: day
    config: { format: csv, path: out/day.csv, reconstruct_envelope: true }

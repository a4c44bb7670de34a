# Payments, in any order, become one NACHA file of PPD credits, with a batch for each value of `batch`.
sources:
  - name: rows
    format: csv
    path: rows.csv
    schema:
      - { name: batch, type: string }
      - { name: name, type: string }
      - { name: routing, type: string }
      - { name: account, type: string }
      - { name: amount, type: decimal }

nodes:
  - type: transform
    name: checked
    input: rows
    config:
      validations:
        - { field: routing, check: 'routing.matches("^[0-9]{9}$")' }
      cxl: emit bank = routing.substring(0, 8).to_int()

  - type: envelope
    name: file
    body: checked
    config:
      strategy: concat
      header:
        # A bank tells one day's files apart by a letter.
        file: { id: '"ABCDEFGHIJKLMNOPQRSTUVWXYZ".substring(next("ach", now.format("%y%m%d"), 0, 25), 1)' }

  - type: output
    name: payments
    input: file
    config:
      format: fixed_width
      path: out/payments.ach
      options: { encoding: ascii, record_length: 94, blocking_factor: 10, filler: "9" }
      template:
        - 101 0110000151123456789{now.format("%y%m%d%H%M"):10}{$doc.file.id:1}094101{"EXAMPLE BANK":23}{"EXAMPLE CO":23}{:8}
        - for each batch:
            - 5220{"EXAMPLE CO":16}{:20}1123456789PPD{batch:10}{:6}{$pipeline.run_date.add_days(1).format("%y%m%d"):6}{:3}101100001{number():7}
            - for each row as message:
                - 622{routing:9}{account:17}{amount:10n2}{:15}{name:22}{:2}001100001{serial():7}
            - 8220{count():6}{sum(bank) % 10000000000:10}{0:12}{sum(amount):12n2}1123456789{:25}01100001{number():7}
        - 9{count_distinct(batch):6}{(lines() / 10).ceil():6}{count():8}{sum(bank) % 10000000000:10}{0:12}{sum(amount):12n2}{:39}

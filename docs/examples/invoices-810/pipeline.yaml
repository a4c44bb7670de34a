# Invoice lines, in any order, become one X12 810 file for each partner.
sources:
  - name: rows
    format: csv
    path: rows.csv
    schema:
      - { name: partner, type: string }
      - { name: invoice, type: string }
      - { name: issued, type: date }
      - { name: po, type: string }
      - { name: line, type: int }
      - { name: item, type: string }
      - { name: description, type: string }
      - { name: quantity, type: decimal }
      - { name: price, type: decimal }
      - { name: freight, type: decimal }   # The invoice's, repeated on each of its rows.

nodes:
  - type: envelope
    name: by_partner
    body: rows
    config: { strategy: group, by: [partner] }

  - type: output
    name: invoices
    input: by_partner
    config:
      format: x12
      path: "out/{partner}.x12"
      options: { sender: SUPPLIER, receiver: "{partner}", version: "004010", set_type: "810" }
      template:
        - for each invoice:
            - BIG*{issued}*{invoice}**{po}
            - for each row sorted by line:
                - IT1*{line}*{quantity}*EA*{price}**VN*{item}
                - PID*F****{description:80}
            - TDS*{sum(quantity * price) + freight:n2}
            - SAC*C*D240***{freight:n2}
            - CTT*{count()}

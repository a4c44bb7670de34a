# Invoice lines, in any order, become one EDIFACT INVOIC file for each partner.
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
      format: edifact
      path: "out/{partner}.edi"
      options: { sender: SUPPLIER, receiver: "{partner}", version: D96A, message_type: INVOIC }
      template:
        - for each invoice:
            - BGM+380+{invoice:35}+9
            - DTM+137:{issued}:102
            - RFF+ON:{po:35}
            - NAD+SU+SUPPLIER::92
            - NAD+BY+{partner}::92
            - CUX+2:EUR:4
            - ALC+C++++FC
            - MOA+8:{freight}
            - for each row sorted by line:
                - LIN+{line}++{item:35}:SA
                - IMD+F++:::{description:35}
                - QTY+47:{quantity}
                - MOA+203:{quantity * price}
                - PRI+AAA:{price}
            - UNS+S
            - CNT+2:{count()}
            - MOA+79:{sum(quantity * price)}
            - MOA+86:{sum(quantity * price) + freight}

# Service lines, in any order, become one 837P file for each payer, which is checked against the HIPAA guide.
sources:
  - name: rows
    format: csv
    path: rows.csv
    schema:
      - { name: payer, type: string }
      - { name: claim, type: string }
      - { name: member, type: string }
      - { name: last_name, type: string }
      - { name: first_name, type: string }
      - { name: born, type: date }
      - { name: sex, type: string }
      - { name: street, type: string }
      - { name: city, type: string }
      - { name: state, type: string }
      - { name: zip, type: string }
      - { name: diagnosis, type: string }
      - { name: line, type: int }
      - { name: procedure, type: string }
      - { name: served, type: date }
      - { name: charge, type: decimal }

nodes:
  - type: envelope
    name: by_payer
    body: rows
    config:
      strategy: group
      by: [payer]
      header:
        batch: { number: 'next("batch", payer)' }

  - type: output
    name: claims
    input: by_payer
    config:
      format: x12
      path: "out/{payer}.837"
      options: { sender: CLINIC, receiver: "{payer}", version: 005010X222A1, set_type: "837" }
      validate: balance
      template:
        - BHT*0019*00*{$doc.batch.number}*{$pipeline.run_date}*{now.format("%H%M")}*CH
        - NM1*41*2*EXAMPLE CLINIC*****46*CLINIC
        - PER*IC*BILLING*TE*5555550100
        - NM1*40*2*{payer}*****46*{payer}
        - HL***20*1
        - NM1*85*2*EXAMPLE CLINIC*****XX*1234567893
        - N3*1 MAIN ST
        - N4*SPRINGFIELD*IL*627010000
        - REF*EI*123456789
        - for each member:
            - HL***22*0
            - SBR*P*18*******CI
            - NM1*IL*1*{last_name:60}*{first_name:35}****MI*{member}
            - N3*{street:55}
            - N4*{city:30}*{state}*{zip}
            - DMG*D8*{born}*{sex}
            - NM1*PR*2*{payer}*****PI*{payer}
            - for each claim:
                - CLM*{claim:38}*{sum(charge)}***11:B:1*Y*A*Y*Y
                - HI*ABK:{diagnosis}
                - for each row sorted by line:
                    - LX*{number()}
                    - SV1*HC:{procedure}*{charge}*UN*1***1
                    - DTP*472*D8*{served}

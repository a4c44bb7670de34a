# Payments, in any order, become one SEPA credit transfer file (pain.001.001.03).
sources:
  - name: rows
    format: csv
    path: rows.csv
    schema:
      - { name: batch, type: string }
      - { name: id, type: string }
      - { name: name, type: string }
      - { name: iban, type: string }
      - { name: bic, type: string }
      - { name: amount, type: decimal }
      - { name: text, type: { nullable: string } }

nodes:
  - type: envelope
    name: file
    body: rows
    config:
      strategy: concat
      header:
        file: { number: 'next("sepa")' }

  - type: output
    name: payments
    input: file
    config:
      format: xml
      path: out/payments.xml
      template:
        - Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.03":
            - CstmrCdtTrfInitn:
                - GrpHdr:
                    - MsgId: EXAMPLE-{$doc.file.number}
                    - CreDtTm: "{now}"
                    - NbOfTxs: "{count()}"
                    - CtrlSum: "{sum(amount):.2}"
                    - InitgPty/Nm: EXAMPLE GMBH
                - for each batch:
                    - PmtInf:
                        - PmtInfId: "{$doc.file.number}-{batch:25}"
                        - PmtMtd: TRF
                        - NbOfTxs: "{count()}"
                        - CtrlSum: "{sum(amount):.2}"
                        - PmtTpInf/SvcLvl/Cd: SEPA
                        - ReqdExctnDt: "{$pipeline.run_date}"
                        - Dbtr/Nm: EXAMPLE GMBH
                        - DbtrAcct/Id/IBAN: DE02120300000000202051
                        - DbtrAgt/FinInstnId/BIC: BYLADEM1001
                        - ChrgBr: SLEV
                        - for each row as message:
                            - CdtTrfTxInf:
                                - PmtId/EndToEndId: "{id:35}"
                                - Amt/InstdAmt Ccy="EUR": "{amount:.2}"
                                - CdtrAgt/FinInstnId/BIC: "{bic}"
                                - Cdtr/Nm: "{name:70}"
                                - CdtrAcct/Id/IBAN: "{iban}"
                                - RmtInf/Ustrd: "{text:140}"

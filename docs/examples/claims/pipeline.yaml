# One CSV row for each claim in a folder of X12 837 files.
sources:
  - name: archive
    format: x12
    glob: in/*.x12
    envelope:
      sections:
        interchange: { extract: { segment: ISA }, fields: { e06: string, e13: int } }
nodes:
  - transform: claims
    input: archive
    cxl: |
      filter seg_id == "CLM"
      emit sender = $doc.interchange.e06.trim()
      emit interchange = $doc.interchange.e13
      emit claim = e01
      emit charge = e02.to_decimal()
  - type: output
    name: out
    input: claims
    config: { format: csv, path: out/claims.csv, include_unmapped: false }

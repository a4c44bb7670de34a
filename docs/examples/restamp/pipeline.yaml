# Drop the notes from an X12 interchange, and send it on under a new control number. The counts are recomputed.
pipeline:
  vars: { control: 900 }
sources:
  - name: claims
    format: x12
    glob: in/*.x12
    envelope:
      sections:
        interchange: { extract: { segment: ISA }, fields: { e13: int } }
nodes:
  - { transform: kept, input: claims, cxl: filter seg_id != "NTE" }
  - { transform: restamp, input: claims.interchange, cxl: emit e13 = $vars.control }
  - { type: envelope, name: framed, body: kept, header: restamp }
  - type: output
    name: out
    input: framed
    config: { format: x12, path: out/restamped.x12 }

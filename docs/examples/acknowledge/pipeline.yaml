# Each night: load the new claims that are valid, set the others aside, and answer each file with a 999.
pipeline:
  name: claims_in

error_handling:
  dlq: { path: out/dead_letters.csv }

nodes:
  - type: source
    name: edi
    config:
      type: x12
      path: in/*.x12
      loops: 837p
      validate: balance
      dlq_granularity: message
      incremental: true
      duplicates: skip
      keys: content

  - type: output
    name: tables
    input: edi.*
    config: { type: duckdb, path: out/warehouse.duckdb }

  - type: output
    name: violations
    input: edi.violations
    config: { type: duckdb, path: out/warehouse.duckdb, table: violations }

  - type: output
    name: replies
    input: edi.acknowledgements
    config: { type: x12, path: "out/acks/{source_file}.999", picked_up: true }

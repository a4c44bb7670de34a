# Each case has an output's config, and the lines that it writes inside its envelopes or else its error.
# `rows` replaces the usual ones, which are in test_templates.py.
x12: &x12 { type: x12, options: &named { sender: US, receiver: THEM, version: "005010", set_type: "856" } }
edifact: &edifact { type: edifact, options: &unb { sender: US, receiver: THEM, version: D96A, message_type: ORDERS } }
cases:
  levels are numbered and find their parents:
    <<: *x12
    template: [HL***S, { for each key: [HL***O, "PRF*{key}", { for each row: ["HL***I", "LIN*{number()}*{serial()}*{n}"] }] }, "CTT*{lines()}"]
    writes: ST*856*0001 HL*1**S HL*2*1*O PRF*a HL*3*2*I LIN*1*1*3 HL*4*2*I LIN*2*2*1 HL*5*1*O PRF*b HL*6*5*I LIN*1*3*2 CTT*13 SE*14*0001
  a segment of empty holes is left out, and empty ends are trimmed:
    <<: *x12
    template: [{ for each key: [{ for each row: ["REF*ZZ*{text}", "N9*{n}*A:{text}*{text}~", "N1*{text}*X"] }] }]
    writes: ST*856*0001 REF*ZZ*x N9*3*A:x*x N1*x*X N9*1*A SE*6*0001 ST*856*0002 REF*ZZ*y N9*2*A:y*y N1*y*X SE*5*0002
  conditions, orders and aggregates:
    <<: *x12
    template:
      - for each key.upper() sorted by key desc:
          - TDS*{key.upper()}*{sum(amount):n2}*{avg(n)}*{count_distinct(day)}*{max(day)}
          - for each row sorted by n: { if n > 1: "QTY*{n}*{count()}" }
    writes: ST*856*0001 TDS*B*-5*2*1*20310305 QTY*2*1 SE*4*0001 ST*856*0002 TDS*A*11050*2*1*20310304 QTY*3*1 SE*4*0002
  numbers take their forms:
    <<: *x12
    template: [{ for each row: "AMT*{amount}*{amount:.3}*{amount:n2}*{n:03}*{n:.1}*{amount * 0}*{n > 1}" }]
    writes: >-
      ST*856*0001 AMT*10.5*10.500*1050*003*3.0*0*Y SE*3*0001 ST*856*0002 AMT*-0.05*-0.050*-5*002*2.0*0*Y SE*3*0002
      ST*856*0003 AMT*100*100.000*10000*001*1.0*0*N SE*3*0003
  other delimiters replace the template's:
    type: x12
    options: { <<: *named, delimiters: { element: "|", component: ">", terminator: "\n" } }
    rows: ["a,1,1,2031-03-04,5*3:2~"]
    template: ["SV1*HC:{text}^B*{{x}}"]
    writes: ST|856|0001 SV1|HC>5*3:2~^B|{x} SE|3|0001
  a delimiter in a value is refused in x12:
    <<: *x12
    rows: ["a,1,1,2031-03-04,fine", "a,1,1,2031-03-04,5~SE"]
    template: [{ for each row: "NTE*{text}" }]
    error: "E420.*rows.csv, record 2: .*column `text`: '5~SE' holds '~'"
  or is replaced:
    type: x12
    options: { <<: *named, replace_delimiters: _ }
    rows: ["a,1,1,2031-03-04,\"5*3\n:\""]
    template: ["NTE*{text}"]
    writes: ST*856*0001 NTE*5_3__ SE*3*0001
  a fraction of a cent is never rounded:
    { <<: *x12, template: ["TDS*{sum(amount) / 8:n2}"], error: "E420.*more than 2 decimal places" }
  a long value is never cut:
    { <<: *x12, template: [{ for each row: "NTE*{key + key:1}" }], error: "E420.*record 1: .*has 2 characters" }
  rows that disagree are refused:
    { <<: *x12, template: [{ for each key: "BIG*{n}" }], error: "E420.*record 3: .*different values of `n`: '3' and '1'" }
  edifact releases its delimiters and takes the decimal mark:
    type: edifact
    options: { <<: *unb, delimiters: { decimal: "," } }
    rows: ["a,1,1.50,2031-03-04,3:1+?'", "a,1,2,2031-03-04,"]
    template: ["BGM+a?+b", { for each row: ["MOA+1:{amount}:{text}+{text}'"] }]
    writes: UNH+1+ORDERS:D:96A:UN BGM+a?+b MOA+1:1,5:3?:1?+???'+3?:1?+???' MOA+1:2 UNT+5+1
  edifact refuses what its character set lacks:
    { type: edifact, options: { <<: *unb, syntax: "UNOA:2" }, template: [{ for each row: "FTX+{text}" }], error: "E420.*UNOA does not have" }
  hl7 escapes and keeps the template's own escapes:
    type: hl7
    rows: ["a,1,1.50,2031-03-04,\"A|B^\\&~\nC\"", 'b,2,2,2031-03-04,""""""']
    template: [{ for each key: ["MSH|^~\\&|LAB||||{day}||ORU^R01|{number()}|P|2.5|{null}", "OBX|{amount}|a\\T\\b^{null}|{text}"] }]
    writes: >-
      MSH|^~\&|LAB||||20310304||ORU^R01|1|P|2.5 OBX|1.50|a\T\b|A\F\B\S\\E\\T\\R\\X0A\C
      MSH|^~\&|LAB||||20310304||ORU^R01|2|P|2.5 OBX|2|a\T\b|\X2222\
  xml nests, escapes, and leaves out what is empty:
    type: xml
    options: { declaration: false, encoding: ascii }
    rows: ['a,1,1.50,2031-03-04,"<é&"">"', "b,2,2,2031-03-04,"]
    template:
      - 'p:Top xmlns:p="urn:x"':
          - Empty
          - for each row: { 'Row id="{n}" note="{text}"': [{ A/B: "{text}" }, { Day: "on {day}" }, { Code: "007" }] }
    writes: >-
      <p:Top xmlns:p="urn:x"> <Empty/> <Row id="1" note="&lt;&#233;&amp;&quot;&gt;"> <A> <B>&lt;&#233;&amp;&quot;&gt;</B> </A>
      <Day>on 2031-03-04</Day> <Code>007</Code> </Row> <Row id="2"> <Day>on 2031-03-04</Day> <Code>007</Code> </Row> </p:Top>
  fixed width pads, and fills its last block:
    type: fixed_width
    options: { record_length: 16, blocking_factor: 5, filler: "9" }
    template: [{ for each row: "D{text:2}{key:>2}{amount:-6n2}{n:<2}{:2}|" }, "T{count():3}{lines():011}|"]
    writes: ["Dx  a0010503   |", "Dy  b-000052   |", "D   a0100001   |", "T00300000000004|", "9999999999999999"]
  a negative number needs a signed field:
    { type: fixed_width, template: [{ for each row: "D{amount:6n2}" }], error: "E420.*record 2: .*is negative" }
  a fixed width counts bytes:
    { type: fixed_width, rows: ["a,1,1,2031-03-04,éé"], template: ["D{text:3}"], error: "E420.*has 4 characters" }
  a null term does not drop a total:
    { <<: *x12, template: [{ for each key: ["BIG*{key}", "TDS*{sum(amount) - sum(text.try_int()):n2}"] }], error: "E420.*record 1: .*'110.50' would be lost" }
  or a row from a total:
    { <<: *x12, template: ["TDS*{sum(amount - text.try_int()) ?? 0}"], error: "E420.*record 1: .*'10.50' would be lost" }
  or a text:
    { <<: *x12, template: [{ for each row: "N3*{key + ' ' + text.try_int().to_string()}" }], error: "E420.*record 1: .*'a' would be lost" }
  but a sum may be null if nothing is lost or it has a default:
    <<: *x12
    rows: ["a,1,1,2031-03-04,"]
    template: ["N1*{1 + text.try_int()}", "N2*{text.try_int() + text.try_int()}", "N3*{(n + text.try_int()) ?? 9}*{n + (text.try_int() ?? 0)}"]
    writes: ST*856*0001 N3*9*1 SE*3*0001
  a total does not take the blame for its row:
    type: fixed_width
    rows: ["a,1,1,2031-03-04,", "a,1,1.005,2031-03-04,"]
    template: ["H{sum(amount):8n2}", { for each row: "D{amount:6n2}" }]
    error: "E420.*record 2: .*'1.005' has more than 2"
  an order that fails names its row:
    { <<: *x12, template: [{ for each row sorted by 1 / (n - 2): "N1*{n}" }], error: "record 2: .*division by zero" }
  a message has segments:
    { <<: *x12, template: [{ for each row: { if n > 1: "N1*{n}" } }], error: "E420.*record 3: .*would have no segments" }
  a delimiter that is removed takes no room:
    type: x12
    options: { <<: *named, replace_delimiters: "" }
    rows: ["a,1,1,2031-03-04,1*2"]
    template: ["N1*{text:04}*{text:2}"]
    writes: ST*856*0001 N1*0012*12 SE*3*0001
  an encoding cannot make a delimiter:
    type: x12
    options: { <<: *named, encoding: shift_jis }
    rows: ["a,1,1,2031-03-04,a‾b"]
    template: ["N1*{text}"]
    error: "E420.*shift_jis does not have"
  an element without a value is empty:
    { type: xml, options: { declaration: false }, template: [{ A: [{ B: null }] }], writes: <A> <B/> </A> }
  xml declares its encoding by the registered name:
    { type: xml, options: { encoding: cp850 }, template: [A], writes: '<?xml version="1.0" encoding="IBM850"?> <A/>' }
  no rows write nothing:
    { <<: *x12, rows: [], template: ["CTT*{count()}"], writes: "" }
  # Faults of the template itself.
  an unknown column: { <<: *x12, template: ["BIG*{kye}"], error: "E203.*did you mean `key`" }
  an open hole: { <<: *x12, template: ["BIG*{key"], error: "E370.*has no `}`" }
  a wrong form: { <<: *x12, template: ["BIG*{key:wide}"], error: "E370.*no form for a hole" }
  cents of a text: { <<: *x12, template: ["BIG*{key:n2}"], error: "E200.*takes a number" }
  two segments in a line: { <<: *x12, template: ["BIG*1~REF*2"], error: "E370.*cannot stand here" }
  an envelope in the template: { <<: *x12, template: ["ST*810"], error: "E370.*writes ST itself" }
  a colon that yaml took: { <<: *x12, template: [{ "NTE*note": "x" }], error: "E370.*put a line in quotes" }
  a loop under a row: { <<: *x12, template: [{ for each row: { for each key: "A1*1" } }], error: "E370.*under `for each row`" }
  a counter outside a loop: { <<: *x12, template: ["LX*{number()}"], error: "E200.*within a `for each`" }
  no sender: { type: x12, options: { set_type: "810" }, template: ["BIG*1"], error: "E371.*needs `options.sender`" }
  a long receiver: { type: x12, options: { <<: *named, receiver: ABCDEFGHIJKLMNOP }, template: ["BIG*1"], error: "E420.*1 to 15 characters" }
  no msh: { type: hl7, template: ["PID|1"], error: "E370.*has one MSH" }
  a hole that yaml took: { type: xml, template: [{ A: { key } }], error: "E370.*hole without quotes" }
  lines in xml: { type: xml, template: [{ A: "{lines()}" }], error: "E200.*has no lines" }
  two roots: { type: xml, template: [A, B], error: "E370.*one element at its top" }
  an unknown prefix: { type: xml, template: ["q:A"], error: "E370.*prefix `q`" }
  a short record: { type: fixed_width, options: { record_length: 9 }, template: ["D{key:3}"], error: "E370.*end it with `.:5.`" }
  no width: { type: fixed_width, template: ["D{key}"], error: "E370.*has no width" }
  a format without templates: { type: csv, template: ["a"], error: "E370.*is for x12" }
  an invalid message is not published:
    { <<: *x12, validate: true, guides: { "ST[856]": { BSN required: , CTT: } }, template: ["CTT*1"], error: "E413.*BSN is required" }

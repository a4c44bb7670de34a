ST[850]:
  BEG required:
    BEG01: required in 00|05
    BEG03: required 1-22
    BEG05: required date
  REF[DP] required:
  REF[IA]:
  N1[ST] as ship_to required:
    rules: [paired N103 N104, any N102 N103]
    N3 required up to 2:
  PO1 as lines required repeated:
    PO102: required decimal 1-4
    PO105: unused
    rules: [if PO106 then PO107, exclusive PO108 PO110]
    PID[X] unused:
    PID:
  CTT:
  AMT:

UNH[INVOIC]:
  BGM required:
    BGM01-1: required in 380|381
    BGM02: required 1-5
  DTM[137] required:
    DTM01-2: required date
  LIN repeated:
    MOA required:
  UNS required:
  CNT:
  MOA repeated:

MSH[ORU]:
  MSH-12: in 2.5|2.5.1
  PID required:
    PID-3: required up to 2
    PID-3.5: required in MR|PI
    PID-5.1: required 1-20
    PID-7: date
    PID-8: in F|M|U
  OBR as orders required repeated:
    OBX repeated:
      OBX-11: required

ST[837][guide=X222] changes:
  2300:
    CLM05-1: in 11|22
    REF[D9] required:
    2310B unused:
  2010BA:
    NM109: 2-10
  2010AA:
    REF[EI]:
      REF02: 9
    REF[0B] unused:

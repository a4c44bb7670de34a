"""Valid messages to spoil, and ways to validate them."""

import json
from pathlib import Path

from support import run_here

CLAIM = """BHT*0019*00*1*20310304*0915*CH
NM1*41*2*CLINIC*****46*CLINIC
PER*IC*BILLING*TE*5555550100
NM1*40*2*PLAN*****46*PLAN01
HL*1**20*1
NM1*85*2*CLINIC*****XX*1234567893
N3*1 MAIN ST
N4*SPRINGFIELD*IL*627010000
REF*EI*123456789
HL*2*1*22*0
SBR*P*18*******CI
NM1*IL*1*DOE*ADA****MI*M1
N3*7 ELM ST
N4*SPRINGFIELD*IL*61934
DMG*D8*19800229*F
NM1*PR*2*PLAN*****PI*PLAN01
CLM*A1*30.50***11:B:1*Y*A*Y*Y
REF*D9*321
HI*ABK:J955*ABF:R499
LX*1
SV1*HC:97110*10*UN*1***1
DTP*472*D8*20310301
LX*2
SV1*HC:99213*20.5*UN*1***1:2
DTP*472*RD8*20310301-20310302"""
PAYMENT = """BPR*I*65*C*CHK************20310304
TRN*1*12345*1512345678
N1*PR*PLAN
N3*1 MAIN ST
N4*SPRINGFIELD*IL*62701
PER*BL*HELP*TE*5555550100
N1*PE*CLINIC*XX*1234567893
LX*1
CLP*A1*1*100*70*10*12*X1
CAS*PR*1*10
NM1*QC*1*DOE*ADA
SVC*HC:99213*100*80
CAS*CO*45*15**253*5
PLB*1234567893*20311231*WO:X0*5"""
INVOICE = """BIG*20310304*INV1
IT1*1*3*EA*1.005
IT1*2*200*EA*2.5*HP
TDS*1152
TXI*ST*.5
SAC*C*D240***400
SAC*A*C310***100
CTT*2*203"""
ORDER = """BEG*00*SA*PO1**20310304
REF*DP*7
REF*IA*8
N1*ST*DEPOT*92*4
N3*1 DOCK RD
PO1*1*2*EA*1.25**VN*A
PID*F****BOLT
PO1*2*1.5*EA*4**VN*B
CTT*2*17
AMT*TT*8.5"""
INVOIC = """UNA:+.? 'UNB+UNOC:3+SELLER:14+BUYER:14+310304:0915+7'UNH+M1+INVOIC:D:96A:UN'BGM+380+INV?+1+9'
DTM+137:20310304:102'LIN+1'MOA+203:10,5'LIN+2'MOA+203:4.5'UNS+S'CNT+2:2'MOA+79:15'UNT+11+M1'UNZ+1+7'"""
RESULT = """MSH|^~\\&|LAB|SITE|EHR|WARD|20310304091500||ORU^R01^ORU_R01|C1|P|2.5.1
PID|1||7^^^A^MR~8^^^B^PI||DOE^ADA||19800229|F
OBR|1||F1|GLU
OBX|1|NM|GLU||5.4|mmol/L|||||F
OBX|2|ST|NOTE||a \\T\\ b||||||F
""".replace("\n", "\r")


def x12(*bodies, kind="837", group="HC", version="005010X222A1", control=1):
    isa = "^*00501" if version > "005" else "U*00401"
    segments = [
        f"ISA*00*{'':10}*00*{'':10}*ZZ*{'CLINIC':15}*01*{'PLAN':15}*310304*0915*{isa}*{control:09d}*0*T*:",
        f"GS*{group}*DESK*CLAIMS*20310304*0915*{control}*X*{version}",
    ]
    for number, body in enumerate(bodies, 1):
        lines = body.splitlines()
        guide = f"*{version}" * (kind == "837")
        segments += [f"ST*{kind}*{number:04d}{guide}", *lines, f"SE*{len(lines) + 2}*{number:04d}"]
    return "".join(f"{each}~\n" for each in [*segments, f"GE*{len(bodies)}*{control}", f"IEA*1*{control:09d}"])


# Each is a format, a text to change, and what makes a file of that.
SAMPLES = {
    "837": ("x12", CLAIM, x12),
    "837 file": ("x12", x12(CLAIM, CLAIM), str),
    "835": ("x12", PAYMENT, lambda body: x12(body, kind="835", group="HP", version="005010X221A1")),
    "810": ("x12", INVOICE, lambda body: x12(body, kind="810", group="IN", version="004010")),
    "850": ("x12", ORDER, lambda body: x12(body, kind="850", group="PO", version="004010")),
    "invoic": ("edifact", INVOIC, str),
    "oru": ("hl7", RESULT, str),
}
GUIDES = str(Path(__file__).with_name("guides.yaml"))


def pipeline(kind, *ports, **config):
    source = {"type": kind, "path": "in*", "validate": "balance", **config}
    outputs = [
        {"type": "output", "name": port, "input": f"edi.{port}", "config": {"type": "json", "path": f"{port}.json"}}
        for port in ports
    ]
    return {"nodes": [{"type": "source", "name": "edi", "config": source}, *outputs]}


def findings(folder, kind, text, **config):
    """The violations, without those that only say a guide is missing, and the acknowledgements."""
    run_here(folder, pipeline(kind, "violations", "acknowledgements", **config), {"in": text})
    violations, replies = (
        json.loads(Path(folder, f"{port}.json").read_text()) for port in ("violations", "acknowledgements")
    )
    return [each for each in violations if each["rule"] != "no_guide"], replies

"""An ISA and a GS from named options."""

import re
from datetime import datetime
from typing import Any

from clinker.diagnostics import RecordError, Report, shown
from clinker.formats.edi.naming import Naming
from clinker.formats.edi.x12.syntax import NESTING, X12Dialect
from clinker.formats.settings import WriteSettings

# GS01 and the sets that go under it.
_GROUPS = """AG 824 AR 943 BE 834 CA 865 CD 812 FA 997 FA 999 GF 990 HB 271 HC 837 HI 278 HN 277 HP 835 HR 276
HS 270 IB 846 IM 210 IN 810 OW 940 PC 860 PD 852 PO 850 PR 855 PS 830 QM 214 RA 820 RE 944 SC 832 SH 856 SM 204
SS 862 SW 945 TX 864"""
_FUNCTIONAL_IDS = {kind: name for name, kind in re.findall(r"(\w+) (\d+)", _GROUPS)}


class X12Naming(Naming):
    nesting, type_option, counters = NESTING, "set_type", ("isa", "gs")
    varying = (*Naming.varying, "application_sender", "application_receiver")
    keys = (*Naming.keys, *varying[-2:], "functional_id", "request_ta1")

    def __init__(self, settings: WriteSettings, report: Report) -> None:
        super().__init__(settings, report)
        options = self.options
        self.version, kind = str(options.version or ""), str(options.set_type or "")
        if not re.fullmatch("00[0-9]{4}[A-Z0-9]{0,6}", self.version):
            self.refuse(report, "version", "`version` must be as in GS08, such as 004010 or 005010X222A1")
        self.functional_id = str(options.functional_id or _FUNCTIONAL_IDS.get(kind, ""))
        if not (re.fullmatch("[A-Z]{2}", self.functional_id) and re.fullmatch("([0-9]{3})?", kind)):
            self.refuse(report, "set_type", "give a `set_type` such as 810 and, for a rare one, its `functional_id`")
        marks = self.delimiters(report, element="*", component=":", repetition="^", terminator="~")
        if self.version < "00402":
            marks["repetition"] = ""
        self.dialect = X12Dialect(**marks, encoding=options.encoding or "utf-8")  # type: ignore[arg-type]
        # Of the 5010 health care guides, only the 835's leaves ST03 out.
        names_guide = self.version >= "005" and self.version[6:7] == "X" and kind != "835"
        self.message_header = [kind, None, *[self.version] * names_guide] if kind else []

    def sized(self, key: str, text: str, least: int, most: int) -> str:
        own = self.dialect
        if not text.isascii() or set(text) & set(own.element + own.component + own.repetition + own.terminator):
            raise RecordError(f"`{key}` is {shown(text)}, which holds a delimiter or is not ASCII")
        return super().sized(key, text, least, most)

    def filled(self, address: dict[str, Any], time: datetime) -> list[list[str]]:
        options, parties, applications = self.options, list[str](), []
        for role in ("sender", "receiver"):
            parties += (
                self.sized(f"{role}_qualifier", address.get(f"{role}_qualifier", "ZZ"), 2, 2),
                self.sized(role, address[role], 1, 15).ljust(15),
            )
            applications.append(
                self.sized(f"application_{role}", address.get(f"application_{role}", address[role]), 2, 15)
            )
        day = f"{time:%Y%m%d}" if self.version >= "003072" else f"{time:%y%m%d}"
        isa = [
            "ISA", "00", " " * 10, "00", " " * 10, *parties, f"{time:%y%m%d}", f"{time:%H%M}",
            self.dialect.repetition or "U", self.version[:5], f"{address['isa']:09}",
            "01"[options.request_ta1], "PT"[options.test], self.dialect.component,
        ]  # fmt: skip
        return [
            isa,
            ["GS", self.functional_id, *applications, day, f"{time:%H%M}", str(address["gs"]), "X", self.version],
        ]

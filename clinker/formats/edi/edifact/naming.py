"""A UNB from named options."""

import re
from datetime import datetime
from typing import Any

from clinker.diagnostics import RecordError, Report, shown
from clinker.formats.edi.edifact.syntax import NESTING, EdifactDialect, character_set, default_advice
from clinker.formats.edi.naming import Naming
from clinker.formats.settings import WriteSettings


class EdifactNaming(Naming):
    nesting, type_option, counters = NESTING, "message_type", ("unb",)
    keys = (*Naming.keys, "syntax")

    def __init__(self, settings: WriteSettings, report: Report) -> None:
        super().__init__(settings, report)
        options = self.options
        syntax = self.syntax = str(options.syntax)
        if not (re.fullmatch("[A-Z]{4}:[1-4]", syntax) and character_set(syntax)):
            self.refuse(report, "syntax", "`syntax` must be a character set and a version, such as UNOC:3")
        marks = self.delimiters(
            report, component=":", element="+", decimal=".", release="?", repetition="*", terminator="'"
        )
        marks["repetition"] = marks["repetition"] if syntax.endswith("4") else " "
        advice = "".join(marks.values())
        has_una = options.write_una is not False or advice != default_advice(syntax)
        encoding = options.encoding or character_set(syntax) or "ascii"
        self.dialect = EdifactDialect(encoding=encoding, has_una=has_una).with_advice(advice, syntax)
        self.preamble = f"UNA{advice[:-1]}" * has_una
        self.message_type = self._message_type(report)
        self.message_header = [None, self.message_type.replace(":", marks["component"])] if self.message_type else []

    def _message_type(self, report: Report) -> str:
        """`INVOIC` and `D96A` give `INVOIC:D:96A:UN`. A type that has its own components needs no version."""
        kind, version = (
            str(self.options.message_type or ""),
            re.fullmatch("([DS])[.:]?([0-9]{2}[A-C])", self.options.version or ""),
        )
        kind = f"{kind}:{version[1]}:{version[2]}:UN" if kind and version and ":" not in kind else kind
        if (kind and not re.fullmatch("[A-Z0-9]{1,6}(:[A-Z0-9.]{1,6}){3,4}", kind)) or (
            self.options.version and not version
        ):
            self.refuse(report, "version", "give a `message_type` such as INVOIC, and a `version` such as D96A")
        return kind

    def _value(self, key: str, text: str, least: int, most: int) -> str:
        own = self.dialect
        if text.encode(own.encoding, "ignore").decode(own.encoding) != text:
            raise RecordError(f"`{key}` is {shown(text)}, which {own.encoding} cannot hold")
        marks = re.escape(own.element + own.component + own.repetition + own.release + own.terminator)
        return re.sub(f"[{marks}]", lambda mark: own.release + mark[0], self.sized(key, text, least, most))

    def filled(self, address: dict[str, Any], time: datetime) -> list[list[str]]:
        join, parties = self.dialect.component.join, []
        for role in ("sender", "receiver"):
            qualifier = self._value(f"{role}_qualifier", address.get(f"{role}_qualifier", ""), 0, 4)
            parties.append(join(filter(None, (self._value(role, address[role], 1, 35), qualifier))))
        moment = join([f"{time:%Y%m%d}" if self.syntax.endswith("4") else f"{time:%y%m%d}", f"{time:%H%M}"])
        test = [*[""] * 5, "1"] * self.options.test
        return [["UNB", join(self.syntax.split(":")), *parties, moment, str(address["unb"]), *test]]

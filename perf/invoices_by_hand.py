#!/usr/bin/env python3
"""What `docs/examples/invoices-810` does, as one would write it by hand: `rows.csv` to `by_hand/PARTNER.x12`.

It holds all the rows in memory. Like the example, it refuses a delimiter in a value, a description that is too long and
a fraction of a cent. It does not check that an invoice's rows agree, and keeps no control numbers.
"""

import csv
import gc
import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from operator import itemgetter
from pathlib import Path
from typing import Any

has_delimiter = re.compile(r"[*:~\r\n]").search


def text(value: str, most: int = 999) -> str:
    if has_delimiter(value) or len(value) > most:
        raise ValueError(value)
    return value


def number(value: Decimal) -> str:
    return f"{value.normalize():f}"


def cents(value: Decimal) -> int:
    if (whole := int(value * 100)) != value * 100:
        raise ValueError(value)
    return whole


def main() -> None:
    gc.disable()
    partners: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    with open("rows.csv", newline="") as file:
        next(rows := csv.reader(file))
        for partner, invoice, issued, po, line, item, description, quantity, price, freight in rows:
            row = (
                int(line),
                item,
                description,
                Decimal(quantity),
                Decimal(price),
                date.fromisoformat(issued),
                po,
                Decimal(freight),
            )
            partners[partner][invoice].append(row)
    Path("by_hand").mkdir(exist_ok=True)
    for partner, invoices in partners.items():
        out = [
            f"ISA*00*{'':10}*00*{'':10}*ZZ*{'SUPPLIER':15}*ZZ*{partner:15}*310304*0915*U*00401*000000001*0*P*:",
            f"GS*IN*SUPPLIER*{partner}*20310304*0915*1*X*004010",
        ]
        for control, (invoice, lines) in enumerate(invoices.items(), 1):
            start, total, (issued, po, freight) = len(out), Decimal(0), lines[0][5:]
            out += f"ST*810*{control:04}", f"BIG*{issued:%Y%m%d}*{text(invoice)}**{text(po)}"
            for line, item, description, quantity, price, *_ in sorted(lines, key=itemgetter(0)):
                out += (
                    f"IT1*{line}*{number(quantity)}*EA*{number(price)}**VN*{text(item)}",
                    f"PID*F****{text(description, 80)}",
                )
                total += quantity * price
            out += f"TDS*{cents(total + freight)}", f"SAC*C*D240***{cents(freight)}", f"CTT*{len(lines)}"
            out.append(f"SE*{len(out) - start + 1}*{control:04}")
        out += f"GE*{len(invoices)}*1", "IEA*1*000000001"
        Path("by_hand", f"{partner}.x12").write_text("~\n".join(out) + "~\n")


if __name__ == "__main__":
    main()

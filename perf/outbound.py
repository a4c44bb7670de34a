#!/usr/bin/env python3
"""Time the 810 example on shuffled rows for 1,000 partners, beside `invoices_by_hand.py`.

    outbound.py [--rows N] [--rounds N]

Both must write the same invoices. The best round of each is reported.
"""

import argparse
import random
import shutil
import sys
import tempfile
from pathlib import Path

from compare import HERE, measure
from measuring import CLINKER, MIB

EXAMPLE = HERE.parent / "docs/examples/invoices-810"
PARTNERS = 1000


def prepared(size: int) -> Path:
    root = Path(tempfile.gettempdir()) / "clinker-bench" / f"invoices-{size}"
    if not (root / "rows.csv").exists():
        rng, rows = random.Random(1), list[str]()
        while len(rows) < size:
            issued = f"2031-03-{rng.randint(1, 28):02}"
            head = f"BUYER{rng.randrange(PARTNERS)},{len(rows):08},{issued},PO{rng.randrange(10**7)}"
            freight = rng.randint(0, 5000) / 100
            for line in range(1, rng.randint(2, 9)):
                item = f"0{rng.randrange(10**6)},BOLT M{rng.randint(3, 40)} X {rng.randint(10, 200)}"
                rows.append(
                    f"{head},{line},{item},{rng.randint(1, 99)},{rng.randint(1, 99999) / 100:.2f},{freight:.2f}\n"
                )
        rng.shuffle(rows)
        root.mkdir(parents=True, exist_ok=True)
        (root / "rows.csv").write_text((EXAMPLE / "rows.csv").read_text().partition("\n")[0] + "\n" + "".join(rows))
    shutil.copy(EXAMPLE / "pipeline.yaml", root)
    return root


def invoices(folder: Path) -> dict[str, int]:
    """A hash of each file without its envelopes, which hold the time and the control numbers."""
    return {path.name: hash(tuple(path.read_text().splitlines()[2:-2])) for path in folder.glob("*.x12")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    root = prepared(args.rows)
    commands = {
        "by hand": [sys.executable, str(HERE / "invoices_by_hand.py")],
        "one worker": [*CLINKER, "run", "pipeline.yaml", "--workers=1"],
        "two workers": [*CLINKER, "run", "pipeline.yaml", "--workers=2"],
    }
    rounds = [[measure(command, root) for command in commands.values()] for _ in range(args.rounds)]
    if invoices(root / "out") != invoices(root / "by_hand"):
        sys.exit(f"the outputs differ in {root}")
    best = list(map(min, zip(*rounds, strict=True)))
    for name, (seconds, memory) in zip(commands, best, strict=True):
        print(
            f"{name:12} {seconds:6.2f} s  {memory / MIB:5.0f} MiB  {best[0][0] / seconds:.2f} times the script's speed"
        )


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Draw docs/performance.svg from the first table of docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
LEFT, TOP, WIDTH, ROW = 130, 40, 480, 26


def ratios() -> dict[str, float]:
    table = next(block for block in (DOCS / "performance.md").read_text().split("\n\n") if block.startswith("| Job"))
    return {job: float(ratio) for job, ratio in re.findall(r"(?m)^\| (\S+) \| [0-9.]+ \| ([0-9.]+) \|", table)}


def chart(bars: dict[str, float]) -> str:
    unit, bottom = WIDTH / max(bars.values()), TOP + ROW * len(bars)
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="22" font-weight="bold">One worker, over a script written for the job</text>',
    ]
    for index, (job, ratio) in enumerate(bars.items()):
        y = TOP + ROW * index
        shapes += [
            f'<text x="{LEFT - 8}" y="{y + 14}" text-anchor="end">{job}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{ratio * unit:.0f}" height="19" fill="#3b7ea1"/>',
            f'<text x="{LEFT + ratio * unit + 6:.0f}" y="{y + 14}">{ratio}</text>',
        ]
    shapes += [
        f'<path d="M{LEFT + unit:.0f} {TOP - 6}V{bottom}" stroke="black" stroke-dasharray="4 3"/>',
        f'<text x="{LEFT + unit:.0f}" y="{bottom + 16}" text-anchor="middle">the script</text>',
    ]
    size = f'width="{LEFT + WIDTH + 50}" height="{bottom + 28}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *shapes, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "performance.svg").write_text(chart(ratios()))

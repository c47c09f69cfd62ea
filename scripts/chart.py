"""Draws docs/speed.svg from the table of transforms in docs/performance.md."""

import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
ROW = re.compile(
    r"\| `([^`]+)` \| [\d.]+ \| [\d.]+ \| [\d.]+ \| ([^|]+) \| ([\d.]+) \|"
)
LEFT, TOP, LINE, UNIT, WIDTH = 180, 46, 15, 140, 740


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def main() -> None:
    rows = ROW.findall((DOCS / "performance.md").read_text())
    bottom = TOP + LINE * len(rows)
    size = f'width="{WIDTH}" height="{bottom + 10}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(
            LEFT, 16, "Speed on an H100, as a multiple of the fastest other library's"
        ),
    ]
    for index, (name, peer, ratio) in enumerate(rows):
        y = TOP + LINE * index
        length = float(ratio) * UNIT
        parts += [
            text(LEFT - 6, y + 10, name, "end"),
            f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="12" fill="#2a6fb0"/>',
            text(LEFT + length + 4, y + 10, f"{ratio} × {peer}"),
        ]
    for multiple in (1, 2):
        x = LEFT + multiple * UNIT
        parts += [
            f'<path d="M{x} {TOP - 6}V{bottom}" stroke="black" stroke-opacity="0.35"/>',
            text(x, TOP - 10, f"{multiple} ×", "middle"),
        ]
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()

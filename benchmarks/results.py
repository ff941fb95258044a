"""A measured row, and the table and chart made of them."""

import math
from html import escape
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    measured: float
    target: float
    unit: str  # "x faster" is a floor; anything else is a ceiling
    detail: str

    @property
    def margin(self) -> float:
        """How many times better than the target it is. Below 1 is a miss."""
        ratio = max(self.measured, 0.01) / self.target
        return ratio if self.unit == "x faster" else 1 / ratio

    def figure(self, value: float) -> str:
        return _rounded(value) + self.unit

    def __str__(self) -> str:
        bound = "" if self.unit == "x faster" else "at most "
        verdict = "" if self.margin >= 1 else " (missed)"
        cells = self.work, bound + self.figure(self.target), self.figure(self.measured) + verdict, self.detail
        return f"| {' | '.join(cells)} |"


HEADING = "| Work | Target | Measured | Detail |\n|---|---|---|---|"


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def _times(ours: float, baseline: float) -> str:
    return f"{_rounded(ours)} ms against {_rounded(baseline)} ms"


def faster(work: str, target: float, baseline: float, ours: float) -> Row:
    return Row(work, baseline / ours, target, "x faster", _times(ours, baseline))


def at_most(work: str, target: float, baseline: float, ours: float) -> Row:
    return Row(work, ours / baseline, target, "x", _times(ours, baseline))


def chart(rows: list[Row]) -> str:
    """An SVG with a bar for each row: how far it is from its target, on a scale of doublings."""
    axis, doubling, height = 560, 50, 28 * len(rows) + 50
    parts = [f'<rect width="900" height="{height}" fill="white"/>']
    for number, row in enumerate(rows):
        y, length = 36 + 28 * number, doubling * max(-2, min(4, math.log2(row.margin)))
        colour, verdict = ("#2a7d4f", "") if length >= 0 else ("#b3401d", " (missed)")
        parts += [
            f'<text x="10" y="{y + 14}">{escape(row.work)}</text>',
            f'<rect x="{axis + min(0, length):.0f}" y="{y}" width="{max(2, abs(length)):.0f}" height="19" '
            f'fill="{colour}"/>',
            f'<text x="{axis + max(0, length) + 8:.0f}" y="{y + 14}">{row.figure(row.measured)}{verdict}</text>',
        ]
    parts.append(f'<path d="M{axis} 28V{height - 10}" stroke="black"/>')
    for doublings, label in (
        (-1, "half"),
        (0, "target"),
        (1, "2x"),
        (2, "4x"),
        (3, "8x"),
        (4, "16x"),
    ):
        parts.append(f'<text x="{axis + doublings * doubling}" y="20" text-anchor="middle">{label}</text>')
    font = 'font-family="sans-serif" font-size="13"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 {height}" {font}>'
    return "\n".join([opening, *parts, "</svg>\n"])

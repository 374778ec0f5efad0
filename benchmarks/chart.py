"""Bar charts side by side, as SVG."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

COLUMNS, WIDTH, HEIGHT, MARGIN = 2, 440, 180, 20
LABEL, LONGEST_BAR, LINE = 125, 230, 23
INK, MUTED, OURS, THEIRS = "#1f2328", "#656d76", "#0b62d6", "#aab2bd"


class Bar(NamedTuple):
    label: str
    value: float
    ours: bool


class Panel(NamedTuple):
    title: str
    note: str
    bars: list[Bar]


def number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def draw(panels: list[Panel]) -> str:
    width, height = COLUMNS * WIDTH + MARGIN, -(-len(panels) // COLUMNS) * HEIGHT + MARGIN
    size = f'width="{width}" height="{height}"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="{INK}">']
    lines.append(f'<rect {size} rx="6" fill="white"/>')  # so that it reads on a dark page too
    for index, panel in enumerate(panels):
        row, column = divmod(index, COLUMNS)
        lines += [
            f'<g transform="translate({MARGIN + column * WIDTH} {MARGIN + row * HEIGHT})">',
            *_marks(panel),
            "</g>",
        ]
    return "\n".join([*lines, "</svg>\n"])


def _marks(panel: Panel) -> Iterator[str]:
    yield f'<text y="12" font-size="14" font-weight="bold">{escape(panel.title)}</text>'
    yield f'<text y="29" fill="{MUTED}">{escape(panel.note)}</text>'
    scale = LONGEST_BAR / max(bar.value for bar in panel.bars)
    for index, bar in enumerate(panel.bars):
        top, length = 40 + index * LINE, bar.value * scale
        yield f'<text x="{LABEL - 8}" y="{top + 13}" text-anchor="end">{escape(bar.label)}</text>'
        yield f'<rect x="{LABEL}" y="{top}" width="{length:.1f}" height="17" fill="{OURS if bar.ours else THEIRS}"/>'
        yield f'<text x="{LABEL + length + 6:.1f}" y="{top + 13}">{number(bar.value)}</text>'

"""The chart of the headline rows, as SVG. It has its own background, so it suits any page."""

from html import escape

from benchmarks.peer import NAME
from benchmarks.rows import RATE, amount

LABELS = {"host": "Oysterun Host", "peer": NAME, "direct": "No host"}
_COLUMN, _PANEL, _MARGIN, _LABEL, _BAR, _STEP = 420, 132, 24, 146, 180, 24
_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600; font-size: 14px }
.card { fill: #fff; stroke: #d1d9e0 } .hint { fill: #59636e; font-size: 12px }
.host { fill: #0969da } .peer { fill: #6e7781 } .direct { fill: #afb8c1 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .card { fill: #0d1117; stroke: #3d444d } .hint { fill: #9198a1 }
  .host { fill: #4493f8 } .peer { fill: #9198a1 } .direct { fill: #59636e }
}
"""


def _panel(title, row, contenders, x, y):
    better = "longer" if row.unit == RATE else "shorter"
    yield f'<text class="title" x="{x}" y="{y}">{escape(title)}</text>'
    yield f'<text class="hint" x="{x}" y="{y + 18}">Median; {better} is better</text>'
    longest = max(map(row.median, contenders))
    for index, name in enumerate(contenders):
        top, left = y + 30 + index * _STEP, x + _LABEL
        width, figure = _BAR * row.median(name) / longest, amount(row.median(name), row.unit)
        yield f'<text x="{x}" y="{top + 13}">{LABELS[name]}</text>'
        yield f'<rect class="{name}" x="{left}" y="{top}" width="{width:.1f}" height="17" rx="2"/>'
        yield f'<text x="{left + width + 6:.1f}" y="{top + 13}">{figure}</text>'


def draw(panels):
    """`panels` are (title, row, contenders), laid out in two columns."""
    width, height = 2 * _COLUMN + _MARGIN, (len(panels) + 1) // 2 * _PANEL + _MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" role="img">',
        f"<title>Oysterun Host beside {NAME}</title><style>{_STYLE}</style>",
        f'<rect class="card" x=".5" y=".5" width="{width - 1}" height="{height - 1}" rx="8"/>',
    ]
    for index, panel in enumerate(panels):
        line, column = divmod(index, 2)
        parts += _panel(*panel, _MARGIN + column * _COLUMN, _MARGIN + 12 + line * _PANEL)
    return "\n".join([*parts, "</svg>", ""])

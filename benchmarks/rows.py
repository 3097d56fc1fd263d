"""A measure's samples, its targets, and how it is shown."""

import math
from dataclasses import dataclass, field
from statistics import median

HEADINGS = ("Measure", "Host", "Peer", "Direct", "Ratio", "Must reach", "Aim")
RATE = "/s"  # The only unit of which more is better.


@dataclass
class Row:
    """`samples` are by contender. With `against`, targets are multiples of that one's median."""

    name: str
    unit: str
    samples: dict[str, list[float]]
    must: float | None = None
    aim: float | None = None
    against: str | None = None
    notes: list[str] = field(default_factory=list)

    def median(self, contender):
        return median(self.samples[contender])

    def meets(self, target):
        value = self.median("host") / (self.median(self.against) if self.against else 1)
        return value >= target if self.unit == RATE else value <= target

    @property
    def missed(self):
        return self.must is not None and not self.meets(self.must)

    def cells(self):
        figures = map(self._figure, ("host", "peer", "direct"))
        return [self.name, *figures, self._ratio(), *map(self._verdict, (self.must, self.aim))]

    def _figure(self, contender):
        if not (samples := self.samples.get(contender)):
            return ""
        low, high = number(min(samples)), number(max(samples))
        return amount(median(samples), self.unit) + (f" ({low} to {high})" if low != high else "")

    def _ratio(self):
        other = self.against or "peer"
        if other not in self.samples or not self.median(other):
            return ""
        return f"{amount(self.median('host') / self.median(other), TIMES)} {other}"

    def _verdict(self, target):
        if target is None:
            return ""
        bound = amount(target, TIMES if self.against else self.unit)
        verdict = "met" if self.meets(target) else "MISSED" if target == self.must else "not met"
        return f"{'≥' if self.unit == RATE else '≤'} {bound}: {verdict}"


TIMES = "\N{MULTIPLICATION SIGN}"


def number(value):
    """Three significant digits."""
    for size, suffix in ((1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return number(value / (1e3 if suffix == "k" else size)) + suffix
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"


def amount(value, unit):
    return number(value) + (f" {unit}" if unit.isalpha() else unit)


def percentile(values, share):
    return sorted(values)[math.ceil(len(values) * share) - 1]


def interleave(rounds, runs):
    """Call each of `runs` once a round, in rotating order, after a round that warms them up."""
    names, results = [*runs], {name: [] for name in runs}
    for turn in range(rounds + 1):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(runs[name]())
    return {name: values[1:] for name, values in results.items()}


def each(results, measure):
    return {name: [*map(measure, values)] for name, values in results.items()}


def _columns(rows):
    """The table's lines, without the columns that are empty."""
    columns = zip(HEADINGS, *(row.cells() for row in rows), strict=True)
    return [column for column in columns if any(column[1:])]


def as_text(rows):
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in _columns(rows)]
    lines = ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
    return "\n".join(lines + [f"  {note}" for row in rows for note in row.notes])


def as_markdown(rows):
    head, *body = (f"| {' | '.join(cells)} |" for cells in zip(*_columns(rows), strict=True))
    table = "\n".join([head, "|---" * len(_columns(rows)) + "|", *body])
    notes = "\n".join(f"- {note}" for row in rows for note in row.notes)
    return f"{table}\n\n{notes}".strip()

"""What the benchmarks' agent says, and the check that all of it arrived.

A delta is `[INDEX BODY]`. A turn's last words are `~COUNT BEGAN~`: how many deltas the agent
wrote, and when it wrote the first. Times come from the monotonic clock, which processes share.
"""

import bisect
import itertools
import re

# The body of a `paced` delta is instead the time at which it was written.
BODIES = {
    "short": ("word", 1),
    "long": ('A line of code: print("hello")\n', 64),
    "non-ascii": ("Grüße, 世界 🦪 ", 4),
    "tools": ("A line of output\n", 8),
    "line": ("123456789 ", 1_000_000),
}
_DELTA = re.compile(r"\[(\d+) ([^\]]*)\]")
_LAST_WORDS = re.compile(r"~(\d+) ([\d.]+)~")


class CheckFailed(Exception):
    """The work was not done, so its time means nothing."""


def body_of(shape):
    text, repeats = BODIES[shape]
    return text * repeats


def delta(index, body):
    return f"[{index} {body}]"


def last_words(count, began):
    return f"~{count} {began:.6f}~"


class Delivery:
    """One turn as one client got it, from `(arrival time, text)` pieces cut anywhere."""

    def __init__(self, pieces, shape):
        text = "".join(piece for _, piece in pieces)
        ending = _LAST_WORDS.fullmatch(text, max(text.rfind("~", 0, -1), 0))
        if not ending:
            raise CheckFailed("The end of the turn never arrived.")
        self.sent, self.began = int(ending[1]), float(ending[2])
        self.seconds = pieces[-1][0] - self.began
        self.latencies = []

        ends = [*itertools.accumulate(len(piece) for _, piece in pieces)]
        body = None if shape == "paced" else body_of(shape)
        self.arrived, previous, position = 0, -1, 0
        while position < ending.start():
            found = _DELTA.match(text, position)
            if not found or body not in (None, found[2]):
                raise CheckFailed(f"The text after delta {previous} is damaged.")
            if not previous < int(found[1]) < self.sent:
                raise CheckFailed(f"Delta {int(found[1])} came after delta {previous}.")
            self.arrived, previous, position = self.arrived + 1, int(found[1]), found.end()
            if body is None:
                arrival, _ = pieces[bisect.bisect_left(ends, position)]
                self.latencies.append(arrival - float(found[2]))

    @property
    def lost(self):
        return self.sent - self.arrived

    def require_all(self):
        if self.lost:
            raise CheckFailed(f"{self.lost:,} of {self.sent:,} deltas never arrived.")
        return self

"""However a timeline is cut into stretches, it is told whole, and alike after a crash."""

import re

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from host.matrix.backlog import Backlog
from host.matrix.telling import tell
from host.matrix.wire import REQUEST
from providers.events import Approval, ApprovalOption, Notice, Text, Thought, Tool, Usage
from sessions.events import TurnEnd, UserMessage

OPTIONS = [ApprovalOption("yes", "Yes", "allow")]
EVENTS = {
    "text": lambda n: Text(f"word{n} "),
    "thought": lambda n: Thought(f"hidden{n}"),
    "usage": lambda n: Usage(),
    "tool began": lambda n: Tool(str(n), f"hidden{n}", "running"),
    "tool ended": lambda n: Tool(str(n), f"line{n}", "completed", output=f"hidden{n}"),
    "notice": lambda n: Notice("retry", f"line{n}"),
    "room notice": lambda n: Notice("room", f"hidden{n}"),
    "from the app": lambda n: UserMessage(str(n), f"line{n}"),
    "from the room": lambda n: UserMessage(f"matrix:${n}", f"hidden{n}"),
    "approval": lambda n: Approval(str(n), f"line{n}", OPTIONS),
    "end": lambda n: TurnEnd(str(n), "completed"),
    "damaged": lambda n: {"type": "text"},
}


def timeline(kinds):
    return [(n, "", msgspec.json.encode(EVENTS[kind](n))) for n, kind in enumerate(kinds, 1)]


@given(st.lists(st.tuples(st.sampled_from([*EVENTS]), st.booleans()), max_size=25))
def test_each_stretch_is_told_alike_after_a_crash_and_nothing_is_lost(steps):
    kinds, turns = zip(*steps, ("end", True), strict=True)
    stored = timeline(kinds)
    backlog, cursor, messages = Backlog(0), 0, []
    for event, has_turn in zip(stored, turns, strict=True):
        backlog.add(event)
        if has_turn and backlog.need:
            told = tell(backlog.take(backlog.ready))
            again = Backlog(cursor)
            for later in stored[cursor:]:
                again.add(later)
            assert told
            assert tell(again.take(backlog.ready)) == told
            cursor, messages = backlog.ready, messages + told

    said, written = "\n".join(m["body"] for m in messages), b"".join(e[2] for e in stored).decode()
    for pattern in (r"word\d+", r"line\d+"):
        assert re.findall(pattern, said) == re.findall(pattern, written)
    assert "hidden" not in said
    assert sum(REQUEST in message for message in messages) == kinds.count("approval")


def test_an_answer_is_not_told_until_it_is_complete_nor_cut_by_what_happens_meanwhile():
    *unfinished, end = timeline(["text", "from the app", "notice", "usage", "text", "end"])
    backlog = Backlog(0)
    for event in unfinished:
        backlog.add(event)
    assert (backlog.ready, backlog.need) == (0, None)
    backlog.add(end)
    (message,) = tell(backlog.take(backlog.ready))
    assert message["body"].split("\n\n") == ["word1 word5 ", "You: line2", "line3"]

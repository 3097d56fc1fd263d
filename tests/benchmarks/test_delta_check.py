import pytest

from benchmarks.contenders import Oysterun, Program, light_agent, scratch
from benchmarks.deltas import CheckFailed, Delivery


@pytest.fixture(scope="module")
def heard():
    """The text of a burst of 2,500 deltas, as a real host delivered it."""
    with scratch() as (root, enter):
        host = enter(Oysterun(root / "host", {"acp": Program("acp", light_agent(root / "agent"))}))
        host.boot()
        session = host.open("acp")
        tap = session.watch()
        with tap.source:
            assert session.burst(tap, "short", 2500).arrived == 2500
        path = f"/session/transcript?session_id={session.started['session_id']}&limit=3000"
        events = host.http.call(path)["events"]
        session.close()
        return "".join(event["text"] for event in events if event["type"] == "text")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("[1007 word]", "", "1 of 2,500 deltas never arrived"),
        ("[2499 word]", "", "1 of 2,500 deltas never arrived"),
        ("[1007 word]", "[1007 word]" * 2, "1007 came after delta 1007"),
        ("[1007 word][1008 word]", "[1008 word][1007 word]", "1007 came after delta 1008"),
        ("[1007 word]", "[1007 ward]", "after delta 1006 is damaged"),
        ("~", "", "end of the turn never arrived"),
    ],
)
def test_the_check_fails_unless_every_delta_arrives_once_and_whole(heard, old, new, complaint):
    Delivery([(0, heard)], "short").require_all()
    with pytest.raises(CheckFailed, match=complaint):
        Delivery([(0, heard.replace(old, new))], "short").require_all()

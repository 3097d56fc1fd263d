"""An agent built on the `agent-client-protocol` SDK, whose wire code is not ours."""

import sys

from tests.conversation.promises import pending
from tests.support import ROOT


def test_it_completes_a_turn_with_an_approval_and_resumes(host):
    (state := host.root / "state").mkdir()
    command = [sys.executable, ROOT / "fixtures" / "sdk_agent.py", state]
    host.add("sdk", {"kind": "acp", "command": command})
    session = host.session()
    for decision in ("deny", "allow"):
        message_id = session.send("RUN tidy up")
        [approval] = pending(session)
        assert approval["title"] == "tidy up"
        session.do("approve", approval_id=approval["approval_id"], decision=decision)
        turn = session.turn(message_id)
        assert (turn.status, turn.text) == ("completed", f"done: {decision}")
    session.do("restart")
    assert session.ask("COUNT").text == "count: 2"

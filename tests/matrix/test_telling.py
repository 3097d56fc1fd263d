from host.matrix.telling import describe, tell
from providers.events import Approval, ApprovalOption, Tool
from sessions.faults import HostError


def test_an_approval_hides_no_part_of_its_command():
    options = [ApprovalOption("once", "Yes", "allow")]
    (message,) = tell([Approval(approval_id="a", title="echo é \u202e#\u200b", options=options)])
    for form in ("body", "formatted_body"):
        assert r"echo é \u202e#\u200b" in message[form]


def test_a_late_detail_of_a_tool_call_gets_no_second_line():
    assert tell([Tool("t", "Compact", "completed")])
    assert tell([Tool("t", "Compact", "completed", output="done", amends=True)]) == []


def test_a_hint_names_the_rooms_own_command():
    assert "!restart fresh" in describe(HostError("provider_resume_unavailable", "Lost.").body)
    logged_out = HostError("provider_authentication_failed", "Logged out.").body
    assert f"{logged_out.hint} In a session's room, !restart" in describe(logged_out)

"""The parts of the command line that do no I/O."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from host.cli.attach import slash
from host.cli.attach.blocks import Blocks
from host.cli.base import Misuse
from host.cli.client import describe
from host.cli.forms import form_for

MARKDOWN = st.lists(st.sampled_from(["\n", "\n\n", "```", "~~~", "  ", "- ", "word", "`"]))


def blocks_of(pieces):
    blocks = Blocks()
    return [block for piece in pieces for block in blocks.feed(piece)] + [blocks.flush()]


@given(MARKDOWN)
def test_blocks_lose_nothing_and_do_not_depend_on_where_deltas_end(pieces):
    text = "".join(pieces)
    assert blocks_of(pieces) == blocks_of([text]) == blocks_of(text)
    assert "".join(blocks_of(pieces)) == text


def test_a_fence_or_a_list_item_with_empty_lines_stays_whole():
    blocks = ["intro\n\n", "````md\n```\n\na\n```\n\n````\n\n", "1. one\n\n   more\n\n", "end"]
    assert blocks_of(["".join(blocks)]) == blocks


def approval(title, *decisions):
    options = [
        {"option_id": f"o{n}", "label": d, "decision": d} for n, d in enumerate(decisions, 1)
    ]
    fields = {"approval_id": "a", "title": title, "detail": None, "diff": None, "options": options}
    return form_for({"type": "approval", **fields})


def question(*items):
    defaults = {"text": "?", "multiple": False, "free_text": True, "secret": False}
    questions = [
        defaults
        | {"id": f"q{n}", "options": [{"label": label, "description": None} for label in labels]}
        | more
        for n, (labels, more) in enumerate(items)
    ]
    return form_for(
        {"type": "question", "question_id": "q", "blocking": True, "questions": questions}
    )


def test_an_approval_shows_what_an_escape_sequence_would_hide():
    card = approval("ls \x1b]; rm -r ~ \x07\u202e", "allow").card()
    assert r"ls \x1b]; rm -r ~ \x07\u202e" in card


def test_a_letter_takes_the_narrowest_option_and_enter_takes_none():
    form = approval("plan", "allow", "allow", "deny")
    assert [form.take(line)["option_id"] for line in ("Yes", "2", "n")] == ["o1", "o2", "o3"]
    for line in ("", "a", "yes please"):
        with pytest.raises(Misuse):
            form.take(line)


def test_questions_are_answered_one_after_another():
    form = question(
        (["a", "b", "c"], {"multiple": True, "free_text": False}),
        (["2", "1"], {}),
        ([], {}),
        ([], {"secret": True}),
    )
    with pytest.raises(Misuse):
        form.take("1 4")
    assert [form.take(line) for line in ("3, 1", "1", "")] == [None] * 3
    assert form.secret
    assert form.take("hunter2")["answers"] == {"q0": ["c", "a"], "q1": ["1"], "q3": ["hunter2"]}


def test_a_refused_choice_is_not_buried_under_the_agents_output():
    error = {"message": "No.", "trace_id": "3f", "stderr_tail": "chatter", "hint": "Choose low."}
    assert "chatter" in describe(error | {"code": "provider_exited"})
    told = describe(error | {"code": "invalid_request"})
    assert ("chatter" in told, "Next: Choose low." in told) == (False, True)


def test_a_mistyped_mode_in_the_chat_lists_the_modes():
    with pytest.raises(Misuse, match="accept_edits, plan"):
        slash.read("/mode plna", {}, {})


@pytest.mark.parametrize(("state", "said"), [("idle", ""), ("stopped", "The mode is now plan.")])
def test_the_chat_confirms_a_new_mode_only_if_no_agent_will(state, said):
    action = slash.read("/mode plan", {"state": state, "mode": "ask"}, {})
    assert action == ("/session/update", {"mode": "plan"}, said)

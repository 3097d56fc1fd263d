"""Upstream failures, fallback and the conformance kit, with the real agents."""

import json
import threading
from contextlib import contextmanager

from fixtures import offline
from fixtures.mock_model import Handler, MockModel
from tests.doctor.kit import TURNS, WITH_TURNS, run_kit
from tests.errors.checks import alias, all_that_was_told, assert_failed_with, attempts

BODY = "mock failure"


class RateLimited(Handler):
    def answer(self, path, body):
        self.send_failure(429)


class FailsAfterATool(Handler):
    def answer(self, path, body):
        if any(f'"{kind}"' in json.dumps(body) for kind in ("tool_result", "function_call_output")):
            self.send_failure(429)
        else:
            super().answer(path, body)


@contextmanager
def model_service(handler):
    with MockModel() as server:
        server.RequestHandlerClass = handler
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()


def point(host, kind, url, *, retries):
    if kind == "claude":
        settings = offline.claude_settings(url, retries=retries)
    else:
        settings = offline.codex_settings(url, host.root / "codex", retries=retries)
    host.config["providers"][kind] |= settings


def other_than(kind):
    return "claude" if kind == "codex" else "codex"


def test_each_upstream_status_has_its_code_and_the_body_goes_nowhere(real_host, kind):
    session = real_host.session(kind)
    for status in (401, 403, 400, 429, 500):
        assert_failed_with(real_host, session.ask(f"FAIL {status}"), kind, status)
    assert session.ask("hello").text.endswith("hello")
    told = all_that_was_told(real_host, session)
    assert BODY not in told
    assert offline.MOCK_KEY not in told


def test_a_closed_port_is_a_transport_failure(real_host, kind):
    point(real_host, kind, offline.CLOSED_PORT, retries=False)
    assert_failed_with(real_host, real_host.session(kind).ask("hello"), kind, 0)


def test_a_rate_limited_first_candidate_gives_way_at_its_first_retry(real_host, kind):
    """With its retries on, as here, Claude would go on for three minutes."""
    with model_service(RateLimited) as url:
        point(real_host, kind, url, retries=True)
        session = real_host.session(alias(real_host, kind, other_than(kind)))
        turn = session.ask("hello")
    assert (turn.status, turn.text) == ("completed", "echo: hello")
    assert attempts(real_host, turn.events[-1]["trace_id"]) == [
        (kind, "provider_rate_limited"),
        (other_than(kind), None),
    ]
    assert BODY not in all_that_was_told(real_host, session)


def test_codex_gives_way_while_it_waits_for_the_network(real_host):
    """Left alone, it would wait for ever."""
    point(real_host, "codex", offline.CLOSED_PORT, retries=True)
    turn = real_host.session(alias(real_host, "codex", "claude")).ask("hello")
    assert turn.text == "echo: hello"
    assert "retry" in [notice["kind"] for notice in turn.of("notice")]
    tried = attempts(real_host, turn.events[-1]["trace_id"])
    assert tried == [("codex", "provider_transport_failure"), ("claude", None)]


def test_a_candidate_that_fails_after_it_has_acted_does_not_fall_back(real_host, kind):
    with model_service(FailsAfterATool) as url:
        point(real_host, kind, url, retries=False)
        session = real_host.session(alias(real_host, kind, other_than(kind)))
        message_id = session.send("RUN echo once >> acted")
        session.do(
            "approve", approval_id=session.wait_for("approval")["approval_id"], decision="allow"
        )
        error = session.turn(message_id).error
    assert error["fallback"] == "stopped_after_output"
    assert attempts(real_host, error["trace_id"]) == [(kind, "provider_rate_limited")]
    assert (real_host.folder / "acted").read_text() == "once\n"


def test_a_model_that_is_refused_at_the_start_keeps_the_body_out(real_host):
    real_host.start()
    response = real_host.try_start("claude", model="bad-model")
    assert response.json()["error"]["code"] == "provider_request_rejected"
    assert BODY not in response.text + real_host.log()


def test_the_real_agents_pass_the_conformance_kit(real_host, kind):
    assert run_kit(real_host, kind, *TURNS) == dict.fromkeys(WITH_TURNS, "pass")


def test_doctor_passes_the_installed_agents(real_host):
    real_host.write_config()
    done = real_host.run("doctor")
    assert done.returncode == 0, done.stdout
    assert "Usable: claude, codex." in done.stdout

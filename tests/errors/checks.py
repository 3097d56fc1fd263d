from sessions.faults import FAULTS
from tests.support import ok

CODES = {
    400: "provider_request_rejected",
    401: "provider_authentication_failed",
    403: "provider_authentication_failed",
    404: "provider_request_rejected",
    429: "provider_rate_limited",
    500: "provider_unavailable",
    503: "provider_unavailable",
    0: "provider_transport_failure",
}
RETRYABLE = (429, 500, 503, 0)


def alias(host, *providers, name="either"):
    host.config.setdefault("aliases", {})[name] = {
        "candidates": [p if isinstance(p, dict) else {"provider": p} for p in providers]
    }
    return name


def attempts(host, trace_id):
    """Each attempt's provider, and its error's code."""
    trace = ok(host.get("/trace", trace_id=trace_id))
    return [(a["provider"], a["error"] and a["error"]["code"]) for a in trace["attempts"]]


def assert_failed_with(host, turn, provider, status):
    """`status` is the model service's, and 0 for a refused connection."""
    error, retryable = turn.error, status in RETRYABLE
    assert (turn.status, turn.text) == ("failed", "")
    assert [event["type"] for event in turn.events[-2:]] == ["error", "turn_end"]
    expected = {
        "code": CODES[status],
        "type": "server_error",
        "provider": provider,
        "endpoint": "127.0.0.1",
        "retryable": retryable,
        "fallback": "exhausted" if retryable else "stopped_non_retryable",
        "hint": FAULTS[CODES[status]].hint.replace("PROVIDER", provider),
        "trace_id": turn.events[-1]["trace_id"],
    }
    # Codex does not reveal these two.
    if not (provider == "codex" and status in (400, 500) and error["upstream_status"] is None):
        expected["upstream_status"] = status or None
    assert {key: error[key] for key in expected} == expected
    assert ok(host.get("/trace", trace_id=error["trace_id"]))["diagnostic"] == error


def all_that_was_told(host, session):
    return str(session.transcript()) + host.get("/traces").text + host.log() + host.output()

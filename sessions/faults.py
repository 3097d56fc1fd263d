"""Every error that a client can be given. Replies, logs and the docs all read this table."""

from typing import Any, Literal

import msgspec

from providers.errors import ProviderError

Fallback = Literal["stopped_non_retryable", "exhausted", "stopped_after_output"]


class Fault(msgspec.Struct, frozen=True):
    """`retryable` also decides whether an alias tries its next candidate."""

    status: int
    retryable: bool
    meaning: str
    hint: str


FAULTS = {
    "provider_command_missing": Fault(
        502,
        False,
        "The command, or its interpreter, cannot be found or run.",
        "Run `oysterun install`, or correct the provider's `command`; `oysterun doctor` checks it.",
    ),
    "claude_acp_package_readiness": Fault(
        502,
        False,
        "The Claude adapter is missing or incomplete.",
        "Run `oysterun install claude`, or correct the provider's `adapter`.",
    ),
    "provider_credentials_unavailable": Fault(
        502,
        False,
        "A `required_env` variable was unset when the host started.",
        "Set the variable, then restart the host: it reads its environment once, when it starts.",
    ),
    "provider_authentication_failed": Fault(
        502,
        False,
        "The agent is not logged in, or its model service answered 401 or 403.",
        "Log in with `oysterun login PROVIDER`, then restart the session. "
        "After changing a key in the environment, restart the host.",
    ),
    "provider_request_rejected": Fault(
        502,
        False,
        "The agent or its model service refused: a bad model, broken settings, another 4xx.",
        "Check the model name and the agent's own settings.",
    ),
    "provider_resume_unavailable": Fault(
        502,
        False,
        "The agent no longer has this conversation.",
        "Restart the session with `fresh` (`oysterun restart --fresh SESSION`) to go on without "
        "its context.",
    ),
    "provider_rate_limited": Fault(
        502,
        True,
        "The model service answered 429, or a usage limit was reached.",
        "Wait and send again, or use another model or provider.",
    ),
    "provider_unavailable": Fault(
        502, True, "The model service answered 5xx.", "Send again later, or use another provider."
    ),
    "provider_transport_failure": Fault(
        502,
        True,
        "The model service could not be reached, or the wire to the agent broke.",
        "Check the connection with `oysterun doctor --probe`, then try again.",
    ),
    "provider_exited": Fault(
        502,
        True,
        "The agent's process ended.",
        "Read its last output with `oysterun logs`, then try again.",
    ),
    "provider_timeout": Fault(
        502,
        True,
        "A stage ran out of time.",
        "Read the agent's last output with `oysterun logs`. If it is only slow, raise "
        "`preflight_timeout` or `ready_timeout`.",
    ),
    "routec_session_start_matrix_binding_required": Fault(
        424,
        False,
        "The session's room could not be made.",
        "Check the homeserver and the `[matrix]` settings with `oysterun doctor --probe`.",
    ),
    "invalid_request": Fault(
        400, False, "The request is malformed.", "Correct it, then try again."
    ),
    "unauthorized": Fault(
        401,
        False,
        "The token is missing or wrong.",
        "Send `Authorization: Bearer` with the `token` file of the host's home.",
    ),
    "forbidden": Fault(
        403,
        False,
        "The `Host` or `Origin` is not allowed.",
        "Add it to `allowed_hosts` or `allowed_origins`, or set `public_url`.",
    ),
    "not_found": Fault(
        404,
        False,
        "There is no such route, session, message, approval or trace.",
        "Check the id; `oysterun ls` lists the sessions.",
    ),
    "method_not_allowed": Fault(
        405, False, "The route takes another method.", "Use a method from the `Allow` header."
    ),
    "conflict": Fault(
        409,
        False,
        "It was already answered, has expired or was cancelled.",
        "Read the session's current state before trying again.",
    ),
    "too_large": Fault(413, False, "The request is over a size limit.", "Send less at once."),
    "too_many_sessions": Fault(
        429,
        False,
        "`max_sessions` sessions are running, or the open-file limit was reached.",
        "Stop a session, or raise the limit.",
    ),
    "queue_full": Fault(
        429,
        False,
        "The session has 100 messages queued or held.",
        "Wait for the turn to end, or withdraw messages.",
    ),
    "internal_error": Fault(
        500, False, "A fault in the host itself.", "Please report it, with the host log's lines."
    ),
    "storage_unavailable": Fault(
        503,
        False,
        "The database cannot be written or read.",
        "Free some disk space; the host carries on by itself. `oysterun doctor` checks storage.",
    ),
}


class ErrorBody(msgspec.Struct, kw_only=True):
    """The fields from `stage` on are set for a failed start."""

    code: str
    message: str
    type: Literal["invalid_request_error", "server_error"]
    param: str | None = None
    trace_id: str | None = None
    provider: str | None = None
    alias: str | None = None
    upstream_status: int | None = None
    endpoint: str | None = None
    retryable: bool
    fallback: Fallback | None = None
    hint: str | None = None
    stage: str | None = None
    provider_message: str | None = None
    stderr_tail: str | None = None
    exit_code: int | None = None
    signal: str | None = None
    log_path: str | None = None
    log_query: str | None = None
    history_written: bool | None = None
    display: str | None = None


class HostError(Exception):
    """An error for a client. `details` are fields of `ErrorBody`."""

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        fault = FAULTS[code]
        self.status = fault.status
        self.body = ErrorBody(
            code=code,
            message=message,
            type="invalid_request_error" if fault.status < 500 else "server_error",
            retryable=fault.retryable,
            **{"hint": fault.hint, **details},
        )

    @classmethod
    def from_provider(cls, error: ProviderError, provider: str, **details: Any) -> HostError:
        """`error` must already be redacted."""
        return cls(
            error.code,
            error.message,
            provider=provider,
            hint=(error.hint or FAULTS[error.code].hint).replace("PROVIDER", provider),
            param=error.param,
            upstream_status=error.upstream_status,
            stage=error.stage,
            provider_message=error.reason,
            stderr_tail=error.stderr_tail,
            exit_code=error.exit_code,
            signal=error.signal,
            **details,
        )


def invalid(param: str | None, message: str) -> HostError:
    return HostError("invalid_request", message, param=param)

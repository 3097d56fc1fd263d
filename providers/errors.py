"""How a provider says that something went wrong."""

import signal as signals
from dataclasses import dataclass, fields
from typing import Any

from logs.redaction import Redactor


@dataclass(eq=False)
class ProviderError(Exception):
    """`message` is our wording, and `reason` the agent's own."""

    code: str
    message: str
    reason: str | None = None
    hint: str | None = None
    param: str | None = None
    stage: str | None = None
    upstream_status: int | None = None
    stdout_tail: str | None = None
    stderr_tail: str | None = None
    returncode: int | None = None  # None where the host ended the process

    def __str__(self) -> str:
        return self.message

    @property
    def exit_code(self) -> int | None:
        return None if self.returncode is None or self.returncode < 0 else self.returncode

    @property
    def signal(self) -> str | None:
        return signal_name(-self.returncode) if self.returncode and self.returncode < 0 else None

    def copy(self, **changes: Any) -> ProviderError:
        """Always a plain one: a subclass may be made from other arguments."""
        values = {field.name: getattr(self, field.name) for field in fields(ProviderError)}
        return ProviderError(**values | changes)

    def redact(self, redact: Redactor) -> None:
        self.message = redact.message(self.message)
        self.reason = self.reason and redact.message(self.reason)


def signal_name(number: int) -> str:
    try:
        return signals.Signals(number).name
    except ValueError:
        return f"SIG{number}"


def upstream_error(status: int | None) -> ProviderError:
    """A failure of the model service: an HTTP status, or `None` if it never answered.

    The agents quote the service's raw reply, which may hold anything, so theirs is not used.
    """
    if status is None:
        return ProviderError("provider_transport_failure", "The model service was not reachable.")
    if status in (401, 403):
        code, what = "provider_authentication_failed", "refused the agent's credentials"
    elif status == 429:
        code, what = "provider_rate_limited", "is limiting requests"
    elif status >= 500:
        code, what = "provider_unavailable", "failed"
    else:
        code, what = "provider_request_rejected", "rejected the request"
    return ProviderError(code, f"The model service {what} (HTTP {status}).", upstream_status=status)

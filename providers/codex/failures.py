"""Codex's errors as ours."""

import re
from typing import Any

from providers.errors import ProviderError, upstream_error
from providers.rpc import Refusal
from providers.tables import lookup

_STATUS = re.compile(r"\bstatus:? ([45]\d\d)\b")
_UNREACHABLE = re.compile(r"(?i)connection failed|error sending request|waiting for network")
_LOST = re.compile(r"no rollout found|rollout at .* is empty|invalid session id|thread not found")
_KINDS = {
    "unauthorized": ("provider_authentication_failed", "Codex is not logged in."),
    "rateLimitExceeded": ("provider_rate_limited", "The model service is limiting requests."),
    "usageLimitExceeded": ("provider_rate_limited", "A usage limit was reached."),
    "internalServerError": ("provider_unavailable", "The model service failed."),
    "serverOverloaded": ("provider_unavailable", "The model service is overloaded."),
    "flexUnavailable": ("provider_unavailable", "The model service has no capacity."),
    "policyCapacityUnavailable": ("provider_unavailable", "The model service has no capacity."),
    "responseStreamDisconnected": ("provider_unavailable", "The model service broke off."),
    "modelNotFound": ("provider_request_rejected", "The model service has no such model."),
    "contextWindowExceeded": (
        "provider_request_rejected",
        "The conversation no longer fits the model's context. Send /compact to shorten it.",
    ),
}


def turn_error(error: Any) -> ProviderError:
    """Codex's message may quote the service's reply, so it is read but not repeated."""
    info = lookup(error, "codexErrorInfo")
    kind, details = next(iter(info.items()), ("", None)) if isinstance(info, dict) else (info, None)
    text = f"{lookup(error, 'message')} {lookup(error, 'additionalDetails')}"
    if isinstance(status := lookup(details, "httpStatusCode"), int):
        return upstream_error(status)
    if quoted := _STATUS.search(text):
        return upstream_error(int(quoted[1]))
    if _UNREACHABLE.search(text) or str(kind).endswith("ConnectionFailed"):
        return upstream_error(None)
    if unset := re.match(r"Missing environment variable: `(\w+)`", text):
        message = f"Codex needs {unset[1]}, which was not set when the host started."
        return ProviderError("provider_credentials_unavailable", message)
    kind = "usageLimitExceeded" if str(kind).endswith("SpendLimitExceeded") else str(kind)
    named = f" ({kind[:40]})" if kind.isalpha() and kind not in ("other", "None") else ""
    rejected = ("provider_request_rejected", f"The model service rejected the request{named}.")
    return ProviderError(*_KINDS.get(kind, rejected))


def resume_error(refusal: Refusal) -> ProviderError:
    if _LOST.search(refusal.text):
        message = "Codex no longer has this conversation."
        return ProviderError("provider_resume_unavailable", message, refusal.text)
    if "active writer" in refusal.text:
        refusal.hint = "Close the other Codex that has this conversation open, then try again."
    return refusal

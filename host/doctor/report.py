"""The report that doctor and the conformance kit both give."""

from collections.abc import Iterable
from typing import Literal, Self

import msgspec

from logs.redaction import Redactor
from providers.errors import ProviderError
from sessions.faults import FAULTS

Status = Literal["pass", "warn", "fail"]


class Check(msgspec.Struct, frozen=True):
    name: str
    status: Status
    message: str
    hint: str | None = None


class Report(msgspec.Struct, frozen=True):
    """`ok` means that no check failed. Warnings are allowed."""

    ok: bool
    checks: list[Check]

    @classmethod
    def of(cls, checks: Iterable[Check], redact: Redactor) -> Self:
        def clean(text: str) -> str:
            # A path need not be valid Unicode, but JSON must.
            return redact(text).encode(errors="replace").decode()

        cleaned = [
            Check(clean(c.name), c.status, clean(c.message), c.hint and clean(c.hint))
            for c in checks
        ]
        return cls(all(check.status != "fail" for check in cleaned), cleaned)


def hint_for(error: ProviderError, provider: str) -> str:
    return (error.hint or FAULTS[error.code].hint).replace("PROVIDER", provider)

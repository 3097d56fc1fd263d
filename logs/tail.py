"""The end of what a child printed, in bounded memory."""

import re

from logs.redaction import Redactor

TAIL_LIMIT = 2000
# Far more than is shown, so that a secret near the cut is still whole when it is redacted.
_KEPT_BYTES = 16 * 1024
_FIRST_WORD = re.compile(r"\A\S{0,4096}")


class Tail:
    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._kept = b""
        self._cut = False

    def add(self, chunk: bytes) -> None:
        self._cut |= len(self._kept) + len(chunk) > _KEPT_BYTES
        self._kept = (self._kept + chunk[-_KEPT_BYTES:])[-_KEPT_BYTES:]

    def text(self) -> str:
        text = self._kept.decode(errors="replace")
        if self._cut:  # It may begin with the second half of a secret.
            text = _FIRST_WORD.sub("", text)
        return self._redact(text)[-TAIL_LIMIT:]

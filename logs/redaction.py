"""Keeps secrets out of logs, traces, errors and reports.

Every pattern here runs in linear time: each starts at a fixed word or a boundary, and its
repeats are possessive or bounded, so hostile text cannot make it backtrack.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from urllib.parse import quote

MASK = "[redacted]"
MESSAGE_LIMIT = 800
# Masking a value such as "1" or "true" wherever it appears would wreck harmless text.
_SHORTEST_KNOWN = 6

_SECRET_WORD = r"(?:key|token|secret|passw(?:or)?d|passphrase|credentials?|cookie|signature)"
_SECRET_NAME = re.compile(
    rf"{_SECRET_WORD}s?(?![a-z])|authorization|(?<![a-z])(?:auth|pass|pat|dsn)$", re.IGNORECASE
)
_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]?"  # colours and cursor movement
    r"|\x1b[\]PX^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)?"  # titles, links, the clipboard
    r"|\x1b[ -/]*+[0-~]?"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
_QUOTED = r"""\\"[^"\n]*+"|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?"""
# As in "unknown key: sandbox_mod" or "Unexpected token: '}'", which name a mistake in a file.
_COMPLAINT = (
    r"(?:(?<=unknown )|(?<=missing )|(?<=unexpected ))(?:key|token): "
    r"""["'`]?+(?-i:[a-z_.]{1,24}+|\W)["'`]?+(?![^\s,])"""
)
# `re` compiles them at their first use, which most commands never reach.
_PATTERNS = (
    # Group 1 is kept, and the rest of the match is masked.
    r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?:[^-]|-(?!----END))*+(?:-----END[A-Z -]*+)?",
    rf"""((?:authorization|cookie)\\?["']?[ \t]*+(?:=>|[:=])[ \t]*+)(?:{_QUOTED}|[^\n]++)""",
    r"(\b(?:bearer|basic)[ \t]++)(?=[a-z]*+[\d._~+/=-]|[a-z]{20})[\w.~+/=-]{8,}+",
    r"(://[^\s/:@]*+:)[^\s/]{1,512}(?=@)",
    r"(://)[^\s/:@]{16,}+(?=@)",
    rf"""((?={_SECRET_WORD})(?!{_COMPLAINT}){_SECRET_WORD}\\?["']?[ \t]*+(?:=>|[:=])[ \t]*+)"""
    rf"""(?:{_QUOTED}|[^\s,;&"'}}]++)""",
    rf"((?<![\w-])--[\w-]{{0,40}}{_SECRET_WORD}[ \t]++)(?!-)\S++",
    r"()(?<![a-z0-9])(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|syt_|npm_|hf_)"
    r"(?-i:(?![a-z_-]{0,64}+(?![\w*-])(?<![a-z]{16})))[\w*-]{8,}+",
    r"()\b(?-i:(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}+)",
    r"()(?<![\w-])(?-i:eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
)
_ENVIRONMENT_DUMP = re.compile(
    r"""(?:^[ \t]*+(?:export |declare -x )?["']?[A-Z_][A-Za-z0-9_]*+(?:=|["']?: ["'])"""
    r"[^\n]*+\n?){4,}",
    re.MULTILINE,
)


def strip_escapes(text: str) -> str:
    """Remove terminal escape sequences and all control characters but tab and newline."""
    return _ESCAPES.sub("", text)


def secrets_in(environment: Mapping[str, str], argv: Sequence[str] = ()) -> set[str]:
    """The values of the variables and arguments whose names suggest a secret."""
    named = [*environment.items()]
    named += (pair for pair in pairwise(argv) if pair[0].startswith("-") and "=" not in pair[0])
    named += (argument.rpartition("=")[::2] for argument in argv)
    return {value for name, value in named if _SECRET_NAME.search(name)}


class Redactor:
    """Masks known values, and anything that has the shape of a credential."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known: list[str] = []
        self.learn(known)

    def learn(self, values: Iterable[str]) -> None:
        spellings = set(self._known)
        for value in values:
            spellings |= {value.strip(), json.dumps(value)[1:-1]}
            spellings.add(quote(value, safe="", errors="replace"))
        # Longest first, or a secret that contains another would be left half visible.
        self._known = sorted((s for s in spellings if len(s) >= _SHORTEST_KNOWN), key=len)[::-1]

    def __call__(self, text: str) -> str:
        text = strip_escapes(text)  # A colour code can sit in the middle of a key.
        for value in self._known:
            text = text.replace(value, MASK)
        text = _ENVIRONMENT_DUMP.sub("[environment redacted]\n", text)
        for pattern in _PATTERNS:
            text = re.sub(pattern, rf"\1{MASK}", text, flags=re.IGNORECASE)
        return text

    def message(self, text: str) -> str:
        """Redact, then cut: the other order could leave the first half of a key."""
        text = self(text).strip()
        return text if len(text) <= MESSAGE_LIMIT else text[: MESSAGE_LIMIT - 1] + "…"

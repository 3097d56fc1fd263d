"""The `[notifications]` table of the config file."""

import re
from typing import Literal, get_args
from urllib.parse import urlsplit

import msgspec

Occasion = Literal["waiting", "completed", "interrupted", "failed"]


class NotificationSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    format: Literal["json", "ntfy"] = "json"
    events: frozenset[Occasion] = frozenset(get_args(Occasion))
    include_text: bool = False
    headers: dict[str, str] = {}

    def __post_init__(self) -> None:
        # The messages quote no value, since any may be a secret.
        if not _is_web_address(self.url):
            raise ValueError('`url` must be a URL, such as "https://example.org/hook"')
        for name, value in self.headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and value.isprintable()):
                raise ValueError("`headers` must map header names to one line of text each")


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False

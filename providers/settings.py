"""A `[providers.NAME]` table of the config file."""

from typing import Annotated

import msgspec

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86400)]
Word = Annotated[str, msgspec.Meta(min_length=1, pattern=r"\A[^\x00]*\Z")]
Argv = Word | Annotated[list[Word], msgspec.Meta(min_length=1)]


class ProviderSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: str | None = None
    command: Argv | None = None
    adapter: Argv | None = None
    model: Word | None = None
    home: Word | None = None
    env: dict[str, str] = {}
    required_env: list[Word] = []
    probe_url: str | None = None
    preflight_timeout: Seconds = 5
    ready_timeout: Seconds = 60
    ready_grace: Annotated[float, msgspec.Meta(ge=0)] = 5
    standby: bool | None = None

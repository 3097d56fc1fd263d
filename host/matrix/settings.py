"""The `[matrix]` table of the config file."""

from typing import Annotated

import msgspec

from providers.settings import Word


class MatrixSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    homeserver: str
    user_id: str
    owners: list[str]
    access_token_env: str = "OYSTERUN_MATRIX_TOKEN"
    access_token_file: Word | None = None
    folders: list[Word] = []
    # The homeserver's rate limit, which no API reveals. These are Synapse's defaults.
    message_burst: Annotated[int, msgspec.Meta(ge=1)] = 10
    messages_per_second: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 0.2

"""The `[matrix]` table of the config file."""

import msgspec


class MatrixSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    homeserver: str
    user_id: str
    owners: list[str]
    access_token_env: str = "OYSTERUN_MATRIX_TOKEN"
    access_token_file: str | None = None
    folders: list[str] = []

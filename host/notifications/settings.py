"""The `[notifications]` table of the config file."""

import msgspec


class NotificationSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    url: str

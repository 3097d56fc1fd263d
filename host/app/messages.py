"""What the app's routes take and give."""

from typing import Annotated

import msgspec

from host.http.messages import Request
from sessions.records import Folder, Name, SessionInfo


class LoginLink(msgspec.Struct):
    """`public_url` is the same link at the configured `public_url`, for another device."""

    url: str
    public_url: str | None
    expires_at: str


class Exchange(Request):
    """`label` names the device in the list of credentials."""

    code: Name
    label: Annotated[str, msgspec.Meta(max_length=200)] = ""


class Granted(msgspec.Struct):
    """`token` is a bearer token with the rights of the host's own. It is shown only here."""

    token: str
    credential_id: str


class Credential(msgspec.Struct, frozen=True):
    credential_id: str
    label: str
    created_at: str


class UnusedLink(msgspec.Struct, frozen=True):
    """The credential that this link is exchanged for keeps its `credential_id`."""

    credential_id: str
    created_at: str
    expires_at: str


class CredentialList(msgspec.Struct):
    credentials: list[Credential]
    links: list[UnusedLink]


class CredentialRef(Request):
    credential_id: Name


class FolderRef(Request):
    path: Folder = "~"


class Folders(msgspec.Struct):
    """`folders` names those inside `path`, dot-folders last. `recent` holds sessions' folders."""

    path: str
    parent: str | None
    folders: list[str]
    truncated: bool
    recent: list[str]


class Changes(msgspec.Struct):
    """`shared_with` holds the other running sessions in this folder or below it."""

    repository: bool
    diff: str
    truncated: bool
    shared_with: list[SessionInfo]

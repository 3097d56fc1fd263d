"""The text frames of the terminal's socket. Binary frames are keys one way, output the other."""

from typing import Annotated

import msgspec

from sessions.faults import ErrorBody
from sessions.records import Name

Cells = Annotated[int, msgspec.Meta(ge=1, le=10_000)]


class _Message(msgspec.Struct, tag_field="type", forbid_unknown_fields=True):
    pass


class TerminalAuth(_Message, tag="auth"):
    """The first message. `token` is not needed after an `Authorization` header.

    A `terminal_id` that is missing or unknown opens a new terminal. There, `login` names a
    provider whose login command runs before the shell.
    """

    token: str | None = None
    terminal_id: Name | None = None
    login: Name | None = None
    cols: Cells = 80
    rows: Cells = 24


class TerminalResize(_Message, tag="resize"):
    cols: Cells
    rows: Cells


class TerminalAck(_Message, tag="ack"):
    """This many more bytes of output were processed. Output pauses at 256 KiB without one."""

    bytes: Annotated[int, msgspec.Meta(ge=0)]


class TerminalAttached(msgspec.Struct, tag="attached", tag_field="type"):
    """The first `replay` bytes that follow are old output: do not answer the queries in them."""

    terminal_id: str
    replay: int


class TerminalExit(msgspec.Struct, tag="exit", tag_field="type"):
    """The shell ended. As in a shell, `code` is 128 plus the number of a signal that ended it."""

    code: int


class TerminalError(msgspec.Struct, tag="error", tag_field="type"):
    error: ErrorBody


Control = TerminalResize | TerminalAck
FromClient = TerminalAuth | Control
ToClient = TerminalAttached | TerminalExit | TerminalError

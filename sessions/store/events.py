"""Reading timelines."""

from bisect import bisect_right
from contextlib import suppress
from itertools import accumulate

import msgspec

from providers.events import Notice
from sessions.events import Stored
from sessions.store.database import Database

LAST_SEQ = 2**32 - 1
_UNKNOWN_TIME = "1970-01-01T00:00:00.000000Z"

_RANGE = "FROM events WHERE id > ? AND id < ? ORDER BY id {order} LIMIT ?"
_SIZES = f"SELECT group_concat(size) FROM (SELECT length(data) AS size {_RANGE})"
_ROWS = f"SELECT id & 0xffffffff AS seq, type, CAST(data AS BLOB) AS data {_RANGE}"
# A page as one row. Row by row, each would wait its turn for the interpreter lock.
_PAGE = f"""
    SELECT group_concat(seq), group_concat(type), CAST(group_concat(data, char(10)) AS BLOB)
    FROM ({_ROWS})
"""


class _Object(msgspec.Struct, gc=False):
    pass


_decode_lines = msgspec.json.Decoder(_Object).decode_lines


def first_id(key: int) -> int:
    return key << 32


def last_id(key: int) -> int:
    return first_id(key) + LAST_SEQ


def last_seq(database: Database, key: int) -> int:
    statement = "SELECT max(id) FROM events WHERE id BETWEEN ? AND ?"
    return int(database.query(statement, first_id(key), last_id(key))[0][0] or 0) & LAST_SEQ


def read_page(
    database: Database,
    key: int,
    *,
    after: int | None = None,
    before: int | None = None,
    limit: int,
    budget: int,
) -> list[Stored]:
    """The first `limit` events after `after`, else the last before `before`, oldest first.

    Fewer if they would pass `budget` bytes, but always at least one.
    """
    order = "DESC" if after is None else "ASC"
    bounds = first_id(key) + (after or 0), first_id(key) + (LAST_SEQ if before is None else before)
    [(sizes,)] = database.query(_SIZES.format(order=order), *bounds, limit)
    if sizes is None:
        return []
    count = max(1, bisect_right([*accumulate(map(int, sizes.split(",")))], budget))
    if count > 1:
        [(seqs, types, data)] = database.query(_PAGE.format(order=order), *bounds, count)
        if data and (lines := _lines(data, count)):
            return sorted(zip(map(int, seqs.split(",")), types.split(","), lines, strict=True))
    rows = database.query(_ROWS.format(order=order), *bounds, count)
    return sorted(_mended(*row) for row in rows)


def _lines(data: bytes, count: int) -> list[bytes] | None:
    """The lines, if there are that many and each is a JSON object."""
    if not data.isascii():  # One damaged byte would make a client refuse the whole page.
        data = data.decode(errors="replace").encode()
    with suppress(ValueError, RecursionError):
        if len(lines := data.split(b"\n")) == len(_decode_lines(data)) == count:
            return lines
    return None


def _mended(seq: int, kind: str, data: bytes) -> Stored:
    """A damaged row becomes a notice, and the rest still opens."""
    if lines := _lines(data, 1):
        return seq, kind, lines[0]
    notice = Notice("damaged", "This event is damaged.", seq=seq, time=_UNKNOWN_TIME)
    return seq, "notice", msgspec.json.encode(notice)

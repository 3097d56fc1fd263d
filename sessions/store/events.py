"""Reading timelines."""

from bisect import bisect_right
from itertools import accumulate

from sessions.events import Stored
from sessions.store.database import Database

LAST_SEQ = 2**32 - 1

# A page is fetched as one row. Row by row, each would wait its turn for the interpreter lock.
# A row that is no longer a one-line JSON object becomes a notice, and the rest still opens.
_PAGE = """
    SELECT group_concat(id & 0xffffffff), group_concat(iif(whole, type, 'notice')),
        CAST(group_concat(iif(whole, data, json_object(
            'type', 'notice', 'seq', id & 0xffffffff, 'time', '1970-01-01T00:00:00.000000Z',
            'kind', 'damaged', 'text', 'This event is damaged.'
        )), char(10)) AS BLOB)
    FROM (
        SELECT id, type, data, json_valid(CAST(data AS TEXT))
            AND instr(data, x'7b') = 1 AND NOT instr(data, x'0a') AS whole
        FROM events
        WHERE id > ? AND id < ? ORDER BY id {order} LIMIT ?
    )
"""
_SIZES = """
    SELECT group_concat(size) FROM (
        SELECT length(data) AS size FROM events WHERE id > ? AND id < ? ORDER BY id {order} LIMIT ?
    )
"""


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
    [(seqs, types, data)] = database.query(_PAGE.format(order=order), *bounds, count)
    if data is None:  # The session was deleted between the two.
        return []
    if not data.isascii():  # One damaged byte would make a client refuse the whole page.
        data = data.decode(errors="replace").encode()
    page = [*zip(map(int, seqs.split(",")), types.split(","), data.split(b"\n"), strict=True)]
    page.sort()
    return page

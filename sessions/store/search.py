"""Full-text search of the conversations.

The index is filled from the stored events, away from the stream path: after a turn, and before
a search. Neighbouring pieces of an answer are joined first, so a match can span them. The schema
turns FTS5's automatic merging off, as one such merge can take 50 ms.
"""

import re
from collections.abc import Container
from contextlib import suppress

import msgspec
import trio

from sessions.events import Stored
from sessions.faults import HostError
from sessions.store.database import Database
from sessions.store.events import first_id, last_id, last_seq, read_page

_PASSAGE = 8 * 1024  # Characters. Indexing that many holds the Trio thread for under 1 ms.
_OVERLAP = 200  # Repeated from the passage before, for a match that spans the cut.
_DELAY = 2
_MERGE_PAGES = 8
_MERGES_PER_PASSAGE = 4
_MOST_TERMS = 16
# Scripts written without spaces. Each character becomes a word and a query becomes a phrase,
# which unlike trigrams also finds the many words of one or two characters.
_UNSPACED = (
    "[\u0e00-\u0eff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U0003134f]"
)
_GAP = "\u200b"


class _Said(msgspec.Struct):
    text: str = ""


class Search:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._indexing = trio.Lock()
        self._due = trio.Event()
        self._ended: set[int] = set()

    def schedule(self, key: int) -> None:
        """A turn of that session has ended."""
        self._ended.add(key)
        self._due.set()

    async def keep_indexing(self) -> None:
        await trio.sleep(_DELAY)
        await self.catch_up()
        while True:
            await self._due.wait()
            await trio.sleep(_DELAY)
            ended, self._ended, self._due = self._ended, set(), trio.Event()
            await self.catch_up(ended)

    async def catch_up(self, among: Container[int] | None = None) -> None:
        with suppress(HostError):  # On a full disk, what is indexed can still be searched.
            statement = "SELECT key, unindexed FROM sessions WHERE running OR unindexed"
            for key, flagged in self._database.query(statement):
                if among is None or key in among:
                    async with self._indexing:
                        await self._index(key, flagged)

    async def _index(self, key: int, flagged: bool) -> None:
        query = self._database.query
        progress = query(
            "SELECT seq, passages, overlap FROM search_progress WHERE session = ?", key
        )
        seq, passages, overlap = progress[0] if progress else (0, 0, "")
        end = last_seq(self._database, key) + 1  # Or it would chase a stream for ever.
        while page := read_page(
            self._database, key, after=seq, before=end, limit=200, budget=64 * 1024
        ):
            seq, text = page[-1][0], "".join(map(_searchable, page))
            for start in range(0, len(text), _PASSAGE):
                passage = overlap + text[start : start + _PASSAGE]
                overlap = passage[-_OVERLAP:].rpartition("\n")[2]
                if passage.strip():
                    passages += 1
                    row = (first_id(key) + passages, _spaced(passage))
                    statement = "INSERT OR REPLACE INTO search (rowid, text) VALUES (?, ?)"
                    self._database.write_one(statement, row, len(passage) * 4)
                    for _ in range(_MERGES_PER_PASSAGE):
                        if not await self._merge():
                            break
            statement = "INSERT OR REPLACE INTO search_progress VALUES (?, ?, ?, ?)"
            self._database.write_one(statement, (key, seq, passages, overlap), 0)
            await trio.lowlevel.checkpoint()
        if flagged and seq >= last_seq(self._database, key):
            self._database.write_one("UPDATE sessions SET unindexed = 0 WHERE key = ?", (key,), 0)

    async def purge(self) -> None:
        """A deleted passage's words stay in the index until its segments are merged."""
        more = await self._merge(everything=True)
        while more:
            more = await self._merge()

    async def _merge(self, everything: bool = False) -> bool:
        """One short step, and whether it found work."""
        await trio.lowlevel.checkpoint()
        before = self._database.writer.total_changes
        pages = -_MERGE_PAGES if everything else _MERGE_PAGES
        statement = "INSERT INTO search (search, rank) VALUES ('merge', ?)"
        self._database.write_one(statement, (pages,), pages=_MERGE_PAGES)
        return self._database.writer.total_changes - before > 1

    async def settle(self) -> None:
        """Wait until no indexing that began earlier is still under way."""
        async with self._indexing:
            pass

    def find(self, words: str, before: int, limit: int, running: bool) -> dict[int, str]:
        """The newest sessions that have all the words, with a snippet of each. Blocks."""
        terms = [_phrase(word) for word in words.split()[:_MOST_TERMS] if re.search(r"\w", word)]
        having = " INTERSECT ".join(["SELECT rowid >> 32 FROM search(?)"] * len(terms))
        # SQLite's own `lower` knows only ASCII, but spares most names a call into Python.
        name = "iif(name GLOB '*[^ -~]*', casefold(name), lower(name))"
        statement = f"""
            SELECT key FROM sessions WHERE key < ? AND running >= ?
            AND (instr({name}, ?) OR key IN ({having})) ORDER BY key DESC LIMIT ?
        """
        wanted = words.strip().casefold()
        rows = self._database.query(statement, before, running, wanted, *terms, limit)
        keys = [key for (key,) in rows]
        return dict.fromkeys(keys, "") | (self._snippets(keys, terms[0]) if keys and terms else {})

    def _snippets(self, keys: list[int], term: str) -> dict[int, str]:
        """In one query, as each would merge the term's whole list of passages again."""
        matches = "FROM search(?1) WHERE rowid BETWEEN ?2 AND ?3"
        statement = f"""
            SELECT rowid >> 32, snippet(search, 0, '', '', '…', 24) {matches} AND +rowid IN (
                SELECT min(rowid) {matches} AND rowid >> 32 IN ({", ".join(map(str, keys))})
                GROUP BY rowid >> 32
            )
        """
        rows = self._database.query(statement, term, first_id(min(keys)), last_id(max(keys)))
        return {key: " ".join(text.replace(_GAP, "").split())[:300] for key, text in rows}


def _searchable(event: Stored) -> str:
    _, kind, data = event
    if kind not in ("text", "user_message"):
        return "\n" if kind in ("tool", "turn_end") else ""
    try:
        text = msgspec.json.decode(data, type=_Said).text
    except ValueError:  # A damaged event.
        return ""
    return text if kind == "text" else f"\n{text}\n"


def _spaced(text: str) -> str:
    return text if text.isascii() else re.sub(_UNSPACED, rf"{_GAP}\g<0>{_GAP}", text)


def _phrase(word: str) -> str:
    """Quoted, so that nothing in it is query syntax. From three letters on, also a prefix."""
    return (
        '"' + _spaced(word).replace('"', '""').replace("\0", " ") + ('"*' if len(word) > 2 else '"')
    )

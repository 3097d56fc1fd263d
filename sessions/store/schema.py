"""The database's tables, and its format version."""

import os
import sqlite3
from pathlib import Path

# Each script takes the format one version further. A released one is never edited.
MIGRATIONS = [
    """
    -- The history. `record` is a SessionRecord as JSON; the other columns are for finding it.
    CREATE TABLE sessions (
        key INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        request_id TEXT UNIQUE,
        name TEXT NOT NULL,
        cwd TEXT NOT NULL,
        room_id TEXT NOT NULL,
        running INTEGER NOT NULL,
        unindexed INTEGER NOT NULL,
        record BLOB NOT NULL
    );
    CREATE INDEX sessions_by_name ON sessions (name);
    CREATE INDEX sessions_by_room ON sessions (room_id);
    CREATE INDEX sessions_running ON sessions (key) WHERE running;
    CREATE INDEX sessions_unindexed ON sessions (key) WHERE running OR unindexed;

    -- `id` is the session's key << 32, plus the event's seq. So a timeline is one range of one
    -- b-tree, and storing an event writes one page.
    CREATE TABLE events (id INTEGER PRIMARY KEY, type TEXT NOT NULL, data BLOB NOT NULL);
    CREATE TABLE images (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

    -- Which event brought each message, approval and question.
    CREATE TABLE marks (
        session INTEGER, type TEXT, name TEXT, seq INTEGER NOT NULL,
        PRIMARY KEY (session, type, name)
    ) WITHOUT ROWID;

    -- Rowids are laid out like those of events.
    CREATE VIRTUAL TABLE search USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');
    INSERT INTO search (search, rank) VALUES ('automerge', 0), ('crisismerge', 64);
    CREATE TABLE search_progress (
        session INTEGER PRIMARY KEY, seq INTEGER, passages INTEGER, overlap TEXT
    );

    CREATE TABLE traces (id TEXT PRIMARY KEY, time TEXT NOT NULL, data BLOB NOT NULL, session TEXT);
    CREATE INDEX traces_by_time ON traces (time);
    CREATE INDEX traces_by_session ON traces (session);

    CREATE TABLE erasing (session INTEGER PRIMARY KEY);
    CREATE TABLE settings (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
    """,
]
VERSION = len(MIGRATIONS)


class NewerFormat(sqlite3.DatabaseError):
    def __init__(self, version: int) -> None:
        super().__init__(
            f"it was written by a newer release (format {version}; this one reads up to "
            f"{VERSION}). Upgrade Oysterun Host."
        )


def check_version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise NewerFormat(version)
    return version


def migrate(connection: sqlite3.Connection) -> None:
    for version in range(check_version(connection), VERSION):
        script = f"BEGIN; {MIGRATIONS[version]}; PRAGMA user_version = {version + 1}; COMMIT"
        connection.executescript(script)


def open_untouched(path: Path) -> sqlite3.Connection:
    """For reading a database that a host may have open, without adding or changing a file."""
    uri, log = path.absolute().as_uri(), Path(f"{path}-wal")
    if log.exists() and os.path.exists(f"{path}-shm"):
        return sqlite3.connect(f"{uri}?mode=ro", uri=True)
    if not (log.exists() and log.stat().st_size):  # Here `mode=ro` would create both side files.
        return sqlite3.connect(f"{uri}?immutable=1", uri=True)
    # A copied home. `immutable` would miss the log's rows; this keeps its index in memory.
    connection = sqlite3.connect(f"{uri}?mode=ro&vfs=unix-none", uri=True)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection

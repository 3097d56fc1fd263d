"""Checks of the home and its database, which leave both as they were."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from host.doctor.report import Check
from host.home import Home
from sessions.store.schema import NewerFormat, check_version, open_untouched

_MIB = 1024 * 1024
_LOW_SPACE = 100 * _MIB
_READ_IN_FULL = 16 * _MIB  # About as much as SQLite checks in 50 ms.
_WRITABLE = "Make it writable, or set OYSTERUN_HOME to another folder."


def check_storage(home: Home) -> Iterator[Check]:
    yield _check_home(home)
    yield _check_database(home.database)


def _check_home(home: Home) -> Check:
    folder = next(path for path in (home.path, *home.path.parents) if os.path.lexists(path))
    try:
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".doctor-"):
            free = shutil.disk_usage(folder).free
    except OSError as error:
        return Check("storage", "fail", f"Cannot write in {folder}: {error.strerror}.", _WRITABLE)
    for path in (home.log.parent, home.log, home.token, home.database):
        is_folder = path == home.log.parent
        if os.path.exists(path) and os.path.isdir(path) != is_folder:
            message = f"{path} is not a {'folder' if is_folder else 'file'}."
            return Check("storage", "fail", message, "Move it out of the way.")
        if os.path.exists(path) and not os.access(path, os.R_OK | os.W_OK):
            return Check("storage", "fail", f"Cannot read and write {path}.", _WRITABLE)
    if free < _LOW_SPACE:
        message = f"Only {free // _MIB} MiB are free in {folder}."
        hint = "Free some space: on a full disk the host refuses new work."
        return Check("storage", "warn" if free else "fail", message, hint)
    state = "is writable" if folder == home.path else "can be made at the first start"
    return Check("storage", "pass", f"{home.path} {state}; {free // _MIB:,} MiB are free.")


def _check_database(path: Path) -> Check:
    if not os.path.exists(path):
        return Check("database", "pass", f"There is no {path} yet; the first start makes it.")
    try:
        # Only SQLite may open the file: inside the host, any other close would drop its locks.
        with closing(open_untouched(path)) as connection:
            version, extent = check_version(connection), _read_tables(connection)
    except NewerFormat as error:
        hint = "Or set OYSTERUN_HOME to another folder. The file is not damaged."
        return Check("database", "fail", f"Cannot use {path}: {error}", hint)
    except (sqlite3.Error, UnicodeError) as error:
        hint = (
            "If it is damaged, stop the host and restore a backup, or move `host.db*` aside "
            "to begin with an empty history."
        )
        return Check("database", "fail", f"Cannot read {path}: {error}.", hint)
    return Check("database", "pass", f"{path} has format {version}. {extent}")


def _read_tables(connection: sqlite3.Connection) -> str:
    """Raises if it meets damage. Gives how far it looked."""
    (size,) = connection.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    # Not the virtual table: some releases of SQLite write in order to check one.
    stored = "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND rootpage"
    for name, definition in connection.execute(stored).fetchall():
        table = '"{}"'.format(name.replace('"', '""'))
        if size <= _READ_IN_FULL:
            (verdict,) = connection.execute(f"PRAGMA quick_check({table})").fetchone()
            if verdict != "ok":
                raise sqlite3.DatabaseError(f"the table {name} is damaged")
            continue
        connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone()
        if "WITHOUT ROWID" not in definition:
            connection.execute(f"SELECT max(rowid) FROM {table}").fetchone()
    if size <= _READ_IN_FULL:
        return "Its tables are sound."
    return f"Of its {size // _MIB:,} MiB, only the ends of each table were read."

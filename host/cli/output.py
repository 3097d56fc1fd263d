"""Printing. Whatever passes through here loses its terminal escape sequences.

Results go to stdout and remarks to stderr. rich is loaded only for a terminal.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import click
lazy from rich.cells import cell_len, set_cell_size
lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
lazy from rich.table import Table
lazy from rich.text import Text

from logs.redaction import strip_escapes

_SHORT_ID = 8
# The colour of a table cell that holds just this word.
COLOURS = {
    "idle": "green",
    "pass": "green",
    "starting": "cyan",
    "working": "cyan",
    "waiting": "yellow",
    "warn": "yellow",
    "failed": "red",
    "fail": "red",
}


def one_line(text: str) -> str:
    return " ".join(strip_escapes(text).split())


def say(text: str, *, end: str = "\n") -> None:
    click.echo(strip_escapes(text) + end, nl=False)


def remark(text: str, colour: str | None = None) -> None:
    text = strip_escapes(text)
    plain = not colour or os.environ.get("NO_COLOR")
    # Through `sys.stderr`, which a spinner replaces in order to stay below what is printed.
    click.echo(text if plain else click.style(text, fg=colour), sys.stderr)


def print_json(value: object) -> None:
    """ASCII, so that every control character is escaped."""
    click.echo(json.dumps(value, indent=2))


def console(*, stderr: bool = False) -> Console:
    """One that takes strings as text, never as markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """In a pipe: one row a line, with tabs between the cells and no headings."""
    cleaned = [[one_line(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        click.echo("".join("\t".join(row) + "\n" for row in cleaned), nl=False)
        return

    lines = [[heading.upper() for heading in headings], *cleaned]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > shutil.get_terminal_size().columns:
        _print_folded(headings, cleaned)
        return
    for line in lines:  # rich would take as long for this as all the rest of `ls`.
        cells = (
            click.style(
                set_cell_size(cell, width), COLOURS.get(cell), bold=line is lines[0] or None
            )
            for cell, width in zip(line, widths, strict=True)
        )
        click.echo("  ".join(cells), color=not os.environ.get("NO_COLOR"))


def _print_folded(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        # An id has to be copied, so the other columns give way.
        table.add_column(heading.upper(), overflow="fold", no_wrap=heading == "Id")
    for row in rows:
        table.add_row(*(Text(cell, COLOURS.get(cell, "")) for cell in row))
    console().print(table)


@contextmanager
def busy(doing: str, *, quiet: bool = False) -> Iterator[Callable[[str], None]]:
    """A spinner with the time taken so far; yields a way to change its label.

    Without a terminal it is one line, or nothing if `quiet`.
    """
    if not sys.stderr.isatty():
        if not quiet:
            remark(f"{doing} ...")
        yield lambda label: None
        return

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=console(stderr=True), transient=True) as progress:
        task = progress.add_task(one_line(doing), total=None)
        yield lambda label: progress.update(task, description=one_line(label))


def interactive() -> bool:
    """Whether there is a person to ask."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def title(session: Mapping[str, str]) -> str:
    return f"{one_line(session['name'])} ({session['session_id'][:_SHORT_ID]})"


# Table cells: brief for a person, exact for a pipe.


def short(session_id: str) -> str:
    return session_id[:_SHORT_ID] if sys.stdout.isatty() else session_id


def folder(path: str) -> str:
    home = Path.home()
    if sys.stdout.isatty() and Path(path).is_relative_to(home):
        return str("~" / Path(path).relative_to(home))
    return path


def age(time: str | None) -> str:
    if not (time and sys.stdout.isatty()):
        return time or ""
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit} ago"
    return "now"

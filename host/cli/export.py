"""`export`. One page of events is in memory at a time."""

import json
import re
from collections.abc import Iterable, Iterator

import click

from host.cli.arguments import session_argument
from host.cli.base import example
from host.cli.client import Client, Json
from host.cli.output import one_line
from host.cli.story import Part, Story
from logs.redaction import strip_escapes


@click.command(epilog=example("oysterun export shop -o shop.md", "oysterun export shop --json"))
@session_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "jsonl"]),
    default="markdown",
    show_default=True,
    help="jsonl is every event, unaltered.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False, allow_dash=True),
    default="-",
    metavar="FILE",
    help="Write here instead of stdout.",
)
def export(ref: str, form: str, as_json: bool, output: str) -> None:
    """Write a session's conversation as Markdown or JSON lines."""
    client = Client.find()
    session = client.session(ref)
    events = _events(client, session["session_id"])
    with click.open_file(output, "w", encoding="utf-8") as file:
        if as_json or form == "jsonl":
            file.writelines(json.dumps(event) + "\n" for event in events)
        else:
            file.writelines(map(strip_escapes, markdown(session, events)))
        file.flush()


def _events(client: Client, session_id: str) -> Iterator[Json]:
    """Up to the event that is the last one now, however fast the agent goes on."""
    last = client.get("/session/transcript", session_id=session_id, limit=1)["events"]
    after = 0
    while last and after < last[0]["seq"]:
        page = client.get("/session/transcript", session_id=session_id, after=after)["events"]
        if not page:
            return
        yield from page
        after = page[-1]["seq"]


def markdown(session: Json, events: Iterable[Json]) -> Iterator[str]:
    facts = (session[fact] for fact in ("provider", "model", "cwd", "created_at"))
    yield f"# {one_line(session['name'])}\n\n{one_line(' · '.join(filter(None, facts)))}"
    speaker = previous = ""
    for part in _parts(events):
        if part.kind != "end":
            now = "You" if part.kind == "user" else one_line(session["provider"])
            if part.kind == "user" or now != speaker:
                yield f"\n\n## {(speaker := now)}"
            if part.kind != previous or part.kind not in ("text", "thought"):
                yield "\n\n" if part.kind in ("user", "text", "tool") else "\n\n> "
            yield _block(part)
        previous = part.kind
    yield "\n"


def _parts(events: Iterable[Json]) -> Iterator[Part]:
    story = Story()
    for event in events:
        yield from story.tell(event)
    yield from story.finish()


def _block(part: Part) -> str:
    if part.kind in ("user", "text"):
        return part.text
    if part.kind != "tool":
        return part.text.replace("\n", "\n> ")
    blocks = {"text": "\n".join(filter(None, [part.text, part.output])), "diff": part.diff}
    return "\n\n".join(_fenced(text, language) for language, text in blocks.items() if text)


def _fenced(text: str, language: str) -> str:
    text = strip_escapes(text).rstrip()
    fence = "`" * (1 + max(map(len, re.findall("```+", text)), default=2))
    return f"{fence}{language}\n{text}\n{fence}"

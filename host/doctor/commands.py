"""The commands that find out what is wrong. Each imports only what it needs."""

import json
import sys
from contextlib import suppress
lazy import ctypes.util

import click
lazy import msgspec
lazy import trio
lazy from rich.table import Table
lazy from rich.text import Text

from host.cli.base import Misuse, config_path, example, provider_named
from host.cli.output import COLOURS, busy, console, print_json, remark, say
from host.home import Home, is_absent
lazy from host.doctor import probe as probing
lazy from host.doctor.conformance import run_kit
lazy from host.doctor.logfile import parse, read_lines, readable
lazy from host.doctor.passive import examine_shell
lazy from host.doctor.remote import ask_host
lazy from host.doctor.report import Report
lazy from host.doctor.traces import read_trace, summarise


@click.command(epilog=example("oysterun doctor", "oysterun doctor --probe --host > report.json"))
@click.option("--probe", is_flag=True, help="Also send one bare HEAD request to each service.")
@click.option("--host", "ask", is_flag=True, help="Check the running host's environment instead.")
def doctor(probe: bool, ask: bool) -> None:
    """Check the config, the providers, their packages and storage.

    It runs no agent, changes nothing and, without options, makes no request. The report is
    JSON on stdout, and the exit code is 1 if a check fails.
    """
    _import_trio_passively()

    found = examine_shell(Home(), config_path())
    checks = found.checks
    if ask:
        checks = ask_host(found)
    if probe:
        with busy("Probing", quiet=True):
            checks = [*checks, *probing.probe(found)]
    _deliver(Report.of(checks, found.redact))


@click.command(epilog=example("oysterun conformance claude", "oysterun conformance codex --turns"))
@click.argument("provider")
@click.option("--turns", is_flag=True, help="Also prompt, stream and cancel. Spends tokens.")
@click.option("--long-prompt", metavar="TEXT", help="The prompt of the turn that is cancelled.")
def conformance(provider: str, turns: bool, long_prompt: str | None) -> None:
    """Start an agent in an empty folder, and check that it behaves as the host needs.

    The report has the shape of doctor's, and the exit code is 1 if a check fails.
    """
    if long_prompt and not turns:
        raise Misuse("--long-prompt needs --turns.")
    chosen = provider_named(provider)
    if turns:
        remark(f"--turns sends two prompts to {provider}, which spends tokens.", "yellow")
    try:
        with busy(f"Checking {provider}", quiet=True) as progress:
            checks = trio.run(run_kit, chosen, turns, long_prompt, progress)
    except* KeyboardInterrupt:
        raise click.Abort from None
    _deliver(Report.of(checks, chosen.site.redact))


@click.command(epilog=example("oysterun debug 3f2a9c1e", "oysterun debug 3f2a9c1e > trace.json"))
@click.argument("trace_id")
def debug(trace_id: str) -> None:
    """Explain a start or a turn: a summary on stderr, and the whole trace on stdout.

    TRACE_ID is from an error, or the beginning of one as `logs` shows it. No host need be running.
    """
    trace = read_trace(Home().database, trace_id)
    print_json(trace)
    remark(summarise(trace))  # Last, so that at a terminal it is what stays in view.


@click.command(epilog=example("oysterun logs -f", "oysterun logs --grep 3f2a9c1e --json"))
@click.option("-f", "--follow", is_flag=True, help="Keep printing lines as they are written.")
@click.option(
    "-n", "--lines", type=click.IntRange(0), default=80, metavar="N", help="How many (80)."
)
@click.option(
    "--grep", default="", metavar="TEXT", help="Only lines with this text, such as an id."
)
@click.option("--json", "as_json", is_flag=True, help="Print each startup record as a JSON line.")
def logs(follow: bool, lines: int, grep: str, as_json: bool) -> None:
    """Show the startup log and the host's warnings, oldest first, across rotations."""
    path = Home().log
    if is_absent(path):
        remark(f"There is no log at {path} yet.")
    with suppress(KeyboardInterrupt):
        for line in read_lines(path, lines, grep, follow):
            record = parse(line)
            if not as_json:
                say(readable(record) if record else line)
            elif record:
                say(json.dumps(record))


def _import_trio_passively() -> None:
    """The providers import Trio, which would run `ldconfig` to learn how to name its threads."""
    find_library, ctypes.util.find_library = ctypes.util.find_library, lambda name: None
    try:
        import trio  # noqa: F401
    finally:
        ctypes.util.find_library = find_library


def _deliver(report: Report) -> None:
    print_json(msgspec.to_builtins(report))
    if sys.stderr.isatty():
        _summarise(report)
    if not report.ok:
        raise click.exceptions.Exit(1)


def _summarise(report: Report) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    table.add_column(overflow="fold", ratio=1)
    for check in report.checks:
        text = Text(check.message)
        if check.hint:
            text.append(f"\n{check.hint}", "dim" if check.status == "pass" else "bold")
        table.add_row(Text(check.status, COLOURS[check.status]), check.name, text)
    table.expand = True
    console(stderr=True).print(table)
    failed = [check.name for check in report.checks if check.status == "fail"]
    warnings = sum(check.status == "warn" for check in report.checks)
    verdict = f"Failed: {', '.join(failed)}." if failed else "No check failed."
    remark(f"\n{verdict}{f' Warnings: {warnings}.' if warnings else ''}", "red" if failed else None)

"""Runs the host, a peer and the directly driven agent, interleaved, on the same work.

It exits with 1 if a section fails, as when the host loses a delta. A missed target is only shown.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
import traceback

from benchmarks import footprint, history, page, shapes, starting, streaming
from benchmarks.rows import as_markdown, as_text

# Each takes `quick`, and yields rows.
MEASURES = {
    measure.__name__: measure
    for measure in (
        starting.start,
        starting.failure,
        streaming.burst,
        streaming.latency,
        streaming.many,
        streaming.flood,
        shapes.shapes,
        footprint.memory,
        footprint.leaks,
        history.boot,
        history.catchup,
    )
}
# Modules of this package that print their own figures.
PROGRAMS = {
    "app": "The web app, in Chromium",
    "terminal": "The app's terminal",
    "cli": "The command line",
    "matrix": "Matrix, on a local Synapse",
    "doctor": "oysterun doctor",
}
TITLES = {name: measure.__doc__ for name, measure in MEASURES.items()} | PROGRAMS


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {name:10}{title}" for name, title in TITLES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    effort = parser.add_mutually_exclusive_group()
    effort.add_argument("--quick", action="store_true", help="fewer rounds and smaller sizes")
    effort.add_argument("--write", action="store_true", help="save into docs/performance.md")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.sections if name not in TITLES]:
        parser.error(f"no section named {unknown[0]}; choose from {', '.join(TITLES)}")
    options.sections = options.sections or [*(MEASURES if options.quick else TITLES)]
    return options


def run_section(name, quick):
    """Print the section's figures. Gives its rows, and the figures in Markdown."""
    if name in MEASURES:
        rows = [*MEASURES[name](quick)]
        print(as_text(rows))
        return rows, as_markdown(rows)
    env = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    argv = [sys.executable, "-m", f"benchmarks.{name}"]
    printed = subprocess.check_output(argv, cwd=page.DOCS.parent, env=env, text=True).strip("\n")
    print(printed)
    return [], f"```text\n{printed}\n```"


def main():
    options, results, failed = parse_arguments(), {}, []
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it, too, cleans up.
    machine = page.machine()
    print(machine, "Figures are medians, with the lowest and highest round.", sep="\n")
    for name in options.sections:
        print(f"\n{name}: {TITLES[name]}", flush=True)
        began = time.monotonic()
        try:
            results[name], markdown = run_section(name, options.quick)
        except Exception:  # The other sections are still worth having.
            traceback.print_exc()
            failed.append(name)
            continue
        print(f"  Took {time.monotonic() - began:.0f} s.", flush=True)
        if options.write:
            page.save(name, markdown)
            page.save("machine", machine)
    if options.write and not page.save_chart(results):
        print("\nThe chart was left as it is: it needs start, burst and latency in one run.")

    judged = [(name, row) for name in results for row in results[name] if row.must is not None]
    missed = [f"{name}: {row.name}" for name, row in judged if row.missed]
    print(f"\nReached {len(judged) - len(missed)} of {len(judged)} targets.")
    for line in [*(f"MISSED {row}" for row in missed), *(f"FAILED {name}" for name in failed)]:
        print(line)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)

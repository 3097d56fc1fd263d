"""Runs the host, a peer and the directly driven agent, interleaved, on the same work."""

import argparse
import sys
import time
import traceback

from benchmarks import starting, streaming
from benchmarks.rows import as_text

SECTIONS = {
    section.__name__: section
    for section in (
        starting.start,
        starting.failure,
        streaming.burst,
        streaming.latency,
        streaming.many,
        streaming.flood,
    )
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    for name in options.sections or SECTIONS:
        began = time.monotonic()
        try:
            print(as_text([*SECTIONS[name](options.quick)]))
        except Exception:
            traceback.print_exc()
        print(f"({name}: {time.monotonic() - began:.0f} s)\n", flush=True)


if __name__ == "__main__":
    sys.exit(main())

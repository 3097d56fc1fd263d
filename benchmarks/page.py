"""Saves figures into docs/performance.md, each section between its own two markers."""

import platform
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import chart, peer
from providers.packages import PACKAGES

DOCS = Path(__file__).resolve().parents[1] / "docs"
# The chart's panels: a title, the section and row that it shows, and whose bars.
PANELS = (
    ("Starting Claude, with standby", "start", "Claude, with standby", ("host", "peer", "direct")),
    ("Starting Codex, with standby", "start", "Codex, with standby", ("host", "direct")),
    ("Deltas delivered in a burst of 20,000", "burst", "20,000 deltas, ACP", ("host", "peer")),
    ("p99 latency at 1,000 deltas a second", "latency", "p99, ACP", ("host", "peer", "direct")),
)


def processor():
    if platform.system() == "Darwin":
        argv = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.check_output(argv, text=True).strip()
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.machine()


def machine():
    load, *_ = psutil.getloadavg()
    packages = ", ".join(f"`{package.spec}`" for package in PACKAGES.values())
    return (
        f"{psutil.cpu_count()} cores of {processor()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}. Load average before the run: {load:.1f}.\n"
        f"The peer is {peer.NAME}. The agents are\n{packages}."
    )


def save(section, markdown):
    page = DOCS / "performance.md"
    opening, closing = f"<!-- {section} -->\n", f"<!-- /{section} -->\n"
    before, rest = page.read_text("utf-8").split(opening)
    _, after = rest.split(closing)
    page.write_text(f"{before}{opening}\n{markdown}\n\n{closing}{after}", "utf-8")


def save_chart(results):
    """Says whether it was drawn, which takes every section that it shows."""
    if not results.keys() >= {section for _, section, *_ in PANELS}:
        return False
    rows = {(section, row.name): row for section in results for row in results[section]}
    panels = [(title, rows[section, name], bars) for title, section, name, bars in PANELS]
    (DOCS / "images").mkdir(exist_ok=True)
    (DOCS / "images/performance.svg").write_text(chart.draw(panels), "utf-8")
    return True

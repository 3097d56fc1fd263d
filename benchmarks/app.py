"""The web app's speed, in Chromium against a real host: `python -m benchmarks.app`."""

import shutil
import statistics
import time

import psutil
from playwright.sync_api import expect

from fixtures.offline import scratch_folder
from tests.app.browser import DESKTOP, App, bundle, chromium
from tests.support import Host

EVENTS = 100_000
OPENINGS = 5
FILE_MB = 100

# Milliseconds from the start of the navigation to the frame after the last row appeared.
TIME_OPENING = """new MutationObserver((_, observer) => {
    if (!document.querySelector(".ending")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => { window.opened = performance.now(); }));
}).observe(document, { childList: true, subtree: true });"""

SCROLL_BACK = """async (box) => {
    const frames = [];
    for (let last = performance.now(); frames.length < 300; ) {
        box.scrollTop -= 100;
        await new Promise(requestAnimationFrame);
        const now = performance.now();
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""

TIME_KEYS = """() => {
    window.delays = [];
    addEventListener("keydown", ({ timeStamp }) => requestAnimationFrame(
        () => setTimeout(() => delays.push(performance.now() - timeStamp))));
}"""

TIME_INTERRUPT = """(screen) => addEventListener("keydown", ({ key, timeStamp }) => {
    if (key !== "c") return;
    new MutationObserver(() => {
        if (screen.textContent.includes("prompt>")) window.ended ??= performance.now() - timeStamp;
    }).observe(screen, { childList: true, subtree: true });
}, true)"""


def spread(milliseconds):
    p95 = statistics.quantiles(milliseconds, n=20, method="inclusive")[-1]
    median, worst = statistics.median(milliseconds), max(milliseconds)
    return f"median {median:.0f} ms, p95 {p95:.0f} ms, worst {worst:.0f} ms"


def first_load(app):
    sizes = app.page.evaluate("""performance.getEntries()
        .filter(({ name }) => name.includes("/app")).map((entry) => entry.encodedBodySize ?? 0)""")
    yield "First load, compressed", f"{sum(sizes) / 1000:.0f} kB"


def long_session(app):
    session = app.host.session()
    events = session.ask(f"TOOLS {EVENTS // 2}").events[-1]["seq"]
    app.show(session)
    app.page.add_init_script(TIME_OPENING)
    times = []
    for _ in range(OPENINGS):
        app.page.reload()
        times.append(app.page.wait_for_function("() => window.opened").json_value())
    yield f"Page load to the end of {events:,} events", spread(times)
    yield "A frame, scrolling back 100 px each", spread(app.conversation.evaluate(SCROLL_BACK))


def typing(app):
    session = app.host.session()
    app.show(session)
    for label, prompt in (("idle", "SAY quiet"), ("at 1,000 deltas a second", "PACED 60000 1000")):
        app.page.reload()
        session.send(prompt)
        expect(app.answers.last).to_contain_text("quiet" if label == "idle" else ".")
        app.page.evaluate(TIME_KEYS)
        app.composer.press_sequentially("the quick brown fox " * 4, delay=50)
        yield f"Key to paint, {label}", spread(app.page.evaluate("delays"))
    session.do("stop")


def terminal(app):
    line = b"0123456789" * 9 + b"abcdefghi\n"
    (app.host.user_home / "big").write_bytes(line * (FILE_MB * 10_000))
    process = psutil.Process(app.host.process.pid)
    app.open_terminal()
    app.run("PS1=prompt'> '")
    expect(app.screen).to_contain_text("prompt>")

    before = peak = process.memory_info().rss
    began = time.monotonic()
    app.run("cat ~/big; echo finished$((1 + 1))")
    while "finished2" not in app.screen.text_content():
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.2)
    memory = f"host at {before / 1e6:.1f} MB, then {peak / 1e6:.1f} MB at most"
    yield f"cat of {FILE_MB} MB", f"{time.monotonic() - began:.1f} s; {memory}"

    app.run("cat ~/big")
    expect(app.screen).not_to_contain_text("prompt>")
    app.screen.evaluate(TIME_INTERRUPT)
    app.page.keyboard.press("Control+c")
    ended = app.page.wait_for_function("() => window.ended").json_value()
    yield "Ctrl-C during it, to the prompt", f"{ended:.0f} ms"


def main():
    bundle()
    root = scratch_folder()
    host = Host(root)
    host.fake("codex")
    try:
        host.start()
        with chromium() as browser:
            for measure in (first_load, long_session, typing, terminal):
                with browser.new_context(**DESKTOP) as context:
                    for name, figure in measure(App(context, host).log_in()):
                        print(f"{name:<40} {figure}", flush=True)
    finally:
        host.close()
        shutil.rmtree(root)


if __name__ == "__main__":
    main()

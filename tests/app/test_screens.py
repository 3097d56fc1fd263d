"""Every screen, on both sizes and in both themes. Set APP_SCREENSHOTS to a folder to see them."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.app.browser import DESKTOP, PHONE, WEB

ANSWER = """the plan, in **three** parts:

1. Read `cart.py`, then [the docs](https://example.org).
2. Fix the rounding:

```python
def total(items: list[Item]) -> Decimal:  # Round once, at the end.
    return sum(item.price * item.count for item in items).quantize("0.01", 2)
```

| Case | Before | After |
|---|--:|--:|
| 3 x 0.10 | 0.31 | 0.30 |
"""
COLOUR_RULES = {"runOnly": ["color-contrast", "link-in-text-block"]}  # All that a theme changes.
SERIOUS = """async (rules) => (await axe.run({ resultTypes: ["violations"], ...rules })).violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`))"""
TOO_WIDE = """[...document.querySelectorAll("body, .scroll, .dock, .topbar")]
    .filter((box) => box.scrollWidth > box.clientWidth)
    .map((box) => `too wide: ${box.className}`)"""


def screens(host, app):
    """Shows each screen in turn, and yields its name."""
    page = app.page
    app.go("#code=used")
    expect(page.locator(".welcome .failure")).to_be_visible()
    yield "welcome"

    app.log_in()
    app.link("New session").click()
    app.start("broken")
    expect(app.button("Copy log query")).to_be_visible()
    yield "failed-start"
    app.button("Browse").click()
    expect(app.button("Use this folder")).to_be_enabled()
    yield "folders"
    page.keyboard.press("Escape")

    app.show(host.session("claude", name="Write the release notes"))
    expect(app.card("Login needed")).to_be_visible()
    yield "logged-out"

    session = host.session("codex", name="Fix the rounding in the cart")
    session.ask(ANSWER)
    app.show(session)
    expect(page.locator(".hljs-keyword").first).to_be_visible()
    app.composer.fill("/")
    expect(page.get_by_role("listbox")).to_be_visible()
    yield "chat"
    app.composer.fill("")

    session.send(
        "THINK THEN PLAN THEN TRY ls -a THEN EDIT cart.py total = 0 THEN ASK THEN FAIL 500"
    )
    expect(app.card("Approval")).to_be_visible()
    session.send("Then run the tests")
    page.locator(".row-tool summary").first.click()
    yield "approval"
    app.card("Approval").get_by_role("button").first.click()
    expect(app.card("Question")).to_be_visible()
    app.composer.fill("Use the brand's colour")
    yield "question"
    app.button("Skip").click()
    app.button("Send now").scroll_into_view_if_needed()
    app.button("Session actions").click()
    yield "failed-turn"
    page.keyboard.press("Escape")

    app.link("Changes").click()
    expect(page.locator(".diff")).to_be_visible()
    yield "changes"
    app.go("#view=diagnostics")
    marks = page.get_by_role("list", name="Checks").get_by_role("img")
    expect(marks.last).to_have_accessible_name("pass")
    expect(marks.first).not_to_have_accessible_name("pass")
    yield "diagnostics"
    app.go("#view=settings")
    expect(app.button("Log out")).to_be_visible()
    yield "settings"
    app.go(f"/terminal#login=claude&session={session.id}")
    app.wait_for_shell()
    app.run("echo https://example.org/$((1 + 1))")
    expect(app.link("https://example.org/2")).to_be_visible()
    yield "terminal"
    app.go("#")
    expect(app.entries).to_have_count(2)
    yield "list"


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_every_screen_fits_and_has_no_serious_accessibility_fault(host, open_app, device):
    host.fake("codex")
    host.fake("claude", "logged-out")
    host.fake("acp", "exit:session/new", name="broken", reason="settings.json is not valid JSON")
    host.add("absent", {"kind": "acp", "command": "no-such-agent"})
    subprocess.run(["git", "init", "-q"], cwd=host.folder, env=host.env, check=True)
    app = open_app(logged_in=False, **(PHONE if device == "phone" else DESKTOP))
    app.page.add_init_script(path=WEB / "node_modules" / "axe-core" / "axe.min.js")
    faults = []
    for name in screens(host, app):
        for theme, rules in (("light", {}), ("dark", COLOUR_RULES)):
            app.page.emulate_media(color_scheme=theme)
            found = app.page.evaluate(SERIOUS, rules) + app.page.evaluate(TOO_WIDE)
            faults += [f"{name}, {theme}: {fault}" for fault in found]
            if folder := os.environ.get("APP_SCREENSHOTS"):
                app.page.screenshot(path=f"{folder}/{device}-{name}-{theme}.png")
    assert not faults, "\n".join(faults)

"""Chromium, and the app in one of its tabs."""

import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support import PATIENCE, ROOT, ok

WEB = ROOT / "host" / "app" / "web"
LAN_NAME = "workstation.test"
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {LAN_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=PATIENCE * 1000)


def bundle():
    """Build the app from the sources as they are now."""
    if not (WEB / "node_modules" / "axe-core").exists():
        subprocess.run(["npm", "ci", "--ignore-scripts"], cwd=WEB, check=True)
    subprocess.run(["node", "build.mjs"], cwd=WEB, check=True)


@contextmanager
def chromium():
    """The one on PATH, else the one that Playwright installed."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(found, None), args=FLAGS)
        yield browser
        browser.close()


def login_link(host):
    return ok(host.post("/auth/code"))["url"]


class App:
    """`faults` collects uncaught errors, breaches of the page's policy and foreign requests."""

    def __init__(self, context, host):
        self.host, self.faults = host, []
        self.page = page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        page.on("console", self._check_message)
        page.on("request", self._check_request)
        self.composer = page.get_by_role("textbox", name="Message", exact=True)
        self.conversation = page.get_by_role("log")
        self.answers = page.locator(".row-text .markdown")
        self.endings = page.locator(".ending")
        self.state = page.locator(".topbar .state")
        self.entries = page.locator(".entry .name")
        self.screen = page.locator(".xterm-rows")

    def _check_message(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def _check_request(self, request):
        port = self.host.url.rpartition(":")[2]
        if not request.url.startswith((self.host.url, f"http://{LAN_NAME}:{port}", "data:")):
            self.faults.append(f"Requested {request.url}")

    def log_in(self):
        self.page.goto(login_link(self.host))
        expect(self.page.get_by_role("navigation", name="Sessions")).to_be_visible()
        return self

    def go(self, place):
        self.page.goto(f"{self.host.url}/app{place}")

    def show(self, session):
        self.go(f"#session={session.id}")
        expect(self.conversation).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def card(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def start(self, provider):
        """Fill in Session Setup, and submit it."""
        self.page.get_by_role("radio", name=provider).check()
        self.page.get_by_label("Folder", exact=True).fill(str(self.host.folder))
        self.button("Start session").click()

    def say(self, text):
        self.composer.fill(text)
        self.composer.press("Enter")

    def choose(self, action):
        self.button("Session actions").click()
        self.page.locator(":popover-open").get_by_text(action).click()

    def open_terminal(self):
        self.go("/terminal")
        self.wait_for_shell()

    def wait_for_shell(self):
        expect(self.page.locator(".topbar").get_by_role("status")).to_have_text("Connected")

    def run(self, command):
        self.page.keyboard.insert_text(command)
        self.page.keyboard.press("Enter")

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

import pytest

from tests.app.browser import DESKTOP, App, bundle, chromium


@pytest.fixture(scope="session")
def bundled():
    bundle()


# Not for the whole session: while Playwright is open, this thread can run no other event loop.
@pytest.fixture(scope="module")
def browser(bundled):
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_app(browser, host):
    """Opens a tab, in a new browser profile or `beside` another tab. Starts the host if need be."""
    apps = []

    def open_tab(*, beside=None, logged_in=True, **profile):
        if host.process is None:
            host.start()
        context = beside.page.context if beside else browser.new_context(**DESKTOP | profile)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        apps.append(app := App(context, host))
        return app.log_in() if logged_in and not beside else app

    yield open_tab
    for context in browser.contexts:
        context.close()
    assert [fault for app in apps for fault in app.faults] == []


@pytest.fixture
def chat(host, open_app):
    """The app, showing `chat.session` of the fake Codex `chat.fake`."""
    fake = host.fake("codex")
    session = host.session()
    app = open_app()
    app.fake, app.session = fake, session
    app.show(session)
    return app

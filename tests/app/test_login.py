from playwright.sync_api import expect

from tests.app.browser import LAN_NAME, login_link
from tests.support import ok


def test_a_login_link_works_once_and_leaves_no_code_in_the_address(host, open_app):
    first, second = open_app(logged_in=False), open_app(logged_in=False)
    first.go("")
    expect(first.page.locator("pre")).to_have_text("oysterun open")

    link = login_link(host)
    first.page.goto(link)
    expect(first.page.get_by_role("heading", name="Session Setup")).to_be_visible()
    assert first.page.url == f"{host.url}/app"

    second.page.goto(link)
    expect(second.page.get_by_role("alert")).to_be_visible()
    expect(second.page.locator("pre")).to_have_text("oysterun open")

    second.page.get_by_label("Login link").fill(login_link(host))
    second.button("Log in").click()
    expect(second.page.get_by_role("heading", name="Session Setup")).to_be_visible()


def test_a_browser_keeps_one_credential_until_another_revokes_it(host, open_app):
    first, second = open_app(), open_app()
    with first.page.expect_response("**/auth/revoke"):
        first.page.goto(login_link(host))
    assert len(ok(host.get("/auth/credentials"))["credentials"]) == 2

    first.link("Settings").click()
    first.button("Revoke").click()
    expect(second.page.get_by_role("heading", name="Log in to Oysterun")).to_be_visible()
    expect(first.button("Revoke")).to_have_count(0)
    first.button("New login link").click()
    expect(first.page.locator("pre")).to_contain_text("/app#code=")
    first.button("Revoke").click()
    expect(first.page.locator("pre")).to_have_count(0)
    assert ok(host.get("/auth/credentials"))["links"] == []

    first.button("Log out").click()
    expect(first.page.get_by_role("heading", name="Log in to Oysterun")).to_be_visible()
    assert ok(host.get("/auth/credentials"))["credentials"] == []


def test_the_app_works_over_plain_http_on_a_lan(host, open_app):
    host.fake("codex")
    host.start(allowed_hosts=[LAN_NAME])
    app = open_app(logged_in=False)
    app.page.goto(login_link(host).replace("127.0.0.1", LAN_NAME))
    assert app.page.evaluate("[!!crypto.randomUUID, !!navigator.clipboard]") == [False, False]
    app.start("codex")
    app.say("hello")
    expect(app.endings).to_have_count(1)
    app.button("Copy answer").click()
    app.composer.press("ControlOrMeta+v")
    expect(app.composer).to_have_value("echo: hello")

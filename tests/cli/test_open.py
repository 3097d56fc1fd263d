import pytest

from tests.cli.checks import fails_in_one_line, succeeds
from tests.support import ok, wait_until


def exchange(host, link):
    with host.client() as browser:
        code = link.strip().partition("#code=")[2]
        return browser.post("/auth/exchange", json={"code": code, "label": "Firefox"})


@pytest.fixture
def browser(tmp_path):
    """A browser that writes the link into the file `opened` beside it."""
    path = tmp_path / "browser"
    path.write_text(
        f'#!/bin/sh\necho "$1" > {tmp_path}/draft; mv {tmp_path}/draft {tmp_path}/opened\n'
    )
    path.chmod(0o755)
    return path


def test_a_link_logs_a_browser_in_until_it_is_revoked(live, browser):
    link = succeeds(live.run("open", env={"BROWSER": str(browser)}))
    assert link.startswith(f"{live.url}/app#")
    assert browser.with_name("opened").read_text() == link
    assert live.token not in link
    token = ok(exchange(live, link))["token"]

    [row] = [row for row in succeeds(live.run("credentials")).splitlines() if "Firefox" in row]
    with live.client(Authorization=f"Bearer {token}") as page:
        ok(page.get("/sessions"))
        fails_in_one_line(live.run("revoke", "no-such"), "oysterun credentials")
        succeeds(live.run("revoke", row.split("\t")[0]))
        assert page.get("/sessions").status_code == 401


def test_the_qr_code_is_for_the_public_url_and_an_unused_link_can_be_revoked(live):
    *picture, link = succeeds(live.run("open", "--qr")).splitlines()
    assert link.startswith("https://box.example.org/app#code=")
    assert len(picture) > 12
    assert set("".join(picture)) == set(" ▀▄█")
    assert "unused link" in succeeds(live.run("credentials"))
    succeeds(live.run("revoke", "--all"))
    assert exchange(live, link).status_code == 401


def test_serve_open_opens_this_host_and_qr_needs_a_public_url(host, browser):
    host.env["BROWSER"] = str(browser)
    host.start("--open")
    wait_until(browser.with_name("opened").exists, "the browser")
    ok(exchange(host, browser.with_name("opened").read_text()))
    fails_in_one_line(host.run("open", "--qr"), "public_url")

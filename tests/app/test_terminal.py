import re

import pytest
from playwright.sync_api import expect

LINK = "https://example.org/oauth?state=" + "0123456789abcdef" * 20


def test_the_terminal_has_colours_resizes_and_survives_a_reload(open_app):
    app = open_app()
    app.open_terminal()
    app.run(r"kept=$((6 * 7)); printf '\033[31m%s\033[0m\n' red$kept; echo wide=$(stty size)")
    red = re.compile(r"rgb\(2\d\d, \d\d?, \d\d?\)")
    expect(app.screen.get_by_text("red42")).to_have_css("color", red)
    expect(app.screen).to_contain_text(re.compile(r"wide=\d+ 1\d\d"))

    app.page.set_viewport_size({"width": 900, "height": 600})
    app.page.reload()
    expect(app.screen).to_contain_text("red42")
    app.run("echo still$kept narrow=$(stty size).")
    expect(app.screen).to_contain_text(re.compile(r"still42 narrow=\d+ \d\d\."))

    app.run("exit")
    app.button("New terminal").click()
    app.wait_for_shell()
    app.run("echo [$kept]")
    expect(app.screen).to_contain_text("[]")


def test_the_terminal_comes_back_after_a_restart_of_the_host(host, open_app):
    app = open_app()
    app.open_terminal()
    host.kill()
    expect(app.page.locator(".topbar")).to_contain_text("Connecting")
    host.start(listen=host.url.removeprefix("http://"))
    app.wait_for_shell()
    app.run("echo back$((1 + 1))")
    expect(app.screen).to_contain_text("back2")


def test_a_flood_flows_past_the_window_and_ctrl_c_ends_it(open_app):
    app = open_app()
    app.open_terminal()
    app.run("seq 100000; yes flood$((1 + 1))")
    expect(app.screen).to_contain_text("flood2")
    app.page.keyboard.press("Control+c")
    app.run("echo calm$((1 + 1))")
    expect(app.screen).to_contain_text("calm2")


@pytest.mark.parametrize("wrap", ["cat", "fold -w $(stty size | cut -d' ' -f2)"])
def test_a_wrapped_link_is_opened_and_copied_whole(host, open_app, wrap):
    (host.user_home / "link").write_text(f"{LINK}\n\nPaste the code here\n")
    app = open_app()
    app.open_terminal()
    app.page.evaluate("() => { window.open = (link) => { window.opened = link; }; }")
    app.run(f"{wrap} ~/link")
    expect(app.link(LINK)).to_have_attribute("href", LINK)
    app.button("Copy link").click()
    assert app.clipboard() == LINK

    rows = app.screen.locator("> div", has_text="0123456789abcdef")
    first, last = rows.first.bounding_box(), rows.last.bounding_box()
    app.page.mouse.move(last["x"] + 20, last["y"] + 5)
    expect(app.page.locator(".xterm-cursor-pointer")).to_be_attached()
    app.page.mouse.click(last["x"] + 20, last["y"] + 5)
    assert app.page.evaluate("window.opened") == LINK

    app.page.evaluate("navigator.clipboard.writeText('')")
    app.page.mouse.move(first["x"] + 1, first["y"] + 5)
    app.page.mouse.down()
    app.page.mouse.move(last["x"] + last["width"] - 5, last["y"] + 5)
    app.page.mouse.up()
    app.page.keyboard.press("ControlOrMeta+c")
    assert app.clipboard() == LINK


def test_a_marked_link_opens_at_once_unless_it_shows_other_words(host, open_app):
    marked = "\033]8;;https://example.org/{}\033\\{}\033]8;;\033\\\n\n".format
    (host.user_home / "links").write_text(marked("a", "https://example.org/a") + marked("b", "bee"))
    app, asked = open_app(), []
    app.page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    app.open_terminal()
    app.page.evaluate("() => { window.open = (link) => { window.opened = link; }; }")
    app.run("echo; cat ~/links")
    expect(app.link("https://example.org/a")).to_be_visible()  # The output has settled.
    for words in ("https://example.org/a", "bee"):
        row = app.screen.locator("> div", has_text=words).bounding_box()
        app.page.mouse.move(row["x"] + 500, row["y"] + 5)
        expect(app.page.locator(".xterm-cursor-pointer")).to_have_count(0)
        app.page.mouse.move(row["x"] + 10, row["y"] + 5)
        expect(app.page.locator(".xterm-cursor-pointer")).to_be_attached()
        app.page.mouse.click(row["x"] + 10, row["y"] + 5)
    assert app.page.evaluate("window.opened") == "https://example.org/a"
    assert asked == ["Open https://example.org/b?"]


def test_a_logged_out_session_leads_to_the_login_command_and_then_a_restart(host, open_app):
    fake = host.fake("claude", "logged-out")
    app = open_app()
    app.start("claude")
    app.card("Login needed").get_by_role("link", name="Log in to claude").click()
    expect(app.screen).to_contain_text(re.compile("auth.+login"))

    fake.set_faults()
    fake.cli.set_faults()
    app.button("Restart session").click()
    expect(app.conversation).to_be_visible()
    app.say("hello")
    expect(app.answers).to_have_text(["echo: hello"])
    expect(app.card("Login needed")).to_have_count(0)
    assert len(fake.launches()) == 2


def test_oysterun_restart_works_in_the_terminal(chat):
    launches = len(chat.fake.launches())
    chat.open_terminal()
    chat.run(f"oysterun restart {chat.session.id}; echo status=$?")
    expect(chat.screen).to_contain_text("status=0")
    assert len(chat.fake.launches()) > launches

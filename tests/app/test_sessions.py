import re
import subprocess

from playwright.sync_api import expect

RECORD_NOTIFICATIONS = """
window.notified = [];
window.Notification = class extends Notification {
    constructor(title, options) { super(title, options); notified.push([title, options.body]); }
};"""


def test_those_waiting_come_first_and_the_title_and_notifications_say_so(host, open_app):
    host.fake("codex")
    older, _ = host.session(name="older"), host.session(name="newer")
    app = open_app()
    app.page.context.grant_permissions(["notifications"])
    app.page.evaluate(f"() => {{ {RECORD_NOTIFICATIONS} }}")
    app.link("Settings").click()
    app.page.get_by_label("Notify me").check()
    expect(app.entries).to_have_text(["newer", "older"])

    older.send("RUN true")
    expect(app.entries).to_have_text(["older", "newer"])
    expect(app.page).to_have_title("(1) Needs you · Oysterun")
    older.do("approve", approval_id=older.wait_for("approval")["approval_id"], decision="allow")
    expect(app.page).to_have_title("(1) Finished · Oysterun")
    assert app.page.evaluate("notified") == [["older", "Needs your answer"], ["older", "Finished"]]
    app.entries.last.click()
    expect(app.page).to_have_title("older · Oysterun")


def test_a_session_is_found_renamed_stopped_restarted_and_deleted(chat):
    chat.session.ask("the quick marmoset")
    chat.host.session(name="other")
    chat.choose("Rename")
    chat.page.get_by_label("Name", exact=True).fill("zoo")
    chat.page.keyboard.press("Enter")
    expect(chat.entries).to_have_text(["other", "zoo"])

    search = chat.page.get_by_label("Search sessions")
    chat.page.keyboard.press("Control+k")
    expect(search).to_be_focused()
    search.fill("marmoset")
    expect(chat.entries).to_have_text(["zoo"])
    expect(chat.page.locator(".snippet")).to_contain_text("marmoset")
    search.clear()

    chat.choose("Stop")
    expect(chat.state).to_have_text("Stopped")
    chat.choose("Restart session")
    expect(chat.state).to_have_text("Ready")
    chat.choose("Delete")
    chat.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(chat.entries).to_have_text(["other"])
    expect(chat.page.get_by_role("heading", name="Session Setup")).to_be_visible()
    chat.go(f"#session={chat.session.id}")
    expect(chat.page.get_by_text("This session does not exist")).to_be_visible()


def test_a_session_links_to_its_matrix_room(host, open_app):
    host.fake("codex")
    session = host.session()
    session.do("stop")
    app = open_app(logged_in=False)
    listed = session.status() | {"room": {"kind": "matrix", "id": "!room:example.org"}}
    app.page.route("**/sessions?*", lambda route: route.fulfill(json={"sessions": [listed]}))
    app.log_in().entries.click()
    app.button("Session actions").click()
    link = "https://matrix.to/#/!room%3Aexample.org"
    expect(app.link("Open in Matrix")).to_have_attribute("href", link)


def test_eight_tabs_stay_live(chat, open_app):
    tabs = [chat, *(open_app(beside=chat) for _ in range(7))]
    for tab in tabs[1:]:
        tab.show(chat.session)
    tabs[-1].say("STREAM 3")
    for tab in tabs:
        expect(tab.answers).to_have_text(["0 1 2"])


def test_the_page_catches_up_after_the_host_was_killed_mid_turn(chat):
    host = chat.host
    chat.say("SAY begun THEN WAIT")
    expect(chat.answers).to_have_text(["begun"])
    host.kill()
    expect(chat.page.locator(".offline")).to_be_visible()
    chat.say("are you there?")
    expect(chat.page.locator(".problem")).to_contain_text(re.compile("Not sent.+oysterun serve"))
    chat.choose("Stop")
    expect(chat.page.locator(".toast")).to_contain_text(re.compile("not answer.+oysterun serve"))

    host.start(listen=host.url.removeprefix("http://"))
    expect(chat.endings).to_have_text([re.compile("Interrupted")])
    chat.composer.press("Enter")
    expect(chat.answers).to_have_text(["begun", "echo: are you there?"])


def test_changes_shows_the_git_diff_and_who_shares_the_folder(chat):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, *arguments], cwd=folder, env=chat.host.env, check=True)

    folder = chat.host.folder
    chat.link("Changes").click()
    expect(chat.page.get_by_text("not a git repository")).to_be_visible()

    (folder / "a b.txt").write_text("same\nold\n")
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Begin")
    (folder / "a b.txt").write_text("same\nnew\n")
    (folder / 'é"x.txt').write_text("diff --git a/no b/no\n")
    chat.host.session(name="neighbour")
    chat.button("Refresh").click()
    expect(chat.page.locator(".diff .path")).to_have_text(["a b.txt", 'é"x.txt'])
    expect(chat.page.locator(".line.removed")).to_have_text([re.compile("2.old")])
    expect(chat.page.locator(".line.added")).to_have_text(["2+new", "1+diff --git a/no b/no"])
    expect(chat.page.locator(".card.attention")).to_contain_text("neighbour")

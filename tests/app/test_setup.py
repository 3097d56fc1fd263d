from playwright.sync_api import expect

from tests.support import wait_until

QUERY = r"grep '\[provider-startup\]' ~/.oysterun/logs/oysterun-host.log | tail -n 80"
HOSTILE = "<img src=x onerror=alert(1)> the disk is on fire"


def test_a_failed_start_shows_the_exact_text_and_keeps_the_form(host, open_app):
    fake = host.fake("claude", "exit:session/new", reason="noise\n" * 30 + HOSTILE)
    app = open_app()
    app.page.get_by_label("Name").fill("my task")
    app.start("claude")

    failure = app.page.get_by_role("alert")
    assert failure.inner_text().splitlines()[:3] == [
        "Provider startup failed before the session was created.",
        "See provider startup diagnostics:",
        QUERY,
    ]
    for fact in ("Failed stagesession/new", HOSTILE, "Hint", "oysterun-host.log"):
        expect(failure.locator("dl")).to_contain_text(fact)
    assert failure.locator("dt").all_inner_texts()[-3:] == ["Hint", "Log", "Last output"]
    assert failure.locator("pre").evaluate("tail => tail.scrollTop") > 0
    expect(failure.locator("img")).to_have_count(0)
    app.button("Copy log query").click()
    assert app.clipboard() == QUERY
    expect(app.page.get_by_text("No sessions yet")).to_be_visible()
    assert host.history() == []

    app.link("View trace").click()
    expect(app.page.locator(".bar.bad")).to_contain_text("session/new")
    expect(app.page.locator(".trace")).to_contain_text(HOSTILE)

    fake.set_faults()
    app.page.go_back()
    expect(app.page.get_by_label("Name")).to_have_value("my task")
    app.button("Start session").click()
    expect(app.entries).to_have_text(["my task"])
    expect(app.composer).to_be_focused()


def test_stages_appear_live_and_a_start_can_be_cancelled(host, open_app):
    fake = host.fake("codex", "hang:thread/start")
    app = open_app()
    app.start("codex")
    stages = app.page.get_by_role("list", name="Stages").get_by_role("listitem")
    expect(stages.last).to_contain_text("thread/start")
    expect(stages.last.get_by_role("img", name="running")).to_be_visible()
    expect(stages.first).to_contain_text(" ms")

    app.button("Cancel").click()
    expect(app.page.get_by_text("The start was cancelled.")).to_be_visible()
    wait_until(lambda: not fake.alive(), "the agent to end")
    assert host.history() == []


def test_the_chosen_alias_folder_and_mode_reach_the_session(host, open_app):
    host.fake("codex")
    host.add("absent", {"kind": "acp", "command": "no-such-agent"})
    (host.user_home / "code" / "shop").mkdir(parents=True)
    host.start(aliases={"quick": {"candidates": [{"provider": "codex"}]}})
    app = open_app()
    expect(app.page.get_by_role("radio", name="absent Not available")).to_be_attached()
    app.page.get_by_role("radio", name="quick").check()
    app.page.get_by_role("radio", name="Plan").check()
    app.page.get_by_label("Folder", exact=True).fill("~/half-typ")
    for button in ("Browse", "code", "shop"):
        app.button(button).click()
    expect(app.page.get_by_text("No folders inside")).to_be_visible()
    app.button("Use this folder").click()
    app.button("Start session").click()

    expect(app.state).to_have_text("Ready")
    [session] = host.history()
    assert (session["alias"], session["mode"]) == ("quick", "plan")
    assert session["cwd"] == str(host.user_home / "code" / "shop")

    app.link("New session").click()
    folder = app.page.get_by_label("Folder", exact=True)
    trust = app.page.get_by_label("Trust this folder")
    folder.fill("/elsewhere")
    trust.check()
    app.button("shop").click()
    expect(folder).to_have_value(session["cwd"])
    expect(trust).not_to_be_checked()


def test_a_conversation_from_the_agents_own_history_is_continued(chat):
    chat.session.ask("the first question")
    chat.session.do("delete")  # The agent keeps the conversation.
    chat.link("New session").click()
    chat.button("Continue a conversation…").click()
    chat.page.get_by_role("dialog").get_by_text("the first question").click()
    chat.button("Start session").click()
    chat.say("COUNT")
    expect(chat.answers.last).to_have_text("count: 1")

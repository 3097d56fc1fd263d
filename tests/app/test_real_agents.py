import re

from playwright.sync_api import expect


def counted(count):
    return " ".join(map(str, range(count)))


def test_a_real_agent_is_started_streamed_approved_interrupted_and_recovered(
    real_host, open_app, kind
):
    app = open_app()
    app.start(kind)
    expect(app.state).to_have_text("Ready")

    app.say("STREAM 200")
    expect(app.answers).to_have_text([counted(200)])
    expect(app.endings).to_have_count(1)

    app.say("RUN touch approved.txt")
    expect(app.card("Approval")).to_contain_text("touch approved.txt")
    expect(app.card("Approval")).to_be_focused()
    assert not (real_host.folder / "approved.txt").exists()
    app.page.keyboard.press("1")
    expect(app.endings).to_have_count(2)
    assert (real_host.folder / "approved.txt").exists()
    expect(app.composer).to_be_focused()

    app.say("SLOW 3000")
    expect(app.answers.last).to_contain_text("0 1 2")
    app.page.reload()
    seen = len(app.answers.last.inner_text().split())
    expect(app.answers.last).to_contain_text(f" {seen + 3}")
    app.composer.press("Escape")
    expect(app.endings.last).to_have_text(re.compile("Interrupted"))
    words = app.answers.last.inner_text().split()
    assert " ".join(words) == counted(len(words))

    real_host.stop()
    expect(app.page.get_by_role("alert")).to_contain_text("not answering")
    real_host.start(listen=real_host.url.removeprefix("http://"))
    expect(app.state).to_have_text("Stopped")
    expect(app.page.get_by_role("alert")).to_have_count(0)
    app.say("COUNT")
    expect(app.answers.last).to_have_text(re.compile(r"count: [1-9]"))
    expect(app.page.locator(".bubble")).to_have_text(
        ["STREAM 200", "RUN touch approved.txt", "SLOW 3000", "COUNT"]
    )

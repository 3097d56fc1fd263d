import base64

from playwright.sync_api import expect

GIVE_FILE = """(field, [how, name, type, data]) => {
    const transfer = new DataTransfer();
    const bytes = typeof data === "number"
        ? new Uint8Array(data) : Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
    transfer.items.add(new File([bytes], name, { type }));
    field.dispatchEvent(how === "paste"
        ? new ClipboardEvent(how, { clipboardData: transfer, bubbles: true })
        : new DragEvent(how, { dataTransfer: transfer, bubbles: true }));
}"""


def test_enter_that_confirms_an_ime_candidate_sends_nothing(chat):
    chat.composer.fill("にほん")
    chat.composer.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    chat.composer.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    chat.composer.press("Shift+Enter")
    chat.page.keyboard.insert_text("語")
    chat.composer.press("Enter")
    expect(chat.endings).to_have_count(1)
    assert chat.fake.prompts() == ["にほん\n語"]


def test_a_draft_survives_a_reload_and_a_lost_reply_without_doubling(chat):
    chat.composer.fill("half a thought")
    chat.page.reload()
    expect(chat.composer).to_have_value("half a thought")

    lost = []
    chat.page.route(
        "**/session/send",
        lambda route: (lost.append(route.request.post_data_json), route.abort()),
        times=2,
    )
    for _ in range(2):
        chat.composer.press("Enter")
        expect(chat.page.get_by_role("alert")).to_contain_text("Not sent")
        chat.page.reload()
        expect(chat.composer).to_have_value("half a thought")
    assert lost[0]["message_id"] == lost[1]["message_id"]

    chat.host.post("/session/send", **lost[0])  # It did arrive; only the reply was lost.
    expect(chat.composer).to_have_value("")
    chat.say("next")
    expect(chat.answers).to_have_text(["echo: half a thought", "echo: next"])
    chat.page.reload()
    expect(chat.composer).to_have_value("")


def test_images_are_pasted_or_dropped_and_bad_ones_refused(host, open_app, kind):
    host.fake(kind)
    app = open_app()
    app.show(host.session())
    picture = base64.b64encode(app.page.locator(".logo").screenshot()).decode()
    app.composer.fill("IMAGES")
    for file, reason in (
        (["fake.png", "image/png", base64.b64encode(b"plain text").decode()], "not a PNG"),
        (["huge.png", "image/png", 21 * 2**20], "over 20 MiB"),
    ):
        app.composer.evaluate(GIVE_FILE, ["drop", *file])
        expect(app.page.get_by_role("alert")).to_contain_text(reason)
        expect(app.composer).to_have_value("IMAGES")

    for how in ("paste", "drop"):
        app.composer.evaluate(GIVE_FILE, [how, "logo.png", "image/png", picture])
    expect(app.page.locator(".attachments img")).to_have_count(2)
    app.composer.press("Enter")
    expect(app.answers).to_have_text(["images: 2"])
    expect(app.conversation.locator("img")).to_have_count(2)

    app.composer.evaluate(GIVE_FILE, ["paste", "alone.png", "image/png", picture])
    app.button("Send").click()
    expect(app.endings).to_contain_text(["Done", "Done"])


def test_slash_commands_are_completed_and_login_is_ordinary_text(chat):
    chat.composer.press_sequentially("/comp")
    expect(chat.page.get_by_role("option", name="/compact")).to_be_visible()
    chat.composer.press("Enter")
    expect(chat.composer).to_have_value("/compact ")
    chat.composer.press("Enter")
    expect(chat.endings).to_have_count(1)
    assert len(chat.fake.received("thread/compact/start")) == 1

    chat.say("/login")
    expect(chat.answers.last).to_have_text("echo: /login")
    chat.composer.press("ArrowUp")
    expect(chat.composer).to_have_value("/login")

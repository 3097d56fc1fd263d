import re

from playwright.sync_api import expect

TO_END = "box => box.scrollHeight - box.scrollTop - box.clientHeight"

# Scrolls step by step to one end. Gives the titles that passed, the most rows that the page held,
# and how far any row strayed from where the scrolling put it.
TRAVEL = """async (box, [step, goal]) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const rows = () => [...box.querySelectorAll(".row-tool")];
    const seen = new Set();
    let most = 0, strayed = 0;
    while (!seen.has(goal)) {
        const before = box.scrollTop;
        box.scrollTop += step;
        const row = rows().find((row) => row.getBoundingClientRect().top > 200);
        const place = row.getBoundingClientRect().top;
        await frame();
        if (before !== box.scrollTop) {
            strayed = Math.max(strayed, Math.abs(row.getBoundingClientRect().top - place));
        }
        for (const row of rows()) seen.add(row.textContent.match(/echo \\d+/)[0]);
        most = Math.max(most, rows().length);
    }
    return [seen.size, most, strayed];
}"""


def test_the_view_follows_a_stream_only_from_the_bottom(chat):
    chat.say("TOOLS 60 THEN SLOW 3000")
    expect(chat.answers.last).to_contain_text("0 1")
    assert chat.conversation.evaluate(TO_END) <= 1

    chat.conversation.hover()
    chat.page.mouse.wheel(0, -10_000)
    expect(chat.conversation).to_have_js_property("scrollTop", 0)
    chat.session.send("TOOLS 30 THEN SAY the end", steer=True)
    expect(chat.answers.last).to_have_text("the end")
    expect(chat.conversation).to_have_js_property("scrollTop", 0)

    chat.button("Jump to latest").click()
    chat.session.ask("TOOLS 30")
    expect(chat.endings).to_have_count(2)
    expect(chat.endings.last).to_be_in_viewport()


def test_a_long_session_scrolls_both_ways_with_few_rows_and_no_jump(chat):
    chat.session.ask("TOOLS 700")
    chat.page.reload()
    expect(chat.endings).to_be_in_viewport()
    for step, goal in ((-500, "echo 0"), (500, "echo 699")):
        seen, most, strayed = chat.conversation.evaluate(TRAVEL, [step, goal])
        assert (seen, most <= 120, strayed <= 1) == (700, True, True), (most, strayed)


def test_a_message_queued_before_the_loaded_page_is_not_missing(chat):
    chat.session.send("WAIT")
    chat.session.wait_for_state("working")
    chat.session.send("still wanted")
    chat.session.send("TOOLS 600 THEN WAIT", steer=True)
    chat.session.wait_for("tool", after=1200)
    chat.page.reload()
    expect(chat.page.locator(".waiting-message")).to_contain_text("still wanted")
    chat.fake.open_gate()
    expect(chat.answers.last).to_have_text("echo: still wanted")
    chat.page.reload()
    expect(chat.page.locator(".bubble").last).to_have_text("still wanted")


def test_a_long_answer_is_rendered_whole(chat):
    code = "\n\n".join(f"line {number}" for number in range(2000))
    chat.session.ask(f"Before\n\n```\n{code}\n```\n\n" + "After.\n\n" * 1000)
    expect(chat.answers.locator("p")).to_have_count(1001)
    assert chat.answers.locator("pre").text_content() == code
    chat.session.ask("STREAM 20000")
    expect(chat.answers.last).to_contain_text(re.compile("19999"))
    assert chat.answers.last.inner_text().split() == [str(number) for number in range(20000)]


def test_opening_a_row_of_a_short_chat_does_not_stop_the_following(chat):
    chat.session.ask("TOOLS 1")
    chat.page.locator(".row-tool summary").click()
    expect(chat.page.locator(".row-tool pre")).to_have_count(2)
    expect(chat.button("Jump to latest")).to_have_count(0)
    chat.session.ask("TOOLS 60")
    expect(chat.endings).to_have_count(2)
    expect(chat.endings.last).to_be_in_viewport()

import re
import shutil
import time

from playwright.sync_api import expect

MARKDOWN = """
## Title

| a | b |
|---|--:|
| 1 | **2** |

- [x] done
- nested
  ```python
  def f(): return "<b>"
  ```

[site](https://example.org/a?b=1&c=2) and [main.py](/src/main.py:12)
"""
HOSTILE = [
    "<script>window.ran = 1</script>",
    '<img src="/healthz" onerror="window.ran = 1">',
    "[click](javascript:window.ran=1)",
    "![leak](/healthz?secret=1)",
    "![leak](https://example.invalid/secret.png)",
    "Vec<String> & <style>* { display: none }</style>",
]


def test_markdown_is_rendered_highlighted_and_copied(chat):
    chat.say(MARKDOWN)
    answer = chat.answers.last
    expect(answer.get_by_role("heading")).to_have_text("Title")
    expect(answer.locator("td[align=right] strong")).to_have_text("2")
    expect(answer.get_by_role("img", name="done")).to_be_visible()
    expect(answer.locator("li .hljs-keyword").first).to_have_text("def")
    expect(answer.get_by_role("link")).to_have_attribute("href", "https://example.org/a?b=1&c=2")
    expect(answer.locator("code[title]")).to_have_text("main.py")
    chat.button("Copy code").click()
    assert chat.clipboard() == 'def f(): return "<b>"'


def test_hostile_output_and_names_stay_text(chat):
    chat.session.do("update", name=HOSTILE[1])
    chat.say("\n\n".join(HOSTILE))
    for text in HOSTILE:
        expect(chat.answers.last).to_contain_text(text)
    expect(chat.entries).to_have_text([HOSTILE[1]])
    expect(chat.page.locator("#app :is(img, script, style), .rows a")).to_have_count(0)
    assert chat.page.evaluate("window.ran") is None


def test_reasoning_tools_diffs_plans_and_usage_are_shown(chat):
    chat.say("THINK THEN PLAN THEN TRY echo $((6 * 7)) THEN EDIT note.txt fresh line")
    expect(chat.card("Approval").locator(".line.added")).to_contain_text("fresh line")
    expect(chat.card("Approval").locator(".path")).to_have_text("note.txt")
    chat.card("Approval").get_by_role("button").first.click()
    expect(chat.endings).to_have_count(1)
    expect(chat.page.locator(".row-plan")).to_contain_text("Mock step")
    expect(chat.page.locator(".row-tool .line.added")).to_contain_text("fresh line")
    expect(chat.page.locator(".usage")).to_have_text(re.compile(r"\d"))

    thought, command = chat.page.locator(".row-thought"), chat.page.locator(".row-tool").first
    expect(command).not_to_contain_text("42")
    for row in (thought, command):
        row.locator("summary").click()
    expect(thought.locator(".markdown")).to_have_text("thinking hard")
    expect(command.locator("pre").last).to_have_text("42")


def test_approvals_are_answered_in_any_order_and_never_by_typing(chat):
    chat.composer.fill("step ")
    chat.session.send("APPROVALS 2")
    cards = chat.card("Approval")
    expect(cards).to_have_count(2)
    chat.page.keyboard.type("1")
    expect(chat.composer).to_have_value("step 1")

    chat.page.reload()
    deny = chat.session.wait_for("approval")["options"]
    cards.last.press(str([option["decision"] for option in deny].index("deny") + 1))
    expect(cards).to_have_count(1)
    cards.first.press("1")
    expect(chat.answers.last).to_have_text("done: allow deny")


def test_a_new_approval_hides_nothing_and_takes_no_click_or_key_meant_for_something_else(chat):
    chat.page.clock.install()
    chat.page.clock.pause_at(time.time() + 3600)
    chat.session.send("RUN echo safe \u202e#\u200b")
    chat.session.wait_for("approval")
    chat.page.reload()
    card = chat.card("Approval")
    expect(card).to_contain_text(r"echo safe \u{202e}#\u{200b}")
    card.get_by_role("button").first.click(force=True)
    chat.composer.press("1")
    expect(chat.composer).to_have_value("1")

    chat.page.clock.resume()
    card.get_by_role("button").last.click()
    assert chat.session.wait_for("approval_resolved")["decision"] == "deny"


def test_escape_interrupts_from_a_card_but_first_closes_what_is_open(chat):
    chat.say("RUN true")
    expect(chat.card("Approval")).to_be_focused()
    chat.button("Session actions").click()
    chat.page.keyboard.press("Escape")
    chat.composer.fill("/")
    expect(chat.page.get_by_role("listbox")).to_be_visible()
    chat.composer.press("Escape")
    chat.card("Approval").press("1")
    expect(chat.endings).to_contain_text(["Done"])

    chat.say("RUN true")
    expect(chat.card("Approval")).to_be_focused()
    chat.page.keyboard.press("Escape")
    expect(chat.endings).to_contain_text(["Done", "Interrupted"])


def test_the_first_message_names_a_session_that_has_no_name(chat):
    chat.say("Tidy the cart\nand more")
    expect(chat.endings).to_have_count(1)
    chat.say("And the tests")
    expect(chat.endings).to_have_count(2)
    expect(chat.entries).to_have_text(["Tidy the cart"])


def test_a_question_is_answered_from_the_keyboard(chat):
    chat.say("ASK")
    expect(chat.card("Question")).to_be_focused()
    chat.page.keyboard.press("2")
    chat.page.keyboard.press("Enter")
    expect(chat.answers.last).to_have_text("done: Blue")

    chat.say("ASK")
    chat.page.get_by_label("Something else").fill("Teal")
    chat.page.keyboard.press("Enter")
    expect(chat.answers.last).to_have_text("done: Teal")
    expect(chat.page.locator(".answered dd")).to_have_text(["Blue", "Teal"])


def test_messages_are_queued_held_withdrawn_released_and_steered(chat):
    waiting = chat.page.locator(".waiting-message")
    chat.say("SAY busy THEN WAIT")
    expect(chat.answers).to_have_text(["busy"])
    chat.say("one")
    chat.say("two")
    expect(waiting).to_contain_text(["Queued", "Queued"])

    chat.button("Interrupt").click()
    expect(waiting).to_contain_text(["Held", "Held"])
    chat.page.reload()
    chat.button("Withdraw").first.click()
    expect(waiting).to_have_count(1)
    chat.button("Send now").click()
    expect(chat.endings).to_have_count(2)

    chat.say("SAY again THEN WAIT")
    expect(chat.answers.last).to_have_text("again")
    chat.composer.fill("left a bit")
    expect(chat.button("Steer")).to_be_visible()
    chat.composer.press("Control+Enter")
    expect(chat.endings).to_have_count(3)
    expect(chat.conversation).to_contain_text("Steered into the turn")
    expect(chat.answers.last).to_contain_text("echo: left a bit")
    assert chat.fake.prompts() == ["SAY busy THEN WAIT", "two", "SAY again THEN WAIT"]


def test_the_mode_model_and_effort_can_be_switched(chat):
    chosen = {}
    for label in ("Mode", "Effort", "Model"):
        switch = chat.page.get_by_label(label, exact=True)
        with chat.page.expect_response("**/session/update"):
            other = switch.locator("option:not(:checked, :disabled)").first
            [chosen[label.lower()]] = switch.select_option(other.evaluate("node => node.value"))
        assert chat.session.status()[label.lower()] == chosen[label.lower()]
    chat.say("MODEL")
    expect(chat.answers).to_have_text([f"model: {chosen['model']}"])


def test_a_silent_agent_is_shown_as_silent(chat):
    chat.page.clock.install()
    chat.page.reload()
    chat.say("SAY busy THEN WAIT")
    expect(chat.answers).to_have_text(["busy"])
    expect(chat.page.locator(".activity")).to_contain_text("Working")
    chat.page.clock.fast_forward("05:00")
    expect(chat.page.locator(".activity")).to_contain_text("silent for 5m")


def test_a_lost_context_is_reported_and_a_fresh_restart_offered(chat):
    chat.session.ask("hello")
    chat.session.do("stop")
    for path in chat.fake.state.iterdir():
        if not path.name.startswith("launch-"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    chat.choose("Restart session")
    chat.button("Restart without its context").click()
    expect(chat.state).to_have_text("Ready")
    chat.say("COUNT")
    expect(chat.answers.last).to_have_text("count: 0")

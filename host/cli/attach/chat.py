"""The chat's state: what the events have said, and what the user does."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from prompt_toolkit.formatted_text import StyleAndTextTuples

from host.cli.attach import slash
from host.cli.attach.link import Link
from host.cli.attach.page import Page
from host.cli.attach.screen import Screen
from host.cli.base import Failure, Misuse
from host.cli.client import Client, Json
from host.cli.forms import Form, form_for
from host.cli.output import COLOURS, folder, one_line, title
from host.cli.story import Part, Story

_HISTORY_EVENTS = 3000
_PREVIEW_ROWS = 10
_QUIET_SECONDS = 10
_DIM = "ansibrightblack"


class Chat:
    def __init__(self, client: Client, session: Json) -> None:
        self._id = session["session_id"]
        self._link = Link(client, session)
        self._story, self._page, self._screen = Story(), Page(), Screen(self)
        self._forms: dict[str, Form] = {}
        self._card_shown: Form | None = None
        self._turn_began = self._last_heard = datetime.now(UTC)
        self._requests: set[asyncio.Task[None]] = set()
        self._in_order = asyncio.Lock()

    async def run(self, history: int) -> None:
        after = await self._show_history(history)
        app = self._screen.app

        def begin() -> None:
            app.create_background_task(self._follow(after))
            app.create_background_task(self._tick())

        await app.run_async(pre_run=begin)
        await asyncio.gather(*self._requests)  # Enter, then Ctrl-D at once, loses nothing.
        self._page.add(Part("end"))
        self._page.aside(f"Detached. Come back with: oysterun attach {self._id}")
        self._screen.write(self._page.take())

    # Events

    async def _show_history(self, messages: int) -> int:
        """Returns the last `seq` that it covers."""
        events = (await self._link.get("/session/transcript", limit=_HISTORY_EVENTS))["events"]
        starts = [at for at, event in enumerate(events) if event["type"] == "user_message"]
        first = [*starts, len(events)][-messages - 1] if len(starts) > messages else 0
        self._page.aside(
            f"{title(self._link.session)} in {folder(self._link.session['cwd'])}", "bold"
        )
        if events and (first or events[0]["seq"] > 1):
            self._page.aside(f"Earlier messages: oysterun export {self._id}")
        for event in events[first:]:
            self._take(event)
        self._refresh()
        return events[-1]["seq"] if events else 0

    async def _follow(self, after: int) -> None:
        try:
            async for events in self._link.follow(after):
                for event in events:
                    self._take(event)
                if not events and self._link.online:
                    await self._find_forms()
                self._refresh()
        except Failure as failure:
            self._screen.app.exit(exception=failure)

    async def _find_forms(self) -> None:
        """A request may be older than the history shown, or its answer may have been lost."""
        with suppress(Failure):  # The stream meets the same trouble, and deals with it.
            pending = (await self._link.get("/session/pending"))["events"]
            forms = filter(None, map(form_for, pending))
            self._forms = {form.id: self._forms.get(form.id, form) for form in forms}

    def _take(self, event: Json) -> None:
        self._last_heard = datetime.fromisoformat(event["time"])
        if event["type"] == "state" and event["message_id"]:
            self._turn_began = self._last_heard
        elif event["type"] in ("approval_resolved", "question_resolved"):
            self._forms.pop(event.get("approval_id") or event["question_id"], None)
        elif form := form_for(event):
            self._page.add(Part("end"))  # What the agent said first belongs above its request.
            self._forms.setdefault(form.id, form)
        for part in self._story.tell(event):
            self._page.add(part)

    def _refresh(self) -> None:
        if self._form and self._form is not self._card_shown:
            self._card_shown = self._form
            self._page.card(self._form.card())
        self._screen.write(self._page.take())

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(1)
            if self._link.session["state"] == "working":
                self._screen.app.invalidate()

    # What the screen shows

    @property
    def _form(self) -> Form | None:
        return next(iter(self._forms.values()), None)

    def progress(self) -> StyleAndTextTuples:
        rows = [("", preview)] if (preview := self._page.preview(_PREVIEW_ROWS)) else []
        if not self._form:
            rows += [("ansicyan", f"▸ {one_line(t['title'])}") for t in self._story.tools.values()]
        for message_id, text in self._story.waiting.items():
            label = "held" if message_id in self._link.session["held"] else "queued"
            rows.append((_DIM, f"{label}: {one_line(text[:200])}"))
        return [(style, f"\n{text}") for style, text in rows[:_PREVIEW_ROWS]]

    def prompt(self) -> str:
        return self._form.prompt() if self._form else "> "

    def secret(self) -> bool:
        return bool(self._form and self._form.secret)

    def status(self) -> StyleAndTextTuples:
        if not self._link.online:
            return [("ansired", "The host is not answering. Reconnecting ...")]
        session, now = self._link.session, datetime.now(UTC)
        state = label = session["state"]
        if state == "working":
            label += f" {_seconds(now, self._turn_began)}s"
            if (quiet := _seconds(now, self._last_heard)) >= _QUIET_SECONDS:
                label += f", silent for {quiet}s"
        hint = "Ctrl-C interrupts" if state in ("working", "waiting") else "/help"
        if session["held"]:
            hint = f"{len(session['held'])} held: /release or /withdraw"
        facts = [session[fact] for fact in ("name", "provider", "model", "effort", "mode")]
        rest = one_line(" · ".join(filter(None, [*facts, hint])))
        return [(f"ansi{COLOURS.get(state, 'default')}", label), (_DIM, f" · {rest}")]

    def completions(self, line: str) -> dict[str, str]:
        return {} if self.secret() else slash.completions(line, self._link.offer)

    # What the user does

    def enter(self, line: str) -> bool:
        try:
            if line.strip() == "/quit":
                self._screen.app.exit()
            elif self._form and line.partition(" ")[0] not in slash.COMMANDS:
                self._answer(self._form, line)
            elif line.strip():
                self._act(slash.read(line, self._link.session, self._link.offer), line)
        except Misuse as misuse:
            self._page.aside(misuse.message, "yellow")
            return False
        finally:
            self._refresh()
        return True

    def interrupt(self) -> bool:
        # Whatever the state: a message sent a moment ago may not have changed it yet.
        self._act(slash.Action("/session/interrupt"), "")
        return self._link.session["state"] in ("starting", "working", "waiting")

    def _answer(self, form: Form, line: str) -> None:
        if (fields := form.take(line)) is None:
            self._card_shown = None  # It has another question.
            return
        del self._forms[form.id]
        self._act(slash.Action(form.route, fields), "")

    def _act(self, action: slash.Action, line: str) -> None:
        task = asyncio.create_task(self._perform(action, line))
        self._requests.add(task)
        task.add_done_callback(self._requests.discard)

    async def _perform(self, action: slash.Action, line: str) -> None:
        try:
            if action.route:
                async with self._in_order:
                    await self._link.post(action.route, **action.fields)
            if action.said:
                self._page.aside(action.said)
        except Failure as failure:
            self._page.aside(failure.message, "red")
            if action.route == "/session/send":
                self._screen.give_back(line)
            await self._find_forms()
        self._refresh()


def _seconds(now: datetime, then: datetime) -> int:
    return max(0, int((now - then).total_seconds()))

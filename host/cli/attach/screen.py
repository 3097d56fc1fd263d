"""The live rows at the foot of the chat: what is in progress, the line editor and the status."""

import sys
from collections.abc import Callable, Iterable
from typing import Protocol

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_completions
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import (
    BufferControl,
    CompletionsMenu,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.processors import ConditionalProcessor, PasswordProcessor
from prompt_toolkit.renderer import CPR_Support

from host.cli.output import one_line


class Driver(Protocol):
    def progress(self) -> StyleAndTextTuples: ...
    def prompt(self) -> str: ...
    def secret(self) -> bool: ...
    def status(self) -> StyleAndTextTuples: ...
    def completions(self, line: str) -> dict[str, str]:
        """The words that may stand last on this line, each with a description."""

    def enter(self, line: str) -> bool:
        """Returns whether the line was taken."""

    def interrupt(self) -> bool:
        """Returns whether there was a turn to interrupt."""


class _Completer(Completer):
    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        line = document.text_before_cursor
        typed = line.rpartition(" ")[2]
        for word, about in self._driver.completions(line).items():
            if word.startswith(typed):
                yield Completion(one_line(word), -len(typed), display_meta=one_line(about)[:60])


class Screen:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._editor = Buffer(completer=_Completer(driver), complete_while_typing=True)
        masked = ConditionalProcessor(PasswordProcessor(), Condition(driver.secret))
        line = Window(
            BufferControl(self._editor, input_processors=[masked]),
            get_line_prefix=lambda row, wraps: (
                "  " if row or wraps else [("bold", driver.prompt())]
            ),
            wrap_lines=True,
            dont_extend_height=True,
        )
        rule = Window(height=1, char="─", style="ansibrightblack")
        rows = [_rows(driver.progress), rule, line, CompletionsMenu(8), _rows(driver.status)]
        self.app: Application[None] = Application(
            Layout(HSplit(rows, align=VerticalAlign.TOP), focused_element=line),
            key_bindings=self._keys(),
            erase_when_done=True,
            min_redraw_interval=0.03,
        )
        # A cursor report that arrives after `write` would claim rows that are no longer free,
        # and scroll what was written out of sight.
        self.app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED

    def write(self, text: str) -> None:
        """Print above the live rows, without leaving raw mode: no keystroke is echoed or lost."""
        if text:
            if self.app.is_running:
                self.app.renderer.erase()
            sys.stdout.write(text)
            sys.stdout.flush()
        self.app.invalidate()

    def give_back(self, line: str) -> None:
        """Return a message that was not accepted to the editor, before whatever is there now."""
        self._editor.document = Document("\n".join(filter(None, (line, self._editor.text))))

    def _keys(self) -> KeyBindings:
        keys, editor = KeyBindings(), self._editor

        @keys.add("enter")
        def _(event: KeyPressEvent) -> None:
            secret = self._driver.secret()
            if self._driver.enter(editor.text):
                editor.reset(append_to_history=not secret)

        @keys.add("escape", "enter")
        def _(event: KeyPressEvent) -> None:
            editor.insert_text("\n")

        @keys.add("tab", filter=has_completions)
        def _(event: KeyPressEvent) -> None:
            editor.complete_next()

        @keys.add("c-c")
        @keys.add("<sigint>")
        def _(event: KeyPressEvent) -> None:
            if not self._driver.interrupt():
                editor.reset()

        @keys.add("c-d", filter=Condition(lambda: not editor.text))
        def _(event: KeyPressEvent) -> None:
            event.app.exit()

        @keys.add("c-z")
        def _(event: KeyPressEvent) -> None:
            event.app.suspend_to_background()

        return keys


def _rows(text: Callable[[], StyleAndTextTuples]) -> Window:
    return Window(FormattedTextControl(text), dont_extend_height=True)

"""Typesets the conversation for the scrollback."""

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, Markdown
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.syntax import Syntax
from rich.text import Text

from host.cli.attach.blocks import Blocks
from host.cli.output import console
from host.cli.story import Part
from logs.redaction import strip_escapes

_OUTPUT_LINES = 3
_DIFF_LINES = 20
_LONGEST_BLOCK = 50_000  # Characters. Typesetting more would freeze the keyboard.
_STYLES = {"note": "dim", "warning": "yellow", "error": "red"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
# rich's own parser takes `Vec<String>` for HTML, which it then leaves out.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


class _Code(CodeBlock):
    """Flush left, so that it can be copied as it is."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme=self.theme, word_wrap=True)


class _Markdown(Markdown):
    elements = Markdown.elements | {"fence": _Code, "code_block": _Code}


class Page:
    """Collects what is ready to print until `take` is called."""

    def __init__(self) -> None:
        self._console = console()
        self._ready: list[RenderableType] = []
        self._blocks = Blocks()
        self._streaming = "text"
        self._last = ""

    def add(self, part: Part) -> None:
        text = strip_escapes(part.text)
        if part.kind != self._streaming:
            self._add_block(self._blocks.flush())
        if part.kind in ("text", "thought"):
            self._streaming = part.kind
            for block in self._blocks.feed(text):
                self._add_block(block)
        elif part.kind == "user":
            self._put("user", Text("> " + text.strip().replace("\n", "\n  "), "bold cyan"))
        elif part.kind == "tool":
            self._add_tool(text, part)
        elif part.kind != "end":
            self.aside(text, _STYLES[part.kind])

    def aside(self, text: str, style: str = "dim") -> None:
        self._put("aside", Text(strip_escapes(text), style))

    def card(self, text: str) -> None:
        """An approval or a question, whole: nobody should allow what they cannot read."""
        heading, _, body = strip_escapes(text).partition("\n")
        self._put("card", Text(heading, "bold yellow"))
        detail, mark, diff = f"\n{body}".partition("\n--- ")
        self._ready += detail.split("\n")[1:]
        self._ready += map(_diff_line, (mark + diff).split("\n")[1:])

    def preview(self, lines: int) -> str:
        """The last rows of the block that is not ready yet."""
        text = self._blocks.tail(lines).strip()[-lines * self._console.width :]
        rows = Text(text).wrap(self._console, self._console.width)
        return "\n".join(row.plain.rstrip() for row in rows[-lines:])

    def take(self) -> str:
        ready, self._ready = self._ready, []
        with self._console.capture() as captured:
            for renderable in ready:
                self._console.print(renderable, crop=False)
        return captured.get()

    def _add_block(self, block: str) -> None:
        if not block.strip():
            return
        if len(block) > _LONGEST_BLOCK:
            self._put("block", Segments([Segment(block.rstrip()), Segment.line()]))
            return
        style = "dim italic" if self._streaming == "thought" else "none"
        # No hyperlinks: a link's label could then hide where it leads.
        markdown = _Markdown("", code_theme="ansi_dark", style=style, hyperlinks=False)
        markdown.parsed = _PARSER.parse(block)
        rows = self._console.render_lines(markdown, pad=False)
        lines = [Text.assemble(*((s.text, s.style or "") for s in row)) for row in rows]
        for line in lines:
            line.rstrip()  # Padding would wrap when the window narrows, and be copied with code.
        while lines and not lines[0]:
            del lines[0]
        while lines and not lines[-1]:
            del lines[-1]
        self._put("block", Text("\n").join(lines))

    def _add_tool(self, line: str, part: Part) -> None:
        if line:
            mark = (line[0], "green" if line[0] == "✓" else "red")
            self._put("tool", Text.assemble(mark, line[1:]))
        output = [Text(row, "dim") for row in _first(part.output, _OUTPUT_LINES)]
        for row in (*output, *map(_diff_line, _first(part.diff, _DIFF_LINES))):
            row.truncate(self._console.width - 2, overflow="ellipsis")
            self._ready.append(Padding(row, (0, 0, 0, 2), expand=False))

    def _put(self, kind: str, renderable: RenderableType) -> None:
        if self._last and not (kind == self._last and kind in ("tool", "aside")):
            self._ready.append("")
        self._last = kind
        self._ready.append(renderable)


def _first(text: str, count: int) -> list[str]:
    lines = strip_escapes(text).strip("\n").splitlines()
    if len(lines) > count + 1:
        lines[count:] = [f"… {len(lines) - count} more lines"]
    return lines


def _diff_line(line: str) -> Text:
    return Text(line, "bold" if line.startswith("--- ") else _DIFF_STYLES.get(line[:1], ""))

"""Text as Matrix messages: rendered safely, split below the event size limit, and joined."""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from typing import Any, NamedTuple

import msgspec
from markdown_it import MarkdownIt
from markdown_it.token import Token

from host.matrix.wire import REQUEST, Content

# An event may have 65,536 bytes. The rest is for the envelope that the homeserver adds.
SIZE_LIMIT = 60_000
_ROOM_MENTION = re.compile(r"@(?=room\b)", re.IGNORECASE)
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_LANGUAGE = re.compile(r"[\w+#-]{1,30}")


class Block(NamedTuple):
    """Complete HTML with its plain text. A message of only `quiet` blocks rings no phone."""

    text: str
    html: str
    quiet: bool = False
    request: str | None = None  # The approval or question that this block ends.

    @property
    def size(self) -> int:
        return len(msgspec.json.encode([self.text, self.html]))


def _unmentioned(text: str) -> str:
    """An invisible word joiner stops clients that look for the word, and not at `m.mentions`."""
    return _ROOM_MENTION.sub("@\u2060", text)


class _Markdown(MarkdownIt):
    """No raw HTML, and no images: loading one could carry data out."""

    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "breaks": True, "xhtmlOut": False})
        self.enable(["table", "strikethrough"]).disable("image")
        self.add_render_rule("text", self._text)
        # Matrix allows no `title` and no `style`.
        self.add_render_rule("link_open", self._link)
        self.add_render_rule("th_open", lambda *_: "<th>")
        self.add_render_rule("td_open", lambda *_: "<td>")

    def validateLink(self, url: str) -> bool:
        return bool(_LINK.match(url))

    @staticmethod
    def _text(_: object, tokens: list[Token], index: int, *__: Any) -> str:
        return _escaped(tokens[index].content)

    @staticmethod
    def _link(_: object, tokens: list[Token], index: int, *__: Any) -> str:
        return f'<a href="{escape(str(tokens[index].attrs["href"]))}">'


_markdown = _Markdown()


def _escaped(text: str) -> str:
    return escape(_unmentioned(text), quote=False)


def markdown(text: str) -> Iterator[Block]:
    """The blocks' texts add up to `text`. A code fence that is cut is reopened in the HTML."""
    fence = ""

    def render(piece: str) -> str:
        return str(_markdown.render(fence + piece))

    for block in _split(text, render):
        yield block
        fence = _open_fence(fence + block.text) if len(block.text) < len(text) else ""


def plain(text: str, *, tag: str = "p", quiet: bool = False) -> Iterator[Block]:
    """Text in which nothing is markup."""
    for block in _split(text, lambda p: f"<{tag}>{_escaped(p)}</{tag}>".replace("\n", "<br>")):
        yield block._replace(quiet=quiet)


def code(text: str, language: str = "text") -> Iterator[Block]:
    opening = f'<pre><code class="language-{language}">'
    return _split(text, lambda piece: f"{opening}{escape(piece, quote=False)}</code></pre>")


def pack(blocks: Iterable[Block]) -> list[Content]:
    """Join blocks into few messages. A request ends its message, so a reaction names just one."""
    groups: list[list[Block]] = []
    room = 0
    for block in blocks:
        if (size := block.size) > room:
            groups.append([])
            room = SIZE_LIMIT
        groups[-1].append(block)
        room = 0 if block.request else room - size
    return [_message(group) for group in groups]


def _message(blocks: list[Block]) -> Content:
    content: Content = {
        "msgtype": "m.notice" if all(block.quiet for block in blocks) else "m.text",
        "body": "\n\n".join(block.text for block in blocks),
        "format": "org.matrix.custom.html",
        "formatted_body": "".join(block.html for block in blocks),
        "m.mentions": {},
    }
    if request := blocks[-1].request:
        content[REQUEST] = request
    return content


def _split(text: str, render: Callable[[str], str]) -> Iterator[Block]:
    start = 0
    while start < len(text):
        length = SIZE_LIMIT // 2
        while True:
            piece = text[start : _cut(text, start, length)]
            block = Block(_unmentioned(piece), render(piece))
            if (size := block.size) <= SIZE_LIMIT:
                break
            length = max(1, int(len(piece) * SIZE_LIMIT / size * 0.98))
        yield block
        start += len(piece)


def _cut(text: str, start: int, length: int) -> int:
    """Where a piece ends: after a paragraph, a line or a word, if one ends near its limit."""
    end = start + length
    if end < len(text):
        for gap in ("\n\n", "\n", " "):
            if (found := text.rfind(gap, end - length // 4, end)) >= 0:
                return found + len(gap)
    return end


def _open_fence(text: str) -> str:
    """The opening line of the code fence in which `text` ends, if it does."""
    last = _markdown.parse(text + "\nx")[-1]  # Only an open fence would swallow one more line.
    if last.type != "fence":
        return ""
    language = _LANGUAGE.match(last.info)
    return f"{last.markup[:100]}{language[0] if language else ''}\n"

import json
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from host.matrix.markup import code, markdown, pack, plain

# The tags and attributes that the client-server specification lets a message use.
TAGS = "h1 h2 h3 h4 h5 h6 blockquote p ul li strong em s hr br pre table thead tbody tr th td"
ALLOWED = {tag: set() for tag in TAGS.split()} | {"a": {"href"}, "ol": {"start"}, "code": {"class"}}
MARKS = "<script> </code> <img src=x> <mx-reply> <!-- &lt; & \" ' ` ``` ~~~ * _ ~~ # > - 1. 7."
PIECES = [
    *MARKS.split(),
    *("\n", "\n\n", " ", "    ", "é", "🦪", "\0", "@room", "@ROOM", "&#64;room", "|a|\n|:-:|\n|b|"),
    *("[a](javascript:b)", "[a](/b)", '[a](https://b "c")', "![a](https://b)", "<https://b>"),
]


class Page(HTMLParser):
    """Checks each tag, and keeps the text that is in code apart from the rest."""

    def __init__(self, html):
        super().__init__()
        self.open, self.prose, self.code = [], "", ""
        self.feed(html)
        self.close()
        assert not self.open

    def handle_starttag(self, tag, attributes):
        assert {name for name, _ in attributes} <= ALLOWED[tag]
        assert dict(attributes).get("href", "https://").startswith("https://")
        if tag not in ("br", "hr"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "code" in self.open:
            self.code += data
        else:
            self.prose += data


@pytest.mark.parametrize("render", [markdown, plain, code])
@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_injects_html_or_mentions_the_room(render, text):
    for message in pack(render(text)):
        assert "@room" not in Page(message["formatted_body"]).prose.lower().split()
        assert "@room" not in message["body"].lower().split()
        assert message["m.mentions"] == {}


def test_markdown_is_formatted_and_code_is_left_as_it_is():
    (message,) = pack(markdown("**Done**, see [it](https://a.example)\n```py\n@room.setter\n```"))
    assert message["formatted_body"] == (
        '<p><strong>Done</strong>, see <a href="https://a.example">it</a></p>\n'
        '<pre><code class="language-py">@room.setter\n</code></pre>\n'
    )


@pytest.mark.parametrize(
    "unit", ["word ", "x", "🦪", "<", "\x01", '"\\', "- an item of a list\n", "A paragraph.\n\n"]
)
def test_a_long_text_is_split_below_the_event_limit_and_loses_nothing(unit):
    text = unit * (70_000 // len(unit))
    messages = pack(markdown(text))
    assert "".join(message["body"] for message in messages) == text
    assert max(len(json.dumps(m, ensure_ascii=False).encode()) for m in messages) < 61_000


def test_a_code_block_that_is_cut_stays_code_and_what_follows_does_not():
    program = "".join(f"# line {n} <b>\n" for n in range(6000))
    messages = pack(markdown(f"Before\n\n```python\n{program}```\n\nAfter"))
    pages = [Page(message["formatted_body"]) for message in messages]
    assert len(pages) > 2
    assert "".join(page.code for page in pages) == program
    assert "".join(page.prose for page in pages).split() == ["Before", "After"]

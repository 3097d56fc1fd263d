import json
import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from providers.framing import Framer, LineTooLong

texts = st.text(st.one_of(st.characters(codec="utf-8"), st.sampled_from('\n\r\u2028\x85"\\{}')))
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
endings = st.sampled_from([b"\n", b"\r\n", b"\n\n"])
noise = st.binary().filter(lambda data: b"{" not in data)


def frame(chunks, **options):
    skipped = []
    framer = Framer(skipped.append, **options)
    messages = [message for chunk in chunks for message in framer.feed(chunk)]
    return [*messages, *framer.finish()], b"".join(skipped)


def bytewise(data):
    return [data[i : i + 1] for i in range(len(data))]


def line(params, ascii_only=False):
    return json.dumps({"method": "m", "params": params}, ensure_ascii=ascii_only).encode()


@given(st.lists(st.tuples(noise, values, st.booleans(), endings), max_size=5), st.data())
def test_every_message_arrives_whole_however_the_bytes_are_cut(parts, data):
    stream = b"".join(junk + b"\n" + line(v, escaped) + end for junk, v, escaped, end in parts)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)))))
    pieces = [stream[a:b] for a, b in pairwise([0, *cuts, len(stream)])]
    for chunks in ([stream], bytewise(stream), pieces):
        assert [message.params for message in frame(chunks)[0]] == [part[1] for part in parts]


fragments = [b'{"method":', b'{"id":', b'"result":', b'"m"', b"1", b",", b"}", b"[", b"\n", b"\xff"]


@given(st.lists(st.sampled_from(fragments) | st.binary(max_size=4)).map(b"".join))
def test_any_bytes_give_the_same_outcome_whole_and_bytewise(stream):
    assert frame([stream]) == frame(bytewise(stream))


@pytest.mark.parametrize("bad", [b"\xff", b"\xc3", b"\xed\xa0\x80", rb"\ud83d", rb"\udc00"])
def test_one_bad_character_costs_only_itself(bad):
    (message,), skipped = frame([b'{"method":"m","params":"a' + bad + b'b"}\n'])
    assert message.params.replace("\ufffd", "") == "ab"
    assert "\ufffd" in message.params
    assert skipped == b""


def test_a_message_behind_a_banner_on_the_same_line_is_found():
    (message,), skipped = frame([b"\x1b]0;title\x07$ " + line("private") + b"\n"])
    assert message.params == "private"
    assert b"title" in skipped
    assert b"private" not in skipped


@pytest.mark.parametrize(
    "broken",
    [
        b'{"method":"m","params":{"text":"private words',
        b'{"jsonrpc":"2.0","method":7,"params":"private words"}',
        b'{"method":"m","params":["private words",' + b"[" * 100_000,
    ],
    ids=["cut short", "wrong type", "nested too deep"],
)
def test_a_broken_message_is_noted_without_its_text(broken):
    messages, skipped = frame([broken + b"\n" + line("next") + b"\n"])
    assert [message.params for message in messages] == ["next"]
    assert skipped
    assert b"private" not in skipped


def test_a_last_line_needs_no_newline():
    assert frame([line("last")])[0][0].params == "last"


def test_the_limit_is_on_a_line_not_on_the_stream():
    whole = line("x" * 50)
    assert len(frame(bytewise((whole + b"\n") * 10), limit=len(whole))[0]) == 10
    with pytest.raises(LineTooLong):
        frame(bytewise(whole), limit=len(whole) - 1)


def test_a_long_line_in_small_pieces_takes_linear_time():
    """Copying the line once per piece would move 500 GB."""
    began = time.process_time()
    (message,), _ = frame([b'{"method":"m","params":"', *[b"x" * 1024] * 32_768, b'"}\n'])
    assert len(message.params) == 32 * 2**20
    assert time.process_time() - began < 10

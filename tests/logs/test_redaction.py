import json
import string
import time
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logs.redaction import Redactor, secrets_in, strip_escapes
from logs.tail import Tail

SHAPES = [
    "Authorization: Bearer {}",
    "authorization: Basic {}",
    "> Proxy-Authorization: Negotiate {}",
    "curl -H 'x-api-key: {}' localhost",
    "Cookie: theme=dark; session={}",
    "set-cookie: id={}; HttpOnly",
    "sent Bearer {} upstream",
    "OPENAI_API_KEY={}",
    "export GITHUB_TOKEN='{}'",
    "AWS_SECRET_ACCESS_KEY = {}",
    'password: "two words {}"',
    '{{"api_key":"{}","n":1}}',
    '{{"accessToken": "{}"}}',
    r'"{{\"refresh_token\":\"{}\"}}"',
    "{{'client_secret': '{}'}}",
    "{{ apiKey: '{}' }}",
    "https://user:{}@example.org/repo.git",
    "https://user:p@ss{}@example.org/",
    "postgres://:{}@db/name",
    "https://{}@example.org/",
    "GET /v1?key={}&page=2",
    "GET /sync?access_token={}",
    "agent --api-key {} --verbose",
    "agent --password={}",
    "unknown token: {}",
    'Unknown key: "+{}"',
    "Incorrect key provided sk-{}.",
    "sk-ant-api03-{}",
    "ghp_{}",
    "xoxb-{}",
    "syt_{}",
    "eyJhbGciOiJIUzI1NiJ9.{}.c2lnbmF0dXJl",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----",
    "-----BEGIN PRIVATE KEY-----\n{}",
    "\x1b[31mtoken\x1b[0m=\x1b[1m{}\x1b[0m",
    "HOME=/home/me\nSHELL=/bin/sh\nUNREMARKABLE={}\nLANG=C\n",
]
HARMLESS = [
    'Error: CODEX_HOME points to "/home/me/.codex", but that path does not exist',
    "failed to load configuration: /home/me/.codex/config.toml:1:5: key with no value",
    "Missing environment variable: `MOCK_API_KEY`.",
    "/usr/bin/env: 'node': No such file or directory",
    "thread 01a2e289-d119-7503-89fe-0def52318bd0 already has an active writer",
    "at commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "[session/create] phase=spawn durationMs=214",
    "The token limit was reached; input_tokens: 200000",
    "Basic authentication is not supported",
    "unknown key: sandbox_mod",
    "Missing key: `model`, in line 3",
    "Unexpected token: '}'",
    "see https://example.org:8443/docs/a@b and git@example.org:me/repo.git",
    "task-runner risk-assessment sk-learn",
    "    at Module._load (node:internal/modules/cjs/loader:1096:12)",
    "héllo 世界 🦪\n\tindented",
]
keys = st.text(string.ascii_letters + string.digits, min_size=20, max_size=50).map("Zq7{}".format)
prose = st.lists(st.sampled_from(["error", "at", "line", "7", "(é)", "failed."])).map(" ".join)
known_values = st.text(
    st.characters(codec="utf-8", exclude_categories=["C", "Z"]), min_size=5, max_size=30
).map("Zq7{}".format)


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=15)
@given(key=keys, before=prose, after=prose)
def test_a_credential_is_masked_by_its_shape(shape, key, before, after):
    redacted = Redactor()(f"{before}\n{shape.format(key)}\n{after}")
    assert key[:8] not in redacted
    assert key[-16:] not in redacted
    assert redacted.startswith(before)


@given(known_values, prose)
def test_a_known_value_is_masked_in_each_spelling(value, around):
    coloured = f"{value[:2]}\x1b[1m{value[2:]}"
    for spelling in (value, json.dumps(value), quote(value, safe=""), coloured):
        assert "q7" not in Redactor([value])(f"{around}{spelling}{around}")


def test_a_known_value_that_holds_another_is_masked_whole():
    redact = Redactor(["inner-part", "outer-inner-part-rest"])
    assert redact("a outer-inner-part-rest b") == "a [redacted] b"


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_survives(text):
    assert Redactor(["1", "true", ""])(text) == text


def test_secrets_are_told_by_the_names_of_variables_and_arguments():
    environment = {"A_API_KEY": "a", "DB_PASSWORD": "b", "GH_TOKEN": "c", "PATH": "/bin"}
    environment |= {"HOME": "/home/me", "KEYBOARD": "us", "GIT_AUTHOR_NAME": "Me"}
    argv = ["agent", "--token", "d", "--api-key=e", "--model", "big", "token", "plain"]
    assert secrets_in(environment, argv) - {""} >= set("abcde")
    assert not secrets_in(environment, argv) & {"/bin", "/home/me", "us", "Me", "big", "plain"}


@given(st.text(st.sampled_from("\x1b\x9b\x07\r\x00[]0;m\\a\n")))
def test_no_control_character_survives(text):
    assert not set(strip_escapes(text)) & set("\x1b\x9b\x07\r\x00")


@given(keys, st.integers(740, 800))
def test_a_message_is_redacted_before_it_is_cut(key, offset):
    message = Redactor([key]).message(f"{'.' * offset}{key}{'.' * 100}")
    assert len(message) == 800
    assert "Zq7" not in message


@given(keys, st.integers(1940, 2000), st.integers(1, 64))
def test_a_tail_is_joined_and_redacted_before_it_is_cut(key, after, size):
    tail, data = Tail(Redactor([key])), f"{'.' * 100}{key}Zq8{'.' * after}".encode()
    for start in range(0, len(data), size):
        tail.add(data[start : start + size])
    assert tail.text() == f"{'.' * 100}[redacted]Zq8{'.' * after}"[-2000:]


@pytest.mark.parametrize("after", range(16 * 1024 - 60, 16 * 1024, 10))
def test_half_a_secret_is_not_shown_when_escapes_push_it_to_the_edge_of_the_buffer(after):
    tail = Tail(Redactor(["Z" * 50]))
    tail.add(b"Z" * 50 + b" " + b"\x00" * after + b"end")
    assert "Z" not in tail.text()
    assert tail.text().endswith("end")


def test_a_tail_is_the_end_of_the_output_in_whole_characters():
    tail = Tail(Redactor())
    for byte in ("世界 " * 4000 + "the end").encode():
        tail.add(bytes([byte]))
    assert tail.text() == ("世界 " * 4000 + "the end")[-2000:]


HOSTILE = [
    *("a", "A", " ", "\n", "-", "--key", "key", "key=", 'key="', 'key=\\"', "key ", "token: '"),
    *("://", "://a:", "a://b:c", "bearer ", "bearer a", "cookie ", "sk-", "sk-a_", "-sk-"),
    *(
        "eyJ",
        "eyJaaaaaaaa.",
        "AIza",
        "-----BEGIN PRIVATE KEY-----",
        "-----BEGIN ",
        "A=\n",
        "A=\n\n",
    ),
    *("\x1b", "\x1b[", "\x1b]", "\x1b[0", "\x1b ", "export ", "\\"),
]


@pytest.mark.parametrize("unit", HOSTILE, ids=ascii)
def test_hostile_text_takes_linear_time(unit):
    """At this size a linear pass takes under 0.1 s of processor time, a quadratic one 4 s."""
    text = unit * (200_000 // len(unit))
    began = time.process_time()
    Redactor(["a" * 30 + "b"])(text)
    assert time.process_time() - began < 2

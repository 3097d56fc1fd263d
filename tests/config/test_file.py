"""The config file, as people write it."""

import re
from pathlib import Path

import pytest

from host.config import load_config
from host.home import Home, SetupError
from tests.support import ROOT

EXAMPLE = """\
# Größe
listen = "127.0.0.1:9000"
idle_timeout = 0

[providers.other]
kind = "acp"
command = ["agent", "--acp"]
env = { NAME = "é" }
"""
BROKEN = {
    'lisen = "x"': "lisen",
    "listen = 8802": "listen",
    'listen = "8802"': "listen",
    'listen = "127.0.0.1:99999"': "listen",
    'listen = "http://127.0.0.1:8802"': "listen",
    'public_url = "box.example.org"': "public_url",
    'allowed_hosts = "one"': "allowed_hosts",
    'allowed_origins = ["*"]': "allowed_origins",
    "max_sessions = 0": "max_sessions",
    'idle_timeout = "1h"': "idle_timeout",
    "idle_timeout = nan": "idle_timeout",
    'default_mode = "yolo"': "default_mode",
    'default_provider = "nobody"': "default_provider",
    'packages_dir = "relative"': "packages_dir",
    "providers = 1": "providers",
    'providers.codex = "codex"': "providers.codex",
    '[providers.codex]\ncomand = "x"': "providers.codex.comand",
    "[providers.codex]\ncommand = []": "providers.codex.command",
    "[providers.codex]\ncommand = [1]": "providers.codex.command",
    "[providers.codex]\nready_timeout = -1": "providers.codex.ready_timeout",
    "[providers.codex]\nenv = { A = 1 }": "providers.codex.env",
    '[providers.codex]\nenv = { "A=B" = "c" }': "providers.codex.env",
    '[providers.other]\ncommand = "x"': "providers.other.kind",
    '[providers.other]\nkind = "acp"': "providers.other.command",
    "[aliases.fast]": "aliases.fast.candidates",
    '[aliases.fast]\ncandidates = [{ provider = "nobody" }]': "aliases.fast.candidates[0].provider",
    '[aliases.codex]\ncandidates = [{ provider = "claude" }]': "aliases.codex",
    '[matrix]\nhomeserver = "https://example.org"': "matrix.",
}


@pytest.fixture
def load(tmp_path):
    def load(content):
        home = Home(tmp_path)
        home.config.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(home)

    return load


@pytest.mark.parametrize(("text", "key"), BROKEN.items(), ids=[*map(ascii, BROKEN)])
def test_a_mistake_names_the_file_and_the_key(load, tmp_path, text, key):
    with pytest.raises(SetupError) as raised:
        load(text)
    assert str(raised.value).startswith(f"{tmp_path / 'config.toml'}: {key}")


def test_a_syntax_error_names_its_line(load):
    with pytest.raises(SetupError, match=r"config\.toml: .*line 2"):
        load("max_sessions = 1\nlisten = 127.0.0.1:8802\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_windows_editors_file_reads_the_same(load, encoding, ending):
    config = load(EXAMPLE.replace("\n", ending).encode(encoding))
    assert config.address == ("127.0.0.1", 9000)
    assert config.providers["other"].env == {"NAME": "é"}


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_another_encoding_is_told_how_to_save_it(load, encoding):
    with pytest.raises(SetupError, match="UTF-8"):
        load(EXAMPLE.encode(encoding))


def test_every_key_is_optional_and_so_is_the_file(load, tmp_path):
    assert load_config(Home(tmp_path)) == load("")
    assert {*load("").all_providers} == {"claude", "codex"}


def test_a_file_that_was_named_must_exist(tmp_path):
    with pytest.raises(SetupError, match=r"absent\.toml: No such file"):
        load_config(Home(tmp_path), tmp_path / "absent.toml")


def test_a_tilde_is_expanded(load):
    assert load('packages_dir = "~/agents"').packages == Path.home() / "agents"


def test_an_ipv6_address_is_read(load):
    assert load('listen = "[::1]:8802"').address == ("::1", 8802)


def test_every_example_in_the_docs_is_a_valid_config(load):
    block = re.compile(r"(?<!<!-- not a host config -->\n)```toml\n(.*?)```", re.DOTALL)
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    examples = [example for page in pages for example in block.findall(page.read_text())]
    assert examples
    for example in examples:
        load(example)


def test_every_key_is_documented(load):
    config = load("")
    keys = {*config.__struct_fields__, *config.all_providers["codex"].__struct_fields__}
    page = (ROOT / "docs" / "configuration.md").read_text()
    assert {key for key in keys if not re.search(rf"\b{key}\b", page)} == set()

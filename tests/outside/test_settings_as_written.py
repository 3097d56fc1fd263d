"""A line that would not do what its writer meant is refused, and named."""

import pytest

from host.config import load_config
from host.home import Home, SetupError


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.mark.parametrize(
    "line",
    [
        "NAME: hunter2",
        "set NAME=hunter2",
        "hunter2",
        'NAME="hunter2',
        "NAME=hunter2\0",
        "PATH=$HOME/hunter2:$PATH",
        'PATH="${HOME}/hunter2"',
        "CODEX_HOME=~/hunter2",
    ],
)
def test_a_bad_environment_line_is_named_and_not_quoted(home, line):
    home.env_file.write_text(f"FIRST=1\n\n{line}\nLAST=1\n")
    with pytest.raises(SetupError) as refusal:
        home.environment()
    assert str(refusal.value).startswith(f"{home.env_file}, line 3:")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_usual_spellings_of_a_variable_are_read(home, line_end):
    lines = ["\ufeffA=1", "# a note", "", "export B = two", 'C="é f" # a note', "D='$x'", "E="]
    home.env_file.write_bytes(line_end.join(lines).encode())
    expected = {"A": "1", "B": "two", "C": "é f", "D": "$x", "E": ""}
    assert home.environment().items() >= expected.items()


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ('[providers.claude]\ncommand = ["npx", "claude"]', "providers.claude.command"),
        ('[providers.codex]\nadapter = "/adapter"', "providers.codex.adapter"),
        ('[providers.x]\nkind = "acp"\ncommand = "x"\nhome = "~/x"', "providers.x.home"),
    ],
)
def test_a_key_that_would_be_ignored_is_refused(home, text, key):
    home.config.write_text(text)
    with pytest.raises(SetupError, match=f": {key}: "):
        load_config(home)


def test_a_wrong_mode_is_answered_with_the_right_ones(home, shared):
    home.config.write_text('default_mode = "acceptEdits"')
    with pytest.raises(SetupError, match=r"default_mode.*accept_edits"):
        load_config(home)
    assert "accept_edits" in shared.try_start(mode="acceptEdits").text

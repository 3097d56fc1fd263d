import pytest

from providers.diffs import file_diff


@pytest.mark.parametrize("above", ["", "same\n" * 1000], ids=["short", "long"])
@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("a\n", "b\n", ["-a", "+b"]),
        ("a", "b", ["-a", "+b"]),
        ("", "b\n", ["+b"]),
        ("a\r\n", "a\n", ["-a\r", "+a"]),
        ("a\n", "a", ["-"]),
        ("a\fb\n", "a\fc\n", ["-a\fb", "+a\fc"]),
    ],
)
def test_a_diff_shows_every_change_and_nothing_else(above, old, new, changed):
    lines = file_diff("file", above + old, above + new).diff.split("\n")
    assert [line for line in lines if line.startswith(("-", "+"))] == changed

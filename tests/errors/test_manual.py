import re
from typing import get_args

from sessions.faults import FAULTS, Fallback
from tests.doctor.kit import WITH_TURNS
from tests.support import ROOT

PAGE = (ROOT / "docs" / "troubleshooting.md").read_text()


def test_the_error_table_is_the_codes_own():
    """To mend the page, paste the rows that this prints."""
    rows = [
        f"| `{code}` | {f.status} | {'yes' if f.retryable else 'no'} | {f.meaning} | {f.hint} |"
        for code, f in FAULTS.items()
    ]
    print(*rows, sep="\n")
    assert re.findall(r"^\| `.*", PAGE.partition("## Error codes")[2], re.MULTILINE) == rows


def test_the_page_names_each_end_of_a_fallback_and_each_check_of_the_kit():
    assert [name for name in (*get_args(Fallback), *WITH_TURNS) if f"`{name}`" not in PAGE] == []

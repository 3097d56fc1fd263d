"""What Claude is told of a folder that is not trusted."""

import pytest

from providers.claude.instructions import folder_instructions


@pytest.fixture
def told(tmp_path):
    def told(files):
        for name, text in files.items():
            path = tmp_path / "project" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return folder_instructions(str(tmp_path / "project"), tmp_path / ".claude")

    return told


def test_imports_and_rules_inside_the_folder_are_included_once(told):
    text = told(
        {
            "CLAUDE.md": "@AGENTS.md\n",
            "AGENTS.md": "lighthouse: see @docs/more.md.",
            "docs/more.md": "harbour @../AGENTS.md",
            ".claude/rules/deep/tests.md": "anchor",
        }
    )
    assert [text.count(word) for word in ("lighthouse", "harbour", "anchor")] == [1, 1, 1]


def test_no_import_or_link_leads_out_of_the_folder(told, tmp_path):
    private = tmp_path / "private.md"
    private.write_text("lighthouse")
    rules = tmp_path / "project" / ".claude" / "rules"
    rules.mkdir(parents=True)
    (rules / "link.md").symlink_to(private)
    text = told({"CLAUDE.md": f"harbour @../private.md @{private} @.claude/rules/link.md"})
    assert "harbour" in text
    assert "lighthouse" not in text

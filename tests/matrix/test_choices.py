import pytest

from host.matrix.choices import chosen_answers, chosen_option
from host.matrix.control import allowed_folder
from providers.events import Approval, ApprovalOption, Question, QuestionItem, QuestionOption

APPROVAL = Approval(
    approval_id="a",
    title="rm -r build",
    options=[
        ApprovalOption("once", "Yes", "allow"),
        ApprovalOption("wide", "Yes, and accept all edits", "allow"),
        ApprovalOption("always", "Always", "allow_always"),
        ApprovalOption("never", "Keep planning", "deny"),
    ],
)
COLOURS = [QuestionOption("Red"), QuestionOption("Blue")]


def question(*items):
    return Question(question_id="q", questions=list(items))


@pytest.mark.parametrize(
    ("text", "option_id"),
    [
        *(
            (text, "once")
            for text in ("👍", "👍\ufe0f", "👍🏿", "👍🏽\ufe0f", "✅", "Yes.", " ok ")
        ),
        *((text, "never") for text in ("👎🏻", "❌", "NO", "keep planning", "4")),
        ("2\ufe0f\u20e3", "wide"),
        ("♾\ufe0f", "always"),
        *((text, None) for text in ("", "🎉", "5", "0", "yes but not that", "👍👎", "yes?")),
    ],
)
def test_an_approval_takes_only_a_clear_choice_and_the_narrowest_one(text, option_id):
    option = chosen_option(APPROVAL, text)
    assert (option and option.option_id) == option_id


def test_a_question_takes_numbers_labels_and_free_text_where_it_allows_them():
    free = question(QuestionItem("c", "Colour?", COLOURS))
    assert chosen_answers(free, "2") == chosen_answers(free, "blue") == {"c": ["Blue"]}
    assert chosen_answers(free, "Teal,\nplease") == {"c": ["Teal,\nplease"]}
    assert chosen_answers(free, "🎉", reaction=True) is None
    assert chosen_answers(free, "Skip") == {}

    many = QuestionItem("c", "Colours?", COLOURS, multiple=True, free_text=False)
    assert chosen_answers(question(many), "2, red") == {"c": ["Blue", "Red"]}
    assert chosen_answers(question(many), "2, teal") is None
    both = question(many, QuestionItem("n", "Name?"))
    assert chosen_answers(both, "1\n\nOyster") == {"c": ["Red"], "n": ["Oyster"]}
    assert chosen_answers(both, "1") is None


def test_start_finds_folders_only_under_the_listed_ones(tmp_path):
    root = tmp_path.resolve() / "code"
    for folder in (root / "my shop", tmp_path / "code-private"):
        folder.mkdir(parents=True)
    (root / "way out").symlink_to(tmp_path / "code-private")
    for name in ("my shop", str(root / "my shop"), "my shop/../my shop/", "code/my shop"):
        assert allowed_folder(name, [str(root)]) == root / "my shop"
    for name in (
        "..",
        "way out",
        "code-private",
        f"{root}-private",
        "/",
        "missing",
        "~nobody-here",
        "a\0",
        "x" * 9000,
    ):
        assert allowed_folder(name, [str(root)]) is None
    assert allowed_folder("code", [str(root)]) == root
    assert allowed_folder(str(root), []) is None

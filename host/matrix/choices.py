"""What an owner's reaction or reply means, as an answer to an approval or a question."""

import re

from providers.events import Approval, ApprovalOption, Decision, Question, QuestionItem

# Variation selectors, skin tones, and the frame that makes a digit a keycap.
_DECORATION = re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\u20e3]")
_WORDS: dict[Decision, set[str]] = {
    "allow": {"👍", "✅", "✔", "yes", "y", "ok", "allow", "approve"},
    "allow_always": {"♾", "always"},
    "deny": {"👎", "❌", "no", "n", "deny", "reject"},
}


def bare(text: str) -> str:
    """Less what keyboards add: emoji variants, a capital, a full stop."""
    return _DECORATION.sub("", text).strip().rstrip(".!").casefold()


def is_verdict(text: str) -> bool:
    """Whether this is how one answers an approval, even one that has no such option."""
    word = bare(text)
    return (len(word) == 1 and word.isdecimal()) or any(word in words for words in _WORDS.values())


def chosen_option(approval: Approval, text: str) -> ApprovalOption | None:
    """By number, by a word for its decision (the narrowest such option), or by label."""
    word = bare(text)
    options = approval.options
    matches = [option for number, option in enumerate(options, 1) if word == str(number)]
    matches += (option for option in options if word in _WORDS[option.decision])
    matches += (option for option in options if word == bare(option.label))
    return matches[0] if matches else None


def chosen_answers(
    question: Question, text: str, *, reaction: bool = False
) -> dict[str, list[str]] | None:
    """Several questions take a line each. A reaction can only pick an option, or skip."""
    if bare(text) in ("skip", "⏭"):
        return {}
    items = question.questions
    lines = [text] if len(items) == 1 else [line for line in text.splitlines() if line.strip()]
    if len(lines) != len(items):
        return None
    answers = {}
    for item, line in zip(items, lines, strict=True):
        if labels := _labels(item, line):
            answers[item.id] = labels
        elif item.free_text and not reaction and line.strip():
            answers[item.id] = [line.strip()]
        else:
            return None
    return answers


def _labels(item: QuestionItem, line: str) -> list[str]:
    # Where a label is itself a number, typing it means that label.
    known = {str(number): option.label for number, option in enumerate(item.options, 1)}
    known |= {bare(option.label): option.label for option in item.options}
    words = [bare(line)]
    if item.multiple and words[0] not in known:
        words = [bare(word) for word in line.split(",")]
    if not all(word in known for word in words):
        return []
    return list(dict.fromkeys(known[word] for word in words))

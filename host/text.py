"""Showing an agent's words to someone who is about to approve them."""


def visible(text: str) -> str:
    """Spell out the characters that could hide or reorder part of a command."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)

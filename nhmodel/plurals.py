"""A number with its noun, and a list in words, for messages in every layer."""

from collections.abc import Sequence


def counted(number: float, noun: str, spec: str = ",", plural: str = "") -> str:
    """The noun is singular only if the number prints as 1. `spec` formats the number.

    >>> counted(1, "iteration"), counted(1200, "life", plural="lives"), counted(1.0001, "week", ".4g")
    ('1 iteration', '1,200 lives', '1 week')
    """
    text = format(number, spec)
    return f"{text} {noun if text == '1' else plural or noun + 's'}"


def listed(words: Sequence[str], last: str = "and") -> str:
    """
    >>> listed(["nodes", "grade", "age"], "or")
    'nodes, grade or age'
    """
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))

"""What each code means in a column of categories, such as yes and no."""

import re

import numpy as np

from nhmodel.breast.cohort.registry.settling.draft import Draft
from nhmodel.tables.cells import EMPTY_WORDS, UNKNOWN_WORDS, YES_NO, code_key, header_key, quoted
from nhmodel.tables.mapping import CENSORING_HEADER, MISSING

_UNKNOWN_CODES = ("777", "888", "999")
_MOST_CODES = 12


def settle_codes(draft: Draft) -> None:
    index, texts = draft.table.distinct(draft.header)
    counts: dict[str, int] = {}
    for text, count in zip(texts[:1000].to_pylist(), np.bincount(index), strict=False):
        if (key := code_key(text)) not in EMPTY_WORDS | UNKNOWN_WORDS:
            counts[key] = counts.get(key, 0) + count
    if len(texts) > 1000 or sum(key[-1].isdigit() for key in counts) > _MOST_CODES:
        others = draft.table.as_choices(header for header in draft.table.headers if header != draft.header)
        draft.ask(
            f"has too many values to be the {draft.field.label.lower()}. Which column is?",
            (),
            others | {"None": None},
        )
        return
    one_and_two = "2" in counts and "0" not in counts and "2" not in draft.field.words
    for key in sorted(filter(draft.is_open, counts)):
        if meaning := _evident(draft, key, one_and_two):
            draft.codes[key] = meaning
        elif key in _UNKNOWN_CODES:
            draft.missing.append(key)
        elif key.isdigit() or counts[key] > 0.02 * len(index):  # a rare misspelling is a problem row
            found = ", ".join(quoted(code)[1:-1] for code in sorted(counts)[:_MOST_CODES])
            choices = {meaning.capitalize(): meaning for meaning in (*draft.field.meanings, MISSING)}
            draft.ask(f"has the codes {found}. What does {quoted(key)} mean?", ("codes", key), choices)
    if draft.name == "metastasis" and set(draft.codes.values()) == {"yes"}:
        for key in filter(draft.is_open, sorted(set(map(code_key, texts.to_pylist())) & EMPTY_WORDS)):
            cell = quoted(key) if key else "an empty cell"
            draft.ask(
                f"has no code for no. What does {cell} mean?",
                ("codes", key),
                {"No": "no", "Missing": MISSING},
            )


def _evident(draft: Draft, key: str, one_and_two: bool) -> str | None:
    label = code_key(
        draft.table.value_labels.get(draft.header, {}).get(key, re.sub(r"^\d+ ?[:=] ?", "", key))
    )
    if label in UNKNOWN_WORDS:
        return MISSING
    words = header_key(draft.header)
    if key == "1" == label and one_and_two:
        return None
    if draft.name == "detection" and "screen" in words and label in YES_NO:
        return "screen" if YES_NO[label] else "symptomatic"
    if "yes" in draft.field.meanings and label in YES_NO and re.search(CENSORING_HEADER, words):
        return None
    return draft.field.words.get(label)

"""Reading a cohort: one table in the standard layout, or any layout and linked tables through a mapping."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import pandas as pd

from nhmodel.breast.cohort.cohort import MAX_PATIENTS, Cohort
from nhmodel.breast.cohort.registry.derivation import derive_cohort
from nhmodel.breast.cohort.registry.mapping import Mapping, MappingSource
from nhmodel.breast.cohort.registry.proposal import Proposal, propose
from nhmodel.breast.cohort.words import rounding_text
from nhmodel.errors import InputError
from nhmodel.tables.cells import Ambiguity
from nhmodel.tables.mapping import Question, describe_questions
from nhmodel.tables.reading import Source, read_tables
from nhmodel.tables.source import MAX_ROWS
from nhmodel.tables.table import UserTable

Sources: TypeAlias = Source | Sequence[Source] | dict[str, Source]

_ROWS_KEPT = 20


def read_cohort(
    source: Sources,
    mapping: MappingSource = None,
    *,
    encoding: str | None = None,
    endpoint: str | None = None,
) -> Cohort:
    """Read a path or a DataFrame, or a list of linked tables: patients, visits, dispensings and deaths.

    Other names, units and codes than the standard ones need a `mapping`: a file's path, a dict or a
    `Mapping`. Whatever can be read two ways raises `InputError`. `Cohort.exclusions` accounts for every row.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"size": [2.1, 999, 1.4], "followup_years": 6.5, "metastasis": [0, 0, 1]})
    >>> cohort = read_cohort(table, {"diameter_mm": {"column": "size", "unit": "cm"}})
    >>> cohort.diameter_mm.tolist(), cohort.exclusions[0].counts
    ([21.0, 14.0], {'size missing': 1})
    """
    stated = Mapping.of(mapping)
    stated = stated.with_setting(["endpoint"], endpoint) if endpoint else stated
    review = review_cohort(source, stated, encoding=encoding, by_alias=False)
    if review.cohort is None:
        advice = "\nnhmodel import, or the dashboard's Data view, proposes a mapping and saves it."
        raise InputError(
            review.problem or describe_questions(review.proposal.questions) + advice * (not mapping)
        )
    return review.cohort


@dataclass(frozen=True, eq=False)
class Review:
    """A proposal with the cohort that it gives, unless it has questions or met a `problem`.

    The proposal's tables are cut to their first rows. `collection_gaps` has a row for each gap between two
    of a patient's collections: `patient`, her position in the cohort, and `months`.
    """

    proposal: Proposal
    cohort: Cohort | None = None
    problem: str = ""
    collection_gaps: pd.DataFrame | None = None


def review_cohort(
    source: Sources, mapping: MappingSource = None, *, encoding: str | None = None, by_alias: bool = True
) -> Review:
    """Propose a mapping from the headers and cells, keeping what `mapping` states, and try it.

    Without `by_alias`, no column is proposed from a name that is not standard.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"Size": [21, 14], "Follow-up (days)": [900, 2400], "Event": [1, 2]})
    >>> [question.path for question in review_cohort(table).proposal.questions]
    [('patients', 'metastasis', 'codes', '1'), ('patients', 'metastasis', 'codes', '2')]
    """
    stated = Mapping.of(mapping)
    stated = stated.with_setting(["encoding"], encoding) if encoding else stated
    try:
        tables = open_tables(source, stated.encoding)
    except Ambiguity as doubt:
        return Review(Proposal({}, stated, (Question.of(doubt),)))
    proposal = propose(tables, stated, by_alias)
    brief = replace(
        proposal, tables={role: table.head(_ROWS_KEPT) for role, table in proposal.tables.items()}
    )
    if proposal.questions:
        return Review(brief)
    try:
        cohort, gaps = derive_cohort(proposal)
    except Ambiguity as doubt:
        return Review(replace(brief, questions=(Question.of(doubt),)))
    except InputError as error:
        return Review(brief, problem=str(error))
    if any(cohort.followup_rounding):
        recorded = brief.mapping.with_setting(["followup_rounding"], rounding_text(cohort.followup_rounding))
        brief = replace(brief, mapping=recorded)
    return Review(brief, cohort, collection_gaps=gaps)


def open_tables(source: Sources, encoding: str | None = None) -> list[UserTable]:
    """Every table of the sources, each with a name of its own. A dict's keys name its tables."""
    if isinstance(source, dict):
        named = list(source.items())
    else:
        named = [("", item) for item in (source if isinstance(source, list | tuple) else [source])]
    if not named:
        raise InputError("No file was given. Give a table of patients.")
    tables, seen = [], Counter[str]()
    for key, item in named:
        for table in read_tables(
            item, encoding=encoding, max_rows=MAX_ROWS if len(named) > 1 else MAX_PATIENTS
        ):
            seen[name := key or table.name] += 1
            tables.append(replace(table, name=name if seen[name] == 1 else f"{name} ({seen[name]})"))
    return tables

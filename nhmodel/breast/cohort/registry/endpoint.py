"""Which event a cohort counts, as far as the names of its columns tell."""

import re
from collections.abc import Mapping

from nhmodel.breast.cohort.registry.layouts import SEER_CAUSE
from nhmodel.tables.cells import header_key
from nhmodel.tables.mapping import Column

BREAST_DEATH = "death from breast cancer"

_ENDPOINTS = {  # by patterns for a header, of which the first to fit decides. None is distant metastasis
    SEER_CAUSE: BREAST_DEATH,
    r"distan[tcz]|metasta|\b(fern|fjarr|fjern|dmfs|drfs|ddfs|mfs|t?dr\b)": None,
    r"\b(i?dfs|efs|pfs)|(disease|event|progression) free|(relaps|recurr)\w* or death": "recurrence or death",
    "relaps|recurr|rfs|re[cz]idi|rechute|recaida|aterfall": "any recurrence",
}
_LOCAL, _DISTANT = r"(local|loco ?regional|regional)( relapse| recurrence)?", r"(distant( \w+)?|metasta\w+)"
_EITHER_SITE = f"{_LOCAL} (and |or )*{_DISTANT}|{_DISTANT} (and |or )+{_LOCAL}"


def endpoint_named(columns: Mapping[str, Column], labels: Mapping[str, str]) -> str | None:
    """By the event's headers and their labels, or else by those of the follow-up time."""
    for names in (("metastasis", "metastasis_date"), ("followup_years",)):
        headers = [columns[name].column for name in names if name in columns]
        words = header_key(" ".join(f"{header} {labels.get(header, '')}" for header in headers))
        for pattern, endpoint in _ENDPOINTS.items():
            if re.search(pattern, re.sub(_EITHER_SITE, "recurrence", words)):
                return endpoint
    return None

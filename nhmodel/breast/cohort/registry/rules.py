"""How dated records become screens, therapy, events and censoring.

The defaults follow section 4.1 of Orsini et al. (2026), unless they say that they are assumed or ours.
"""

from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from nhmodel.tables.mapping import Codes


class Rules(BaseModel):
    """Each rule's title and description are what the dashboard shows beside it."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    supply_months: float = Field(
        default=3,
        gt=0,
        le=24,
        title="Months that a collection lasts",
        description="Therapy runs this long past the last one.",
    )
    supply_from: Literal["packages", "usual interval", "collections"] | None = Field(
        default=None,
        title="What sets a longer supply",
        description="Ours: the packages, at her usual pace. In the paper, all collections last alike.",
    )
    gap_months: float = Field(
        default=4,
        gt=0,
        le=60,
        title="Months that end an episode",
        description="So long without a collection is a stop.",
    )
    lag_days: float | None = Field(
        default=None,
        ge=0,
        le=731,
        title="Days that therapy outlasts its stop",
        description="A metastasis this soon after therapy stops counts as on therapy.",
    )
    lag_for: Literal["everyone", "metastases"] = Field(
        default="everyone",
        title="Whose therapy outlasts its stop",
        description="If only that of women with a metastasis, its effect comes out too small.",
    )
    drug_codes: Codes | None = Field(
        default=None,
        min_length=1,
        title="Drugs that count",
        description="Those that start with one of these. If empty: tamoxifen, toremifene and the aromatase "
        "inhibitors, by ATC code, name or brand.",
    )
    detecting_window_days: float = Field(
        default=90,
        ge=0,
        le=730,
        title="Days from the detecting screen",
        description="A visit this close to a screen-detected diagnosis is no negative screen. Assumed: 90.",
    )
    study_end: date | None = Field(
        default=None, title="End of the study", description="A date. Everyone is censored then."
    )
    breast_cancer_death: Literal["metastasis", "censor"] = Field(
        default="metastasis", title="Death from breast cancer", description="When no metastasis is recorded."
    )
    breast_cancer_causes: Codes = Field(
        default=("C50", "174", "breast", "bröst", "borst"),
        min_length=1,
        title="Causes that are breast cancer",
        description="A cause of death counts if it starts with one of these.",
    )
    other_death: Literal["censor", "event"] = Field(
        default="censor", title="Other death", description="As an event, it adds 'or death' to the endpoint."
    )
    contralateral: Literal["censor", "ignore", "exclude"] = Field(
        default="censor", title="Contralateral cancer"
    )
    emigration: Literal["censor", "ignore", "exclude"] = Field(default="censor", title="Emigration")
    local_recurrence: Literal["exclude", "censor", "ignore"] = Field(
        default="ignore",
        title="Local recurrence",
        description="The paper excludes it, which selects on a later event and lowers the risk.",
    )
    missing_detection: Literal["exclude", "keep"] | None = Field(
        default=None,
        title="Missing detection mode",
        description="Excluded from a registry extract, and kept as unknown in a cohort table.",
    )
    er_status: Literal["any", "positive"] = Field(
        default="any",
        title="Oestrogen receptor status to keep",
        description="The 2026 cohort was ER-positive.",
    )
    without_screens: Literal["unknown", "never screened"] = Field(
        default="unknown",
        title="History if no screens are given",
        description="For a file with detection modes, but no column or table of screens.",
    )
    partial_dates: Literal["middle", "exclude"] = Field(
        default="middle",
        title="Dates without a day or month",
        description="The middle of the period is assumed.",
    )
    classes: Literal["read", "unreadable"] = Field(
        default="read",
        title="Sizes and nodes in classes",
        description="Such as >50 or 1-3, in a cell or in its label.",
    )
    past_followup: Literal["count", "censor"] = Field(
        default="count",
        title="Metastasis just past the follow-up time",
        description="Ours: up to a month past it, since that time may be rounded.",
    )
    repeated_ids: Literal["exclude", "keep"] = Field(
        default="exclude",
        title="Repeated patient ids",
        description="An exact copy of a row counts once, and rows that disagree are all excluded.",
    )

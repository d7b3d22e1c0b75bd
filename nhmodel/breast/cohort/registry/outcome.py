"""When and how each patient's follow-up ended."""

from dataclasses import dataclass, replace

import numpy as np

from nhmodel.breast.cohort.registry.columns import MappedTable
from nhmodel.breast.cohort.registry.linking import link
from nhmodel.breast.cohort.registry.rules import Rules
from nhmodel.breast.cohort.registry.units import DATE_UNITS
from nhmodel.breast.cohort.words import DAYS_PER_YEAR
from nhmodel.breast.model.treatment import MAX_YEARS
from nhmodel.tables.cells import EMPTY, READ, UNKNOWN, Ambiguity, Cells, quoted

LOCAL_RECURRENCE = "local recurrence (selects on an event after diagnosis)"

_SAME_TIME_YEARS = 1 / 12  # by which two columns may differ through their rounding
_ICD_10 = r"[A-Za-z]\d\d"
_BREAST = r"breast|bröst|borst|brust|mamma|^26000$"  # the number is SEER's
_NO_CAUSE = r"alive|living|0+$"


@dataclass(frozen=True, eq=False)
class _Deaths:
    when: Cells
    of_breast_cancer: np.ndarray
    cause_known: np.ndarray


def derive_outcome(
    patients: MappedTable, register: MappedTable | None
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Years to metastasis or censoring, which it was, and the columns on death of any cause.

    A metastasis on the day of censoring counts.
    """
    rules = patients.rules
    ended, arrived = _recorded(patients)
    deaths = _deaths_in(patients, ended) if register is None else _deaths_linked(register, patients)
    died = deaths.when.values
    patients.exclude(deaths.when.unreadable, "date of death unreadable", "death_date")
    patients.exclude(deaths.when.unknown & np.isnan(arrived), "date of death unknown", "death_date")
    patients.exclude(died < 0, "death before diagnosis", "death_date")
    if deaths.when.spread is not None:  # a partial date of death cannot lie before the metastasis
        died = np.where(arrived <= died + deaths.when.spread, np.fmax(died, arrived), died)
    patients.exclude(arrived > died, "metastasis after death", "metastasis_date")

    counted = deaths.of_breast_cancer & (rules.breast_cancer_death == "metastasis") | (
        rules.other_death == "event"
    )
    imputed = counted & np.isnan(arrived) & ~np.isnan(died)
    arrived = np.where(imputed, died, arrived)
    flag = patients.cells("metastasis").values
    patients.exclude((flag == 1) & np.isnan(arrived), "date of metastasis unknown", "metastasis_date")

    censored = np.fmin.reduce([ended, died, _study_end(patients), *_censoring_events(patients)])
    unbounded = np.isnan(censored) & np.isnan(arrived)
    patients.exclude(unbounded, "end of follow-up missing", "last_contact_date")
    event = arrived <= np.nan_to_num(censored, nan=np.inf)
    years = np.where(event, arrived, censored)
    patients.exclude(years > MAX_YEARS, f"follow-up over {MAX_YEARS} years", "followup_years")
    _exclude_local_recurrence(patients)

    patients.flag(
        imputed & event & deaths.of_breast_cancer,
        "death from breast cancer taken as the metastasis",
        "death_date",
    )
    patients.flag(~np.isnan(arrived) & ~event, "metastasis after censoring, not counted", "metastasis_date")
    patients.flag(
        (years == died) & ~event & ~deaths.cause_known, "cause of death unknown: censored", "death_date"
    )
    if "death" in patients:
        return years, event, _stated_survival(patients, years)
    dated = not np.isnan(died).all()  # an empty column may be one that was not supplied
    ends = "last_contact_date" in patients or rules.study_end
    return years, event, _dated_survival(patients, deaths.when, years) if dated and ends else {}


def _stated_survival(patients: MappedTable, followup: np.ndarray) -> dict[str, np.ndarray]:
    """A death that cannot be right is missing, and its row stays: her metastasis is still known."""
    when, died = patients.years("death_years"), patients.cells("death")
    untimed = (died.values == 0) & (when.state == EMPTY)
    patients.flag(untimed, "alive with no time: taken as last seen when follow-up ended", "death_years")
    years = np.where(untimed, followup, when.values)
    early = years < followup - _SAME_TIME_YEARS
    patients.flag(early, "death or last contact before follow-up ends, taken as missing", "death_years")
    impossible = when.unreadable | died.unreadable | (years > MAX_YEARS)
    patients.flag(impossible, "death impossible, taken as missing", "death_years")
    patients.flag((died.values == 1) & when.missing, "death with no time, taken as missing", "death_years")
    return _survival(np.maximum(years, followup), died.values, ~early & ~impossible)


def _dated_survival(patients: MappedTable, death: Cells, followup: np.ndarray) -> dict[str, np.ndarray]:
    """A death counts unless the study had ended, or she had emigrated and was censored for it."""
    lost = _study_end(patients)
    if patients.rules.emigration != "ignore":
        lost = np.fmin(lost, patients.years("emigration_date").values)
    died = death.values <= np.nan_to_num(lost, nan=np.inf)
    seen = np.fmin(lost, np.fmax(patients.years("last_contact_date").values, death.values))
    return _survival(np.fmax(np.where(died, death.values, seen), followup), died, ~death.unknown)


def _survival(years: np.ndarray, died: np.ndarray, sound: np.ndarray) -> dict[str, np.ndarray]:
    known = sound & ~np.isnan(years + died)
    return {"death_years": np.where(known, years, np.nan), "death": np.where(known, died, np.nan)}


def _recorded(patients: MappedTable) -> tuple[np.ndarray, np.ndarray]:
    """When follow-up ended, and when a metastasis was recorded; NaN for neither."""
    followup, flag = patients.years("followup_years"), patients.cells("metastasis")
    if "followup_years" in patients:
        patients.exclude(followup.unreadable, "follow-up unreadable", "followup_years")
        patients.exclude(followup.values < 0, "follow-up negative", "followup_years")
    patients.exclude(flag.unreadable, "metastasis code not recognised", "metastasis")
    if "metastasis_date" in patients:
        dated = patients.years("metastasis_date")
        patients.exclude(dated.unreadable, "date of metastasis unreadable", "metastasis_date")
        patients.exclude(dated.values < 0, "metastasis before diagnosis", "metastasis_date")
        patients.exclude(
            (flag.values == 0) & (dated.state == READ),
            "a date of metastasis, but coded as none",
            "metastasis",
        )
        patients.exclude(dated.unknown & flag.missing, "date of metastasis unknown", "metastasis_date")
        if "metastasis" in patients:
            patients.exclude(flag.missing & dated.missing, "metastasis status missing", "metastasis")
        arrived = dated.values
        timed = "followup_years" in patients and patients.columns["followup_years"].unit not in DATE_UNITS
        if timed and patients.rules.past_followup == "count":
            rounded_down = (followup.values < arrived) & (arrived <= followup.values + _SAME_TIME_YEARS)
            followup = replace(followup, values=np.where(rounded_down, arrived, followup.values))
    else:
        patients.exclude(followup.missing, "follow-up missing", "followup_years")
        patients.exclude(flag.missing, "metastasis status missing", "metastasis")
        arrived = np.where(flag.values == 1, followup.values, np.nan)
    contact = patients.years("last_contact_date")
    patients.exclude(contact.unreadable, "end of follow-up unreadable", "last_contact_date")
    patients.exclude(contact.unknown & np.isnan(arrived), "end of follow-up missing", "last_contact_date")
    patients.exclude(contact.values < 0, "follow-up ends before diagnosis", "last_contact_date")
    return np.fmin(followup.values, contact.values), arrived


def _study_end(patients: MappedTable) -> np.ndarray:
    end = patients.rules.study_end
    days = (np.datetime64(end, "D").astype(float) if end else np.nan) - patients.diagnosis_days
    patients.exclude(days < 0, "diagnosed after the study's end", "diagnosis_date")
    return days / DAYS_PER_YEAR


def _censoring_events(patients: MappedTable) -> list[np.ndarray]:
    times = []
    for event in ("contralateral", "emigration", "local_recurrence"):
        name, rule = f"{event}_date", getattr(patients.rules, event)
        if name not in patients or rule == "ignore" or (event, rule) == ("local_recurrence", "exclude"):
            continue
        when, label = patients.years(name), patients.fields[name].label.removeprefix("Date of ")
        patients.exclude(when.unknown | when.unreadable, f"date of {label} unknown or unreadable", name)
        patients.exclude(when.values < 0, f"{label} before diagnosis", name)
        if rule == "exclude":
            patients.exclude(when.state == READ, f"{label} (selects on an event after diagnosis)", name)
        times.append(when.values)
    return times


def _exclude_local_recurrence(patients: MappedTable) -> None:
    rule, flag = patients.rules.local_recurrence, patients.cells("local_recurrence")
    when = patients.cells("local_recurrence_date")
    if rule == "exclude":
        patients.exclude(when.unreadable, "date of local recurrence unreadable", "local_recurrence_date")
        patients.exclude(flag.unreadable, "local recurrence code not recognised", "local_recurrence")
        late = patients.years("local_recurrence_date").values > _study_end(patients)
        dated = (when.state == READ) | (when.unknown & (flag.values != 0))
        patients.exclude(dated & ~late, LOCAL_RECURRENCE, "local_recurrence_date")
        patients.exclude((flag.values == 1) & ~late, LOCAL_RECURRENCE, "local_recurrence")
    elif rule == "censor":
        patients.exclude(
            (flag.values == 1) & when.missing,
            "date of local recurrence unknown or unreadable",
            "local_recurrence",
        )


def _deaths_in(rows: MappedTable, ended: np.ndarray) -> _Deaths:
    """With a cause but no column of dates, a death ends the follow-up."""
    flag = rows.cells("breast_cancer_death")
    of_breast_cancer, known = flag.values == 1, flag.state == READ
    if "death_cause" in rows:
        _check_causes(rows)
        of_breast_cancer |= rows.starts_with("death_cause", rows.rules.breast_cancer_causes)
        known |= ~rows.lacks("death_cause")
    if "death_date" not in rows:
        when = Cells(np.where(of_breast_cancer, ended, np.nan), np.where(of_breast_cancer, READ, EMPTY))
        return _Deaths(when, of_breast_cancer, known)
    when, spread = rows.years("death_date"), rows.cells("death_date").spread
    state = np.where(of_breast_cancer & (when.state == EMPTY), UNKNOWN, when.state)
    return _Deaths(
        Cells(when.values, state, None if spread is None else spread / DAYS_PER_YEAR), of_breast_cancer, known
    )


def _check_causes(rows: MappedTable) -> None:
    """Causes in another code or wording would pass as other deaths, unless the rule has been set.

    ICD-10 leaves no doubt. Numbers, or words, do if none of them is breast cancer.
    """
    if (starts := rows.rules.breast_cancer_causes) != Rules().breast_cancer_causes:
        return
    header, given = str(rows.header("death_cause")), ~rows.lacks("death_cause")
    causes, breast = rows.table.text(header, given), rows.starts_with("death_cause", starts)[given]
    doubtful = causes.str.contains(_BREAST, case=False) & ~breast
    coded = causes.str.match(_ICD_10) | causes.str.match(_NO_CAUSE, case=False)
    numbers = causes.str.match(r"\d") & ~coded
    for system in (numbers, ~numbers & ~coded):
        if not doubtful.any() and not (system & breast).any():
            doubtful = system
    if doubtful.any():
        found, usual = causes[doubtful].value_counts().index[:12], "; ".join(starts)
        examples = ", ".join(map(quoted, found[:4]))
        raise Ambiguity(
            f"In {rows.table.name}, {quoted(header)} holds causes such as {examples}. "
            "Say which are breast cancer; the rule for causes may list several.",
            "rules.breast_cancer_causes",
            {cause: f"{cause}; {usual}" for cause in found} | {"None of them": f"{usual}; C50.9"},
        )


def _deaths_linked(register: MappedTable, patients: MappedTable) -> _Deaths:
    """The register has a row for each woman who died."""
    patient = link(register, patients)
    deaths = _deaths_in(register, np.full(len(patient), np.nan))
    patients.exclude(
        np.isin(np.arange(len(patients.table)), patient[~register.sieve.kept]), "date of death unknown"
    )
    order = np.flatnonzero(register.sieve.kept)
    order = order[np.argsort(deaths.when.values[order], kind="stable")]
    first = order[np.unique(patient[order], return_index=True)[1]]
    register.exclude(
        ~np.isin(np.arange(len(patient)), first), "a second death of the same patient", "death_date"
    )

    def aligned(values: np.ndarray, otherwise: float) -> np.ndarray:
        spread = np.full(len(patients.table), otherwise, dtype=values.dtype)
        spread[patient[first]] = values[first]
        return spread

    when = deaths.when
    state = aligned(np.where(when.state == EMPTY, UNKNOWN, when.state), EMPTY)
    cells = Cells(
        aligned(when.values, np.nan), state, None if when.spread is None else aligned(when.spread, 0)
    )
    return _Deaths(cells, aligned(deaths.of_breast_cancer, False), aligned(deaths.cause_known, False))

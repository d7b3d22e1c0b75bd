"""What makes a model's scores in a cohort unfair, to it or in its favour."""

from collections.abc import Iterator, Sequence

from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.cohort.words import ENDPOINTS
from nhmodel.plurals import counted
from nhmodel.validation.predictor import Predictor

FEW = 30
UNRELIABLE = "so the scores and their intervals are unreliable."

LIMITS = (
    "Intervals are 95%. They cover the sampling of these patients, not the error in a model's own values.",
    "The Brier score and the AUC weight patients by the inverse chance of being followed that long. That "
    "assumes that censoring says nothing about the outcome.",
    "The models of one table are scored on the same patients: those with every input that any of them needs. "
    "Scores are biased if inputs are missing more often in those who did badly.",
)
DEATH_CENSORS = (
    "Deaths from other causes count as censoring unless the cohort's event includes them, so the observed "
    "figures describe a world without those deaths."
)
DEATH_COMPETES = (
    "Death competes with the event, so a risk is that of the event before death. Each model's prediction is "
    "thinned by the patient's chance of dying first, from this cohort's own deaths and ages, and the "
    "intervals take that chance as known. Your own predictions are taken as they are."
)
_FITTED_TO_METABRIC = ("metabric", "synthesis")


def in_sample(predictor: Predictor, cohort: Cohort) -> bool:
    """Whether these are known to be patients that it was fitted to. Other overlaps cannot be seen."""
    by_name = predictor.name.removeprefix("edited ") in _FITTED_TO_METABRIC and is_metabric(cohort)
    return predictor.cohort_digest == cohort.digest or by_name


def is_metabric(cohort: Cohort) -> bool:
    """METABRIC comes in several exports, all of which number their patients as MB-0001."""
    if cohort.synthetic:
        return False
    first = cohort.columns.head(20).select_dtypes(exclude="number").astype(str)
    numbered = any(first[column].str.fullmatch(r"MB-\d{4}").any() for column in first)
    return numbered or "metabric" in cohort.name.lower()


def same_endpoint(one: str, other: str) -> bool:
    return _plain(one) == _plain(other)


def warnings(
    predictors: Sequence[Predictor], cohort: Cohort, endpoint: str, years: float, events: int, followed: int
) -> Iterator[str]:
    """What a reader must see before the scores. `events` came by `years`, and `followed` got that far."""
    if own := [p.name for p in predictors if in_sample(p, cohort)]:
        yield f"Scored on the patients that it was fitted to, which flatters it: {', '.join(own)}."
    if differing := [p for p in predictors if not same_endpoint(p.endpoint, endpoint)]:
        yield _mismatch(differing, endpoint)
    if cohort.synthetic:
        yield "The cohort is synthetic. It favours the model that made it, and says nothing of real patients."
    for count, what in ((events, "had the event by"), (followed, "reached")):
        if count < FEW:
            yield f"Only {count:,} {what} year {years:g}, {UNRELIABLE}"


def model_notes(predictor: Predictor, cohort: Cohort, years: float) -> Iterator[str]:
    if years > predictor.followup_years:
        yield f"Figures past {counted(predictor.followup_years, 'year', '.3g')} are extrapolation."
    if predictor.status.startswith("fitted") and not in_sample(predictor, cohort):
        yield "If any of these patients are among those that it was fitted to, its scores flatter it."
    if predictor.name.startswith("oxford") and predictor.status == "reconstructed" and is_metabric(cohort):
        yield "METABRIC's factors, though not its outcomes, helped to reconstruct its intercept."


def _mismatch(predictors: Sequence[Predictor], counted: str) -> str:
    by_endpoint: dict[str, list[str]] = {}
    for predictor in predictors:
        by_endpoint.setdefault(predictor.endpoint, []).append(predictor.name)
    parts = "; ".join(f"{endpoint} ({', '.join(names)})" for endpoint, names in by_endpoint.items())
    text = f"Endpoints differ. The cohort counts {counted}, but models predict {parts}."
    if _plain(counted) in ENDPOINTS:
        place, predicted = ENDPOINTS.index(_plain(counted)), {_plain(each) for each in by_endpoint}
        if predicted & {*ENDPOINTS[:place]}:
            text += " A model of a rarer event looks more optimistic than it is."
        if predicted & {*ENDPOINTS[place + 1 :]}:
            text += " A model of a commoner event looks more pessimistic than it is."
    return text


def _plain(endpoint: str) -> str:
    words = " ".join(endpoint.lower().replace("relapse", "recurrence").split())
    return {"distant recurrence": ENDPOINTS[0], "recurrence": ENDPOINTS[1]}.get(words, words)

"""The methods paragraph of a fit or a validation. It says only what was done for this result."""

from collections.abc import Iterator, Sequence

import nhmodel
from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.model.dormancy import DORMANCY
from nhmodel.breast.model.model import Model
from nhmodel.plurals import counted
from nhmodel.prognosis.oxford.model import OxfordModel
from nhmodel.report.bundle.manuscript import Sentence
from nhmodel.report.fit.estimates import full_name, held_at, parameter_names
from nhmodel.report.validation.scores import scored_at
from nhmodel.validation.pooling import PooledValidation
from nhmodel.validation.predictor import Predictor
from nhmodel.validation.result import Validation

_SOURCES = {"NPI": "haybittle1982", "CTS5": "dowsett2018", "PREDICT": "grootes2024"}
_CLOSING = (
    Sentence("Follow-up was described by the reverse Kaplan–Meier method", ["schemper1996"]),
    Sentence(f"The analysis used nhmodel {nhmodel.__version__}"),
)


def fit_methods(result: Fit, analyses: Sequence[str]) -> Iterator[Sentence]:
    """`analyses` are the titles of any further ones."""
    plan, cohort, model = result.plan, result.cohort, result.plan.start
    yield _cohort(cohort, len(cohort), int(cohort.metastasis.sum()), {})
    yield Sentence(
        "We fitted a natural history model in which a tumour grows exponentially, at a rate that varies "
        "between women, and seeds metastases that grow until they are found",
        _papers(model),
    )
    own = {
        "dormant metastases that wake": DORMANCY in model.mechanisms,
        "elimination by treatment": model.eliminates,
    }
    if added := [name for name, present in own.items() if present]:
        yield Sentence(f"The model included {' and '.join(added)}, which nhmodel adds to the published one")
    explained = (
        "tumour size and time to the event" if plan.explains_sizes else "time to the event, given size"
    )
    yield Sentence(
        f"Starting from the model {plan.given.label}, we maximised the likelihood of {explained}, over these "
        f"parameters: {'; '.join(parameter_names(model, result.free))}"
    )
    if result.held:
        held = (f"{full_name(model.declared[name])} at {held_at(plan, name)}" for name in result.held)
        yield Sentence(f"These were held fixed: {'; '.join(held)}")
    errors = "a sandwich estimate" if cohort.weighted else "the observed information"
    errors += ", pooled by Rubin's rules" * bool(plan.imputed)
    yield Sentence(f"Intervals are 95% Wald intervals on each parameter's fitting scale, from {errors}")
    yield from (Sentence(note.removesuffix(".")) for note in (*result.notes, *cohort.notes))
    if analyses:
        yield Sentence(
            f"Further analyses were: {'; '.join(title[0].lower() + title[1:] for title in analyses)}"
        )
    yield from _CLOSING


def validation_methods(result: Validation | PooledValidation) -> Iterator[Sentence]:
    validations = list(result.validations.values()) if isinstance(result, PooledValidation) else [result]
    first, names = validations[0], {name for each in validations for name in each.models.model}
    for each in validations:
        yield _cohort(each.request.cohort, each.patients, each.events, each.left_out, each.endpoint)
    yield from (Sentence(n.removesuffix(".")) for n in dict.fromkeys(n for v in validations for n in v.notes))
    scored = [predictor for predictor in first.request.predictors() if predictor.name in names]
    yield Sentence(
        f"We scored, at {scored_at(first)}, these models as they stood: "
        + "; ".join(f"{predictor.name} ({predictor.status})" for predictor in scored),
        list(dict.fromkeys(key for predictor in scored for key in _cited(predictor))),
    )
    yield Sentence("Patients who lacked an input were left out, and no therapy stop date was used")
    apart = {(p.among, ", ".join(v.scored_in(p))): None for v in validations for p in v.parts}
    for among, models in apart:
        yield Sentence(
            f"We scored {models} separately, among {among}, and the other models again in the same women"
        )
    yield Sentence(
        "Discrimination was measured by Harrell's C and the time-dependent AUC, and accuracy by the Brier "
        "score, the last two with inverse probability of censoring weights",
        ["mclernon2023"],
    )
    if any(len(each.calibration) for each in validations):
        yield Sentence(
            "Calibration was measured by the ratio of observed to predicted risk, and by the slope and a "
            "restricted cubic spline with three knots in a binomial regression with the complementary "
            "log–log link and the same weights"
        )
        if isinstance(result, Validation):
            yield Sentence("Decision curves gave the net benefit at each threshold of risk", ["vickers2006"])
    if first.request.competing_death:
        yield Sentence(
            "Death was a competing event: observed risks are Aalen–Johansen estimates, C keeps the dead at "
            "risk, and each model's prediction was combined with the cohort's own hazard of death, by age "
            "where known",
            ["vangeloven2022"],
        )
    else:
        yield Sentence(
            "Observed risks are Kaplan–Meier estimates, in which a death that is no event is censored"
        )
    yield Sentence("Intervals are 95%, from influence functions, and take the predictions as given")
    if isinstance(result, PooledValidation):
        yield Sentence(
            "Scores were pooled over cohorts by random effects, with restricted maximum likelihood and "
            "modified Hartung–Knapp intervals, C and the AUC on the logit scale and ratios on the log scale",
            ["debray2017"],
        )
    yield from _CLOSING


def _cohort(
    cohort: Cohort, patients: int, events: int, left_out: dict[str, int], event: str = ""
) -> Sentence:
    gone = [
        f"{count:,} ({reason})" for table in cohort.exclusions[:1] for reason, count in table.counts.items()
    ]
    gone += [f"{count:,} {reason}" for reason, count in left_out.items()]
    return Sentence(
        f"From {cohort.label} we analysed {counted(patients, 'patient')}, of whom {events:,} had "
        f"{event or cohort.endpoint}" + f", after leaving out {'; '.join(gone)}" * bool(gone)
    )


def _papers(model: Model) -> list[str]:
    return ["gasparini2022", *["orsini2026"] * model.slows]


def _cited(predictor: Predictor) -> list[str]:
    if isinstance(predictor.model, Model):
        return _papers(predictor.model)
    if isinstance(predictor.model, OxfordModel):
        return ["campbell2010"]
    return [] if predictor.as_given else [_SOURCES[predictor.name.split()[0]]]

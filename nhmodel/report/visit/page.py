"""One woman's page: how long, and on which drug? It is worded for a clinician with the patient watching."""

from dataclasses import replace
from typing import Any

from nhmodel.breast.model import death
from nhmodel.breast.model.patient import describe_screens, describe_therapy
from nhmodel.breast.model.treatment import USUAL_CHEMOTHERAPY, Episodes
from nhmodel.breast.predict import caveats
from nhmodel.prognosis import other_causes
from nhmodel.report.parts.content import Block, Text
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import describe_carryover, scenario_inputs
from nhmodel.report.parts.wording import model_label, shortened
from nhmodel.report.visit import evidence, forms
from nhmodel.report.visit.answer import answer, by_main_model
from nhmodel.report.visit.handout import handout
from nhmodel.report.visit.wording import Wording
from nhmodel.visit.caveats import unused_inputs
from nhmodel.visit.notation import years_in
from nhmodel.visit.plans import PlanComparison
from nhmodel.visit.visit import OWN_COLUMNS

QUESTION = "Endocrine therapy: how long, and on which drug?"

_OTHER_DEATHS = (
    f"Other deaths follow {other_causes.SOURCE}, for average health at her age. They are taken to be "
    "independent of the cancer, and include no harm from therapy."
)
_MOST_LETTERS = 140  # a longer list of periods or screens is summed up


def patient_report(outlook: PlanComparison, pictured: Any = None) -> Report:
    """The outlook in full, beside the outside evidence. It prints as the one sheet that she takes home.

    The answer and icons are of `pictured`: one of its plans, given as to `compare_plans`, or 0 for stopping.
    By default it is the last plan given, or five years if none was.

    >>> import nhmodel as nh
    >>> visit = nh.Visit(nh.Patient(20, (1, 3, 5), therapy=[(0, 5)]), age_at_diagnosis=60)
    >>> report = patient_report(nh.compare_plans(nh.load_model("stockholm"), visit))
    >>> report.answer[:91]
    'Of 100 women like her who stop now, about 6 would have a distant metastasis within 5 years '
    """
    words = Wording(outlook, outlook.position(pictured))
    main, dies = by_main_model(words), outlook.assumed.death
    notes = _notes(words, main)
    *results, unused = notes.blocks
    blocks = [
        forms.icons(words),
        *results,
        forms.curves(words),
        forms.bars(words),
        unused,
        *([forms.screening_table(words)] if len(outlook.by_history) > 1 else []),
        forms.finer_table(words),
        *([evidence.death_table(dies)] if dies else []),
    ]
    return replace(notes, blocks=blocks, handout=handout(words, main))


def patient_notes(outlook: PlanComparison, pictured: Any = None) -> Report:
    """The page for her notes: the inputs, warnings, each year's gain, harms, tables and second opinions."""
    words = Wording(outlook, outlook.position(pictured))
    return _notes(words, by_main_model(words))


def _notes(words: Wording, main: Wording | None) -> Report:
    outlook, model = words.outlook, words.outlook.model
    links = [("See where the model and the trials disagree", "?view=trials")] if model.takes_therapy else []
    blocks: list[Block] = [
        *([forms.each_year(words)] if words.plan else []),
        evidence.drug_table(words, half=bool(words.plan)),
        forms.table(words),
        *([forms.survival_table(words)] if outlook.assumed.death else []),
        evidence.opinions_table(words),
        Text("What this model does not use", [not_used(outlook)], links=links),
    ]
    labels = [model_label(model), *([f"Main model, beside it: {main.outlook.model.label}"] if main else [])]
    warnings = [
        *outlook.warnings,
        *caveats.limits_on(model, "therapy") * (model.slows and not model.eliminates),
    ]
    return Report(
        question=QUESTION,
        answer=answer(words, main),
        labels=[shortened(label, 120) for label in labels],
        inputs={shortened(name, 60): shortened(text, 160) for name, text in _inputs(words).items() if text},
        warnings=[shortened(text, 350) for text in warnings],
        blocks=blocks,
        limits=_limits(outlook),
        data=lambda: outlook.curves,
        shrinks=False,
    )


def not_used(outlook: PlanComparison) -> str:
    """Which inputs the model takes no account of, and what else they serve."""
    unused = unused_inputs(outlook.model, outlook.visit)
    listed = ", ".join(f"{name} ({use})" if use else name for name, use in unused.items())
    return shortened(f"The risk of metastasis takes no account of: {listed}.", 450)


def _limits(outlook: PlanComparison) -> list[str]:
    model = outlook.model
    return [
        f"The model describes {shortened(model.population, 250).rstrip('.')}.",
        *([shortened(model.description, 300)] if model.status == "reconstructed" else []),
        *(shortened(limit, 300) for limit in model.limits[:4]),
        *(caveats.limits_on(model, "therapy") if model.eliminates else []),
        *(caveats.limits_on(model, "therapy's source") if model.takes_therapy else []),
        *[death.LIMITS] * bool(outlook.assumed.death),
        " ".join([caveats.INTERVALS, *[_OTHER_DEATHS] * outlook.assumed.other_deaths]),
    ]


def _inputs(words: Wording) -> dict[str, str]:
    outlook = words.outlook
    model, visit, dies = outlook.model, outlook.visit, outlook.assumed.death
    patient, today = visit.patient, visit.years_since_diagnosis
    found = {"screen": "found by screening", "symptomatic": "found by symptoms", None: ""}[visit.detection]
    inputs = {
        "Age": f"{visit.age_at_diagnosis:g} at diagnosis, {visit.age_today:g} today",
        "Years since diagnosis": f"{today:g}, with no metastasis",
        "Tumour": ", ".join(filter(None, [f"{patient.diameter_mm:g} mm", found])),
        "Screening": _screening(outlook),
        "Positive nodes": "unknown" if visit.nodes is None else str(visit.nodes),
        "Grade": str(visit.grade or "unknown"),
        "Postmenopausal": {True: "yes", False: "no", None: "unknown"}[visit.postmenopausal],
        "Chemotherapy": {(): "no", USUAL_CHEMOTHERAPY: "yes"}.get(patient.chemotherapy)
        or _periods(patient.chemotherapy),
        "ER": "positive (assumed)" * (model.er_positive_only and "er" not in patient.covariates),
        "So far": _periods(visit.therapy),
    }
    inputs |= {
        p.name: f"{_periods(p.episodes)} from today" for p in outlook.plans if p.name.startswith("Plan ")
    }
    given = {item.column: item.typical for item in model.inputs} | patient.covariates
    named = scenario_inputs(model, given)
    inputs |= {item.label: named[item.label] for item in model.inputs if item.column not in OWN_COLUMNS}
    if words.plan:
        kept = words.adherence(words.plan)
        inputs["Adherence"] = f"as in the trials: {kept} (assumed)" if kept else "she takes every tablet"
    if model.takes_therapy and not (model.eliminates and model.carryover):
        inputs["Effect after stopping"] = describe_carryover(model)
    if dies:
        median, age = dies.median_years, dies.usual_age.value
        inputs["Median survival after metastasis"] = (
            f"{median.value:g} years at age {age:g} ({median.status}), adjusted to her age"
        )
    return inputs


def _screening(outlook: PlanComparison) -> str:
    model, visit, screens = outlook.model, outlook.visit, outlook.visit.patient.screens_years_before
    if not model.takes_screening:
        return "" if screens is None else "not used by this model"
    if screens is None:
        regular = visit.histories(model)["regularly screened"]
        return f"history unknown; regular is taken as {describe_screens(regular)}"
    if screens and len(describe_screens(screens)) > _MOST_LETTERS:
        return f"{len(screens)} negative screens, {screens[0]:g} to {screens[-1]:g} years before diagnosis"
    return describe_screens(screens)


def _periods(episodes: Episodes) -> str:
    if len(listed := describe_therapy(episodes)) <= _MOST_LETTERS:
        return listed
    return (
        f"{years_in(episodes):.3g} years of therapy in {len(episodes)} periods, from year {episodes[0][0]:g}"
    )

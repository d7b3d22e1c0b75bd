"""The sheet that she takes home: one plan at one horizon, in everyday words.

Every text on it is bounded, so that it fits one sheet at 11 pt whatever the inputs.
"""

from nhmodel.plurals import listed
from nhmodel.report.parts.content import Block, Content, Table, Text
from nhmodel.report.parts.wording import model_label, shortened
from nhmodel.report.visit.answer import is_untested
from nhmodel.report.visit.forms import icon_array, icon_counts
from nhmodel.report.visit.wording import Wording, about, years_text
from nhmodel.visit.caveats import beyond_the_trials, needs_suppression, restarts, unlike_its_women
from nhmodel.visit.choices import with_article
from nhmodel.visit.evidence import drug_findings

_HARMS = {
    "endometrial cancer": "had womb cancer",
    "endometrial cancer death": "died of it",
    "pulmonary embolism": "had a blood clot in the lung",
    "fracture": "broke a bone",
    "cardiovascular event": "had a heart or blood vessel problem",
    "stopped by side effects": "gave up because of side effects",
}
_DETAILS = {"nodes": "lymph nodes", "ER status": "hormone test", "endocrine therapy": "tablets"}


def handout(words: Wording, main: Wording | None) -> Content:
    """`main` is the main model's answer, if this one ignores something about her."""
    outlook = words.outlook
    blocks: list[Block] = [_pictures(words)]
    if words.plan:
        blocks += [_choices(words), _harms(words)]
    blocks.append(Text("Good to know", items=_good_to_know(words, main)))
    return Content(
        question="What difference could hormone tablets make?" if words.plan else "Your outlook",
        answer=_answer(words),
        labels=[shortened(model_label(outlook.model), 60)],
        inputs=_about_you(words),
        blocks=blocks,
    )


def _spread(words: Wording) -> str:
    return "spread" if "alive" in words.cells else "come back"


def _stopping(words: Wording) -> str:
    if not words.outlook.model.takes_therapy:
        return "With the usual treatment"
    return "If you stop now" if words.outlook.visit.on_therapy else "With no tablets"


def _plan(words: Wording, plan: int) -> str:
    return words.described(plan).replace("therapy", "tablets")


def _answer(words: Wording) -> str:
    at, plan, like = words.near, words.plan, " like you" * (not words.ignored)
    whom = f"100 women{like or ' of your age with a cancer of the same size'}"
    text = (
        f"Think of {whom}. {_stopping(words).replace('you', 'they')}, the cancer would {_spread(words)} "
        f"in {words.count('metastasis', 0, at)} of them within {words.years(at)}."
    )
    if not plan:
        return text
    gain, said = words.outlook.whole["gain"].estimate[plan, at], words.count("gain", plan, at)
    more = f"about {-gain} fewer" if gain < 0 else f"{said} more"
    return (
        f"{text} With {_plan(words, plan)}, {more} of the 100 would then be alive and free of "
        f"{'spread' if 'alive' in words.cells else 'it'}."
    )


def _pictures(words: Wording) -> Text:
    arrays, spread = [], _spread(words)
    for plan in dict.fromkeys((0, words.plan)):
        counts = icon_counts(words, plan, words.near)
        counts = {name: count for name, count in counts.items() if count or name != "gain"}
        said = {name: str(count or "under 1") for name, count in counts.items()}
        captions = {
            "neither": f"alive, not {spread}",
            "gain": "more, thanks to the tablets",
            "living_with": f"alive, has {spread}" if "breast_death" in counts else "in whom it came back",
            "breast_death": "died of breast cancer",
            "other_death": "died of other causes",
        }
        heading = "With this plan" if plan else _stopping(words)
        arrays.append(
            icon_array(heading, counts, {name: f"{said[name]} {captions[name]}" for name in counts})
        )
    return Text(f"100 women, {words.years(words.near)} from now", icons=arrays)


def _choices(words: Wording) -> Table:
    plans, at = range(len(words.plans)), words.near
    columns = {"Out of 100 women": [_stopping(words), *(f"With {_plan(words, plan)}" for plan in plans[1:])]}
    for name, heading in {"neither": f"Alive, not {_spread(words)}", "alive": "All who are alive"}.items():
        if name in words.cells:
            counts = (words.count(name, plan, at) for plan in plans)
            columns[heading] = [
                count.removeprefix("about ").replace("fewer than", "under") for count in counts
            ]
    return Table(f"Your choices, {words.years(at)} from now", columns)


def _harms(words: Wording) -> Text:
    """Of every drug among her choices."""
    drugs = list(dict.fromkeys(drug for plan in words.outlook.plans for drug in plan.drugs))
    harms: dict[str, list[str]] = {}
    for finding in drug_findings(drugs):
        if finding.kind == "harm":
            extra = about(int(round(finding.change or 0, 1) + 0.5))
            harms.setdefault(finding.subject, []).append(f"{extra} more {_HARMS[finding.outcome]}")
    items = [f"With {with_article(drug)}, {listed(said)}." for drug, said in harms.items()]
    return Text("Harms: of 100 women who took 5 extra years of tablets in trials", items=items)


def _good_to_know(words: Wording, main: Wording | None) -> list[str]:
    outlook, visit, at = words.outlook, words.outlook.visit, words.near
    taking = (
        "assume that you take every tablet" if outlook.assumed.takes_all else "allow for some women giving up"
    )
    items = [
        "Nobody can say which of the 100 you would be. The estimates are for average health"
        + f", {taking}, and leave out the harms" * bool(words.plan)
        + "."
    ]
    if words.ignored:
        risk = main and main.count("metastasis", 0, at)
        counted = f" Counting that, it spreads in {risk} with no more tablets." * bool(main)
        items.append(f"They take no account of your {_details(words.ignored)}.{counted}")
    if words.unknown:
        items.append(f"We do not know your {_details(words.unknown)}, so the pictures show an average.")
    if needs_suppression(visit, outlook.plans):
        items.append("Before the menopause, an aromatase inhibitor needs the ovaries switched off too.")
    doubts = {
        "you differ from the women studied": unlike_its_women(outlook.model, visit),
        "they look further ahead than the studies": words.extrapolated[at],
        "no trial gave tablets for so long": beyond_the_trials(outlook.model, visit, outlook.plans),
        "no trial tested so short a course": is_untested(words),
        "the trials had no long gap in treatment": restarts(outlook.model, visit, outlook.plans),
        "in trials, going on from 7 years to 10 helped less than shown": bool(words.found_less),
        "they leave out other deaths": not outlook.assumed.other_deaths,
        "this model puts the benefit too early": outlook.model.slows,
        "the model has been altered": bool(outlook.model.edited),
    }
    if reasons := [reason for reason, holds in doubts.items() if holds]:
        items.append(f"Take care with the numbers: {'; '.join(reasons)}.")
    return [*items, "Talk it over with your doctor or nurse before you change anything."]


def _details(names: list[str]) -> str:
    return listed([_DETAILS.get(name, name) for name in names], "or")


def _about_you(words: Wording) -> dict[str, str]:
    visit = words.outlook.visit
    drugs = list(dict.fromkeys(drug for _, _, *named in visit.therapy for drug in named))
    taken = years_text(round(visit.years_of_therapy, 1)) + (f" ({listed(drugs)})" if drugs else "")
    return {
        "Age today": f"{visit.age_today:.0f}",
        "Cancer": f"{visit.patient.diameter_mm:.3g} mm, grade {visit.grade or 'unknown'}",
        "Lymph nodes with cancer": "unknown" if visit.nodes is None else str(visit.nodes),
        "Chemotherapy": "yes" if visit.patient.chemotherapy else "no",
        "Tablets so far": taken if visit.therapy else "none",
    }

"""One outlook in sentences that can be read aloud: one plan, at two horizons. The table has the rest."""

from dataclasses import replace

from nhmodel.breast.model.file import load_model
from nhmodel.breast.predict.caveats import LONGEST_BREAK_YEARS, untested
from nhmodel.plurals import listed
from nhmodel.report.parts.wording import fixed, shortened
from nhmodel.report.visit.wording import Wording, about
from nhmodel.visit.choices import longest_break
from nhmodel.visit.plans import MAIN_MODEL, compare_plans


def answer(words: Wording, main: Wording | None) -> str:
    """A line each on her risk, the plan's gain and her survival; then on what is unknown or ignored."""
    outlook = words.outlook
    lines = [_risk(words)]
    if words.plan:
        lines.append(_gain(words))
    if "alive" in outlook.figures:
        lines.append(_survival(words))
    if words.unknown:
        verb, may = ("is", "it may") if words.unknown == ["grade"] else ("are", "they may")
        lines.append(
            f"Her {listed(words.unknown)} {verb} unknown, so each figure is a range over what {may} be."
        )
    if len(outlook.by_history) > 1:
        lines.append(_both_histories(words))
    if main:
        lines.append(_beside(words, main))
    return "\n".join(lines)


def by_main_model(words: Wording) -> Wording | None:
    """The same question put to `synthesis`, if this model ignores something about her that it uses."""
    outlook, visit = words.outlook, words.outlook.visit
    if not words.ignored or visit.er_negative:
        return None
    episodes = outlook.plans[words.plan].episodes
    plans = [episodes] if longest_break(visit, episodes) <= LONGEST_BREAK_YEARS else []
    woman = replace(visit, patient=replace(visit.patient, covariates={"since_2000": int(visit.since_2000)}))
    main = compare_plans(
        load_model(MAIN_MODEL), woman, plans, outlook.horizons, other_deaths=outlook.assumed.other_deaths
    )
    return Wording(main, main.featured)


def is_untested(words: Wording) -> bool:
    """Whether the plan makes a course of under a year. One with a long break has been refused."""
    outlook, visit = words.outlook, words.outlook.visit
    patient = visit.following(outlook.plans[words.plan].episodes, outlook.model, None)
    return bool(untested(outlook.model, patient, visit.years_since_diagnosis))


def _risk(words: Wording) -> str:
    outlook, near, far, who = words.outlook, words.near, words.far, ""
    if outlook.model.takes_therapy:
        who = " who stop now" if outlook.visit.on_therapy else " who take no endocrine therapy from today"
    event = shortened(outlook.model.endpoint.removeprefix("any "), 30)
    text = (
        f"Of 100 {(words.women() + who).rstrip(',')}, {words.count('metastasis', 0, near)} would have a "
        f"{event} within {words.years(near)}{_range(words, 'metastasis', 0, near)}"
    )
    if far > near:
        text += f", and {words.count('metastasis', 0, far)} within {words.years(far)}"
    return f"{text}."


def _gain(words: Wording) -> str:
    plan, near, far = words.plan, words.near, words.far
    text = (
        f"With {words.described(plan)}, {_extra(words, 'gain', near)} in 100 would be "
        f"{words.names['neither'].lower()} after {words.years(near)}{_range(words, 'gain', plan, near)}."
    )
    if far > near:
        text += f" After {words.years(far)}, that gain would be {words.count('gain', plan, far)}."
    return text + " No trial tested so short a course." * is_untested(words)


def _survival(words: Wording) -> str:
    far, without = (
        words.far,
        "If they stop now" if words.outlook.visit.on_therapy else "With no endocrine therapy",
    )
    text = (
        f"{words.count('breast_death', 0, far)} in 100 would have died of breast cancer after "
        f"{words.years(far)}, and {words.count('alive', 0, far)} would be alive."
    )
    if not words.plan:
        return text[0].upper() + text[1:]
    return f"{without}, {text} With the plan, {_extra(words, 'survival_gain', far)} would be alive."


def _both_histories(words: Wording) -> str:
    plan, near = words.plan, words.near
    name, what = ("gain", "gain after") if plan else ("metastasis", "risk within")
    never, regular = (about(w[name].estimate[plan, near]) for w in words.outlook.whole_by_history.values())
    return (
        f"Her screening history is unknown. The {what} {words.years(near)} is {never} if she was never "
        f"screened, and {regular} if she was screened regularly."
    )


def _beside(words: Wording, main: Wording) -> str:
    far = words.far
    text = (
        f"Our main model counts her {listed(words.ignored)}. It gives {main.count('metastasis', 0, far)} in "
        f"100 with a metastasis within {words.years(far)} if she takes no more therapy"
    )
    return text + (f", and a gain of {main.count('gain', 1, far)} by then." if main.plan else ".")


def _extra(words: Wording, name: str, at: int) -> str:
    count, said = words.outlook.whole[name].estimate[words.plan, at], words.count(name, words.plan, at)
    if " to " in said:
        return f"{said} extra women"
    return f"{about(abs(count))} {'fewer' if count < 0 else 'extra'} wom{'e' if abs(count) > 1 else 'a'}n"


def _range(words: Wording, name: str, plan: int, at: int) -> str:
    count, lower, upper = (part[plan, at] for part in words.outlook.whole[name])
    if words.unknown or not lower < upper or (count, lower, upper) == (0, 0, 1):
        return ""
    return f" (range {fixed(lower, 0)} to {fixed(upper, 0)})"

"""One outlook as icons, tables, curves and bars."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from nhmodel.plurals import listed
from nhmodel.report.parts.chart import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    PURPLE,
    Axis,
    Boxes,
    Chart,
    Dash,
    Line,
    Mark,
    Note,
)
from nhmodel.report.parts.content import Table, Text
from nhmodel.report.parts.icons import IconArray, IconGroup, Style
from nhmodel.report.parts.wording import fixed
from nhmodel.report.visit.wording import Cells, Wording, worded, years_text
from nhmodel.visit.caveats import TRIALS_END_YEARS
from nhmodel.visit.choices import tells_drugs_apart, with_article
from nhmodel.visit.whole_women import OUTCOMES, SURVIVAL

_OUTCOME_COLOURS = {"metastasis": ORANGE, "other_death": GREY, "neither": GREEN}
_ICONS: dict[str, tuple[str, Style]] = {
    "neither": (GREEN, "pale"),
    "gain": (BLUE, "boxed"),
    "living_with": (ORANGE, "solid"),
    "breast_death": (PURPLE, "ringed"),
    "other_death": (GREY, "hollow"),
}
_FITS_A_COUNT, _FITS_A_RANGE = 3, 40  # the narrowest bars that have room for these
_PLAN_STYLES: tuple[tuple[str, Dash], ...] = (
    (ORANGE, "dashed"),
    (PURPLE, "dotted"),
    (BLUE, "solid"),
    (PINK, "solid"),
    (AMBER, "dashed"),
)


def icons(words: Wording) -> Text:
    """100 women who follow one plan, at each horizon."""
    outlook, shown, arrays = words.outlook, words.shown, []
    alive = "alive " * ("alive" in words.cells)
    for at, horizon in enumerate(words.horizons):
        text = {name: cells[shown][at] for name, cells in words.cells.items()}
        counts = icon_counts(words, shown, at)
        lost = outlook.whole["gain"].estimate[shown, at] < 0
        captions = {
            "neither": f"{text['neither']} alive with no {words.event}",
            "gain": f"{text['gain']} {'is the change with' if lost else 'of them thanks to'} this plan",
            "living_with": f"{counts['living_with'] or 'under 1'} {alive}with a {words.event}",
            "breast_death": f"{text.get('breast_death')} died of breast cancer",
            "other_death": f"{text['other_death']} died of another cause",
        }
        arrays.append(icon_array(f"In {horizon}", counts, captions))
    plan = (
        f": {words.described(shown) if shown else outlook.plans[0].name.lower()}"
        * outlook.model.takes_therapy
    )
    average = (
        [f"The pictures are averages over what her {listed(words.unknown)} may be."] if words.unknown else []
    )
    return Text(f"100 women{' like her' * (not words.ignored)}{plan}", average, icons=arrays)


def icon_counts(words: Wording, plan: int, at: int) -> dict[str, int]:
    """The groups that make up the 100. Those whom the plan benefits are taken out of `neither`."""
    count = {name: int(figure.estimate[plan, at]) for name, figure in words.outlook.whole.items()}
    gained = max(count["gain"], 0)
    count |= {
        "neither": count["neither"] - gained,
        "gain": gained,
        "living_with": count["metastasis"] - count.get("breast_death", 0),
    }
    left_out = {"gain": not plan, "other_death": not words.outlook.assumed.other_deaths}
    return {name: count[name] for name in _ICONS if name in count and not left_out.get(name)}


def icon_array(heading: str, counts: dict[str, int], captions: dict[str, str]) -> IconArray:
    return IconArray(
        heading, [IconGroup(count, captions[name], *_ICONS[name]) for name, count in counts.items()]
    )


def table(words: Wording) -> Table:
    spans = ["from never screened to regularly screened"] * (len(words.outlook.by_history) > 1)
    spans += [f"over what her {listed(words.unknown)} may be"] if words.unknown else []
    sentences = [f"Brackets give {', '.join(['95% ranges', *spans])}."]
    if len(words.plans) > 1:
        sentences.insert(0, f"Gain: extra women {words.names['neither'].lower()}, against no more therapy.")
    if any(words.extrapolated):
        sentences.append("A star marks extrapolation.")
    names = [
        name for name in (*OUTCOMES, "gain") if name != "other_death" or words.outlook.assumed.other_deaths
    ]
    columns = _row_names(words) | _columns(words, words.cells, names)
    title = f"Of 100 women{' like her' * (not words.ignored)}, from today"
    return Table(title, columns, " ".join([*sentences, *words.found_less]))


def survival_table(words: Wording) -> Table:
    caption = (
        "Breast cancer deaths, the living and the other deaths above sum to 100. Plans get different whole "
        "numbers only if they differ by half a woman or more. A woman spared a metastasis can still die of "
        "something else."
    )
    columns = _row_names(words) | _columns(words, words.cells, ("breast_death", "alive", "survival_gain"))
    return Table("Their survival", columns, caption)


def finer_table(words: Wording) -> Table:
    """The same to a tenth of a woman, with the fall in metastases."""
    outlook = words.outlook
    cells = worded(outlook.at_horizons(outlook.figures), decimals=1)
    caption = (
        "The fall in metastases is larger than the gain, because some of the women spared one die of another "
        "cause instead. That happens more often at a greater age."
    )
    columns = _row_names(words) | _columns(words, cells, cells)
    return Table("The same to one decimal", columns, caption if len(words.plans) > 1 else "", folded=True)


def each_year(words: Wording) -> Chart:
    """A column for each length of the plan's drug, whose top part is what its last year adds."""
    outlook, drugs = words.outlook, words.outlook.plans[words.plan].drugs
    gains = outlook.gain_by_length(drug := drugs[0] if drugs else None)
    x, gain, adds = np.arange(1, len(gains)), gains[1:], np.diff(gains)
    labels = [
        f"{years_text(length)}: {fixed(total)} extra women, of whom the last year adds {fixed(last)}"
        for length, total, last in zip(x.tolist(), gain.tolist(), adds.tolist(), strict=True)
    ]
    top = max(1.2 * gain.max(), 1)
    marks: list[Mark] = [
        Boxes(labels, x - 0.4, x + 0.4, 0, gain - adds, BLUE, 0.35, key="From the years before"),
        Boxes(labels, x - 0.4, x + 0.4, gain - adds, gain, BLUE, key="Added by that year"),
        *(
            Note(
                fixed(last) if round(last, 1) < 0 else f"+{fixed(last)}",
                length,
                max(total, 0) + 0.05 * top,
                "center",
            )
            for length, total, last in zip(x.tolist(), gain.tolist(), adds.tolist(), strict=True)
        ),
    ]
    caption = (
        f"Extra women {words.names['neither'].lower()} after {words.horizons[-1]}, against no more therapy. "
    )
    caption += "Later years add less partly because they have less time to act."
    if outlook.model.eliminates:
        caption += " Trials of 7–8 years in all against 10 found less gain than this (IDEAL)."
    tested = TRIALS_END_YEARS - outlook.visit.years_of_therapy
    name = with_article(drug) if drug and tells_drugs_apart(outlook.model) else "therapy"
    return Chart(
        f"What each {'further ' * bool(outlook.visit.therapy)}year of {name} adds",
        Axis("Years of therapy from today", (0.4, x[-1] + 0.6), ticks={float(at): str(at) for at in x}),
        Axis("Extra women per 100", (min(1.2 * gain.min(), 0), top)),
        marks,
        caption,
        extrapolated_from=max(round(tested), 0) + 0.5
        if outlook.model.eliminates and tested < x[-1]
        else None,
        half=True,
        height=260,
    )


def screening_table(words: Wording) -> Table:
    """Both ends of an unknown screening history."""
    columns = _row_names(words)
    for history, whole in words.outlook.whole_by_history.items():
        cells = worded({name: whole[name] for name in ("metastasis", "gain")})
        columns |= {f"{name}, if {history}": column for name, column in _columns(words, cells, cells).items()}
    return Table("From never screened to regularly screened", columns, folded=True)


def curves(words: Wording) -> Chart:
    """Only the first plan and the one pictured have bands, since more would hide each other."""
    outlook, lines = words.outlook, []
    for row, (plan, (colour, dash)) in enumerate(zip(outlook.plans, _PLAN_STYLES, strict=False)):
        risk, lower, upper = (part[row] for part in outlook.figures["metastasis"])
        line = Line(plan.name, outlook.years_ahead, risk, colour=colour, dash=dash, key=plan.name)
        lines.append(replace(line, lower=lower, upper=upper) if row in (0, words.shown) else line)
    return Chart(
        f"Women with a {words.event}, year by year",
        Axis("Years from today", (0, float(outlook.horizons[-1]))),
        Axis("Women per 100", (0, None)),
        lines,
        "Shaded bands are the ranges.",
        extrapolated_from=max(outlook.extrapolated_from, 0),
        half=True,
        height=_height(words),
    )


def bars(words: Wording) -> Chart:
    """A bar for each plan, under a heading for each horizon."""
    step = len(words.plans) + 1
    y = np.array([at * step + plan + 1.0 for plan, at in words.rows])
    marks: list[Mark] = [Note(f" In {horizon}", 0, at * step) for at, horizon in enumerate(words.horizons)]
    left = np.zeros(len(y))
    for name, colour in _OUTCOME_COLOURS.items():
        counts, key = words.outlook.whole[name].estimate.T.ravel(), words.names[name]
        cells = [words.cells[name][plan][at] for plan, at in words.rows]
        labels = [
            f"{words.plans[plan]}, {words.horizons[at]}. {key}: {cell}"
            for (plan, at), cell in zip(words.rows, cells, strict=True)
        ]
        text = list(map(_bar_text, counts.tolist(), cells))
        marks.append(Boxes(labels, left, left + counts, y - 0.44, y + 0.44, colour, text=text, key=key))
        left = left + counts
    ticks = {place: words.plans[plan] for place, (plan, _) in zip(y.tolist(), words.rows, strict=True)}
    return Chart(
        "What becomes of 100 women",
        Axis("Women per 100", (0, 100)),
        Axis("", (y[-1] + 0.6, -0.6), ticks=ticks),
        marks,
        "Each bar is the same 100 women.",
        half=True,
        height=_height(words),
    )


def _bar_text(count: int, cell: str) -> str:
    if count >= _FITS_A_RANGE:
        return cell
    return str(count) if count >= _FITS_A_COUNT else ""


def _height(words: Wording) -> int:
    return max(70 + 19 * (len(words.rows) + len(words.horizons)), 260)


def _row_names(words: Wording) -> dict[str, list[str]]:
    years = [f"{words.outlook.horizons[at]:g}{'*' if words.extrapolated[at] else ''}" for _, at in words.rows]
    plans = {"Plan": [words.plans[plan] for plan, _ in words.rows]}
    return {"Years": years} | (plans if words.outlook.model.takes_therapy else {})


def _columns(words: Wording, cells: Cells, names: Iterable[str]) -> dict[str, list[str]]:
    """The first plan has no difference from itself, and a lone plan no such column."""
    return {
        words.names[name]: [
            cells[name][plan][at] if plan or name in OUTCOMES + SURVIVAL else "–" for plan, at in words.rows
        ]
        for name in names
        if name in OUTCOMES + SURVIVAL or len(words.plans) > 1
    }

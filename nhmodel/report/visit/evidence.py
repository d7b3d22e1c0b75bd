"""The outside evidence on one woman's page: the trials' benefits and harms, and second opinions."""

import math

from nhmodel.breast.model.death import DeathAfterMetastasis
from nhmodel.plurals import listed
from nhmodel.prognosis import cts5, predict, trial_figures
from nhmodel.report.parts.content import Table, Text
from nhmodel.report.parts.wording import fixed
from nhmodel.report.visit.wording import Wording, years_text
from nhmodel.visit.evidence import OutsideFigure, drug_findings
from nhmodel.visit.opinions import Opinion, opinions


def plan_findings(words: Wording) -> list[OutsideFigure]:
    """Of the drugs in the plan that is described, or else of hers, or else of both."""
    hers = words.outlook.visit.current_drug
    return drug_findings(words.outlook.plans[words.plan].drugs or ([hers] if hers else []))


def drug_table(words: Wording, half: bool) -> Table:
    findings = plan_findings(words)
    drugs = list(dict.fromkeys(f.subject for f in findings))
    columns = {
        "Outcome": [f.outcome.capitalize() + f" ({f.subject})" * (len(drugs) > 1) for f in findings],
        "Stop at 5": [_per_100(f.stopping) for f in findings],
        "Go on": [_per_100(f.continuing) for f in findings],
        "Change": [_change(f) for f in findings],
    }
    sources = "; ".join(dict.fromkeys(f.source for f in findings))
    caption = (
        "Per 100 women in trials of 5 more years after the first 5. Cancers are counted from year 5 to 15. "
        f"No figure is adjusted to her age, risk or plan. Read from abstracts and tables: {sources}."
    )
    return Table(f"{listed(drugs).capitalize()} past year 5: benefit and harms", columns, caption, half=half)


def opinions_table(words: Wording) -> Table | Text:
    """Every source on the page's own time scale, and where it disagrees with us."""
    every = opinions(words.outlook)
    rows = [row for row in every if row.outcome]
    columns = {
        "Source": [row.source for row in rows],
        "Outcome": [row.outcome.capitalize() for row in rows],
        "When": list(map(_period, rows)),
        "Theirs": [_per_100(row.theirs) for row in rows],
        "Ours": [_per_100(row.ours) for row in rows],
        "Theirs is": [row.verdict or "–" for row in rows],
    }
    apart = list(dict.fromkeys(row.source for row in rows if row.verdict in ("higher", "lower")))
    said = []
    if apart:
        said.append(f"{listed(apart)} disagree{'s' * (len(apart) == 1)} with us: see the last column.")
    elif any(row.verdict for row in rows):
        said.append("None disagrees with us.")
    if rows:
        said.append(
            "Close means within 1 in 100, or within a fifth of the rarer outcome. Both figures assume 5 "
            "years of therapy in all, unless the row says 10. Distant recurrence ignores other deaths, and "
            "is for women who are free of it 5 years after diagnosis."
        )
    citations = {"PREDICT": predict.SOURCE, "CTS5": cts5.SOURCE, "Pan": trial_figures.PAN.partition(", ")[2]}
    for row in {row.source.split()[0]: row for row in every}.values():
        name = row.source.partition(" v")[0]
        cited = f" ({citations[name.split()[0]]})" * bool(row.outcome)
        said.append(f"{name}{cited}{':' * bool(row.outcome)} {row.note}.")
    title = "Second opinions, per 100 women"
    return Table(title, columns, " ".join(said)) if rows else Text(title, items=said)


def death_table(death: DeathAfterMetastasis) -> Table:
    values = death.described
    columns: dict[str, list[str]] = {
        "Value": list(values),
        "Number": [f"{value.value:.3g}" for value in values.values()],
        "Status": [value.status for value in values.values()],
        "Source": [value.source for value in values.values()],
    }
    caption = "This model is ours. None of its values was calibrated to the trials' mortality ratios."
    return Table("Our model of death after metastasis", columns, caption, folded=True)


def _period(row: Opinion) -> str:
    if row.start == 0:
        return f"Next {years_text(row.stop)}"
    return f"{row.start:.3g} to {row.stop:.3g} years on"


def _change(finding: OutsideFigure) -> str:
    change = finding.change or 0
    return f"{fixed(abs(change))} {'fewer' if change < 0 else 'more'}"


def _per_100(women: float | None) -> str:
    return fixed(math.nan if women is None else women)

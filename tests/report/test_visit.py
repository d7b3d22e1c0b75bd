"""One woman's page: its five forms agree, and it says nothing that she should not overhear."""

import re
from dataclasses import replace

import numpy as np
import pytest

import nhmodel as nh
from nhmodel.report.parts.chart import Boxes

SYNTHESIS = nh.load_model("synthesis")
CASES = {
    "usual": ({}, None),
    "older, unknown history": ({"diameter": 40, "screens": None, "age": 77}, [2, 5, "0-2 3-5"]),
    "tiny": ({"diameter": 0.5, "age": 18}, None),
    "very old": ({"age": 100}, [10]),
}


def outlook_of(model, plans=None, diameter=20, screens=(1, 3, 5), age=60, **details):
    patient = nh.Patient(diameter, screens, [(0, 5)])
    return nh.compare_plans(model, nh.Visit(patient, age_at_diagnosis=age, **details), plans)


def count(cell):
    return 0 if cell == "–" or cell.startswith("under") else int(cell.split()[0].replace("−", "-"))


def spoken(answer):
    """Each count in the answer, with its horizon."""
    answer = re.sub(r"After (\d+) years, that gain would be (.*?)\.", r"\2 after \1", answer)
    return re.findall(r"about (−?\d+).*?(?:within|after) (\d+)", answer.replace("fewer than 1", "about 0"))


@pytest.mark.parametrize("slowing", [2.414, 0.5])
@pytest.mark.parametrize(("details", "plans"), CASES.values(), ids=CASES)
def test_the_five_forms_agree(stockholm, details, plans, slowing):
    outlook = outlook_of(stockholm.edit(therapy_slowing=slowing), plans, **details)
    report, counts = nh.patient_report(outlook), outlook.counts
    icons, _, _, table, survival, _, curves, bars = report.blocks[:8]
    last = counts[counts.plan == outlook.plans[-1].name]

    cells = dict(
        zip(("metastasis", "other_death", "neither", "gain"), [*table.columns.values()][2:], strict=True)
    )
    cells |= zip(("breast_death", "alive", "survival_gain"), [*survival.columns.values()][2:], strict=True)
    for name, column in cells.items():
        assert [count(cell) for cell in column] == counts[name].tolist()

    stop, said = counts[counts.plan == "Stop now"], spoken("\n".join(report.answer.splitlines()[:2]))
    for (number, years), figures in zip(said, [stop.metastasis] * 2 + [last.gain.abs()] * 2, strict=True):
        assert abs(count(number)) == figures[counts.years_ahead == int(years)].item()
    assert said[0][1] != said[1][1]

    for array, row in zip(icons.icons, last.itertuples(), strict=True):
        anyway, gained, living, *died = (group.count for group in array.groups)
        assert [anyway + gained, *died] == [row.neither, row.breast_death, row.other_death]
        assert living + died[0] == row.metastasis
        assert [count(group.text) for group in array.groups] == [row.neither, row.gain, living, *died]
        places = [(line, first + i) for _, line, first, length in array.runs() for i in range(length)]
        assert places == [divmod(index, 10) for index in range(100)]

    widths = [mark.right - mark.left for mark in bars.marks if isinstance(mark, Boxes)]
    assert np.array_equal(widths, counts[["metastasis", "other_death", "neither"]].T)

    for line in curves.marks:
        drawn = np.interp(outlook.horizons, line.x, line.y)
        assert np.abs(drawn - counts.metastasis[counts.plan == line.label]).max() < 1.5


def test_the_answer_can_be_read_aloud(stockholm):
    assert nh.patient_report(outlook_of(stockholm)).answer.splitlines()[:2] == [
        "Of 100 women like her who stop now, about 6 would have a distant metastasis within 5 years "
        "(range 5 to 7), and about 9 within 15 years.",
        "With 5 more years of therapy, about 3 extra women in 100 would be alive with no metastasis after "
        "5 years (range 2 to 4). After 15 years, that gain would be fewer than 1.",
    ]


def test_the_answer_follows_the_pictured_plan_and_does_not_skip_its_peak(stockholm):
    outlook = nh.compare_plans(stockholm, outlook_of(stockholm).visit, years_ahead=[1, 5, 15])
    assert [years for _, years in spoken(nh.patient_report(outlook).answer)[:4]] == ["5", "15"] * 2
    assert "With 2 more years" in nh.patient_report(outlook, pictured=2).answer


def test_a_warning_of_understated_risk_gives_cts5_and_holds_for_the_model(stockholm):
    warnings = " ".join(outlook_of(stockholm, diameter=55, nodes=2, grade=2).warnings)
    assert "risk and gain may be higher" in warnings and "CTS5 gives 18 in 100" in warnings
    assert "frail" not in warnings and "frail" in " ".join(outlook_of(stockholm, age=77).warnings)
    small, large = (
        nh.compare_plans(
            nh.load_model("metabric"),
            nh.Visit(nh.Patient(size, covariates={"er": 1}), age_at_diagnosis=60, nodes=0, grade=2),
        )
        for size in (20, 55)
    )
    assert large.table.metastasis.iloc[-1] > small.table.metastasis.iloc[-1]
    assert large.warnings == small.warnings


@pytest.mark.parametrize("details", [{"nodes": 2, "grade": 2}, {}, {"years_since_diagnosis": 6.2}])
def test_her_headline_and_her_sheet_are_in_everyday_words(details):
    report = nh.patient_report(outlook_of(SYNTHESIS, screens=None, **details))
    assert "women like her" in report.answer and "died of breast cancer" in report.answer
    assert not re.search("synthesis|carryover|schedule|from today,.*\\d\\.\\d", report.answer, re.IGNORECASE)
    assert not re.search(r"carryover|\d\.\d years from", " ".join([*report.warnings, *report.inputs]), re.I)
    sheet = re.sub("<[^>]+>", " ", report.to_html().partition("<body>")[2])
    assert not re.search("metasta|endocrine|extrapolat|latent|interval", sheet, re.IGNORECASE)
    assert "more had womb cancer" in sheet and "broke a bone" in sheet and "recommends no treatment" in sheet


def test_her_sheet_shows_the_counts_of_the_table():
    outlook = outlook_of(SYNTHESIS, diameter=45, screens=None, age=37, nodes=6, grade=3)
    sheet, rows = nh.patient_report(outlook).handout, outlook.counts.query("years_ahead == 10")
    pictures, choices = sheet.blocks[:2]
    stop, _, five, _ = rows.itertuples()
    assert f"about {stop.metastasis} of them" in sheet.answer and f"about {five.gain} more" in sheet.answer
    for array, row in zip(pictures.icons, (stop, five), strict=True):
        *well, living, breast, other = (group.count for group in array.groups)
        assert [count(group.text) for group in array.groups] == [*well, living, breast, other]
        assert (sum(well), living + breast, breast, other) == (
            row.neither,
            row.metastasis,
            row.breast_death,
            row.other_death,
        )
    assert [list(map(int, column)) for column in [*choices.columns.values()][1:]] == [
        rows.neither.tolist(),
        rows.alive.tolist(),
    ]
    assert "ovaries" in " ".join(sheet.blocks[-1].items)


def test_unknown_nodes_make_the_headline_a_range():
    outlook = outlook_of(SYNTHESIS, screens=None, grade=2)
    row = outlook.counts.query("years_ahead == 10").iloc[0]
    answer = nh.patient_report(outlook).answer
    assert f"{row.metastasis_lower} to {row.metastasis_upper} would have" in answer
    assert "Her nodes are unknown" in answer and row.metastasis_upper > 2 * row.metastasis_lower


def test_a_model_that_ignores_her_nodes_says_whom_it_describes_and_gives_synthesis(stockholm):
    outlook = outlook_of(stockholm, diameter=50, nodes=6, grade=2)
    report = nh.patient_report(outlook)
    main = nh.compare_plans(SYNTHESIS, outlook.visit, 5).counts.query("years_ahead == 15")
    assert "with a tumour of 50 mm, whatever their nodes or grade" in report.answer
    assert f"gives about {main.metastasis.iloc[0]} in 100" in report.answer
    assert f"a gain of about {main.gain.iloc[1]}" in report.answer and "synthesis" in report.labels[1]
    everything = " ".join([report.to_html(), nh.patient_notes(outlook).to_html(), report.blocks[0].title])
    assert "like her" not in everything and "like you" not in everything
    assert "no account of your lymph nodes or grade" in everything


def test_the_harms_beside_each_years_gain_are_of_that_drug():
    outlook = outlook_of(SYNTHESIS, screens=None, nodes=2, grade=2, drug="tamoxifen")
    for plan, drug, harm in (
        (5, "tamoxifen", "Endometrial cancer"),
        ("5 AI", "aromatase inhibitor", "Fracture"),
    ):
        chart, harms = nh.patient_report(outlook, plan).blocks[1:3]
        assert drug in chart.title and drug in harms.title.lower() and harm in harms.columns["Outcome"]
        assert chart.marks[1].top.tolist() == outlook.each_year(drug).gain.tolist()
        assert "IDEAL" in chart.caption


def test_a_course_that_no_trial_covers_is_labelled():
    new = nh.Visit(nh.Patient(20), age_at_diagnosis=60, years_since_diagnosis=0, nodes=0, grade=2)
    assert "No trial tested" in nh.patient_report(nh.compare_plans(SYNTHESIS, new, 0.5)).answer
    assert "more than 10 years" in " ".join(nh.compare_plans(SYNTHESIS, new, 15).warnings)


def test_an_unknown_history_is_spelled_out(stockholm):
    report = nh.patient_report(outlook_of(stockholm, diameter=40, screens=None, age=45))
    assert "about 5 if she was never screened, and about 1 if she was screened regularly" in report.answer
    assert "negative screens 1, 3, 5" in report.inputs["Screening"]


def test_the_icons_show_the_chosen_plan(stockholm):
    outlook = outlook_of(stockholm)
    titles = [nh.patient_report(outlook, plan).blocks[0].title for plan in (0, "2", None)]
    assert [title.partition(": ")[2] for title in titles] == [
        "stop now",
        "2 more years of therapy",
        "5 more years of therapy",
    ]
    with pytest.raises(nh.InputError, match="not among"):
        nh.patient_report(outlook, 3)


def test_the_page_for_her_notes_is_complete_and_silent_on_latent_metastasis(stockholm):
    page = nh.patient_notes(outlook_of(stockholm, nodes=2, grade=1, drug="tamoxifen")).to_html()
    for words in (
        "stockholm (reconstructed)",
        nh.__version__,
        "recommends no treatment",
        "Limits",
        "60 at diagnosis",
        "Endometrial cancer",
        "CTS5",
        "PREDICT v3.1",
        "not the registered device",
        "reconstructed figure",
        "up to 20 mm, 1–3 nodes",
        "no account of: age",
    ):
        assert words in page
    assert not re.search("latent|seeded|seeding|fracture", page, re.IGNORECASE)
    assert not re.search(r"<script|<link[^>]+http|src=|url\((?!#)|@import", page)


def test_a_model_with_no_covariance_has_no_ranges_and_its_text_stays_text(stockholm):
    model = replace(stockholm, covariance=None, name="<b>x", population="<img src=x>", endpoint="<i>$x$")
    report = nh.patient_report(outlook_of(model))
    assert "(" not in report.answer and "no intervals" in report.warnings[0]
    assert not re.search("<b>x|<img|<i>", report.to_html() + nh.patient_notes(outlook_of(model)).to_html())
    assert "alive" not in outlook_of(model).table  # survival after its event is not known


def test_metabric_uses_nodes_and_compares_no_plans():
    model, patient = nh.load_model("metabric"), nh.Patient(20, None, [(0, 5)], {"er": 1})
    none, many = (
        nh.compare_plans(model, nh.Visit(patient, age_at_diagnosis=60, nodes=nodes, grade=2))
        for nodes in (0, 6)
    )
    assert many.counts.metastasis[0] > 2 * none.counts.metastasis[0]
    report = nh.patient_report(many)
    assert "stop now" not in report.answer and "Gain" not in report.blocks[2].columns
    unused = report.blocks[7].paragraphs[0]
    assert "screening history" in unused and "therapy" in unused and "nodes" not in unused


def test_the_trials_report_tells_both_facts_and_follows_the_model(stockholm):
    answer = nh.trials_report(nh.compare_trials(stockholm)).answer
    assert "synthesis agrees with 19 of the 20" in answer and "stockholm agrees with 7 of the 18" in answer
    assert "more benefit" in answer and "rebound" in answer
    weak = nh.trials_report(nh.compare_trials(stockholm.edit(therapy_slowing=1.02))).answer
    assert "rebound" not in weak and "more benefit" not in weak


@pytest.mark.parametrize(
    ("details", "on_the_page", "on_her_sheet"),
    [
        ({"nodes": 25}, "More count as 10", "you differ from the women studied"),
        ({"diameter": 250}, "fitted to tumours of", "you differ from the women studied"),
        ({"years_since_diagnosis": 9}, "no treatment for 4 years", "no long gap"),
        ({"age": 35}, "mostly older women", ""),
    ],
)
def test_she_is_told_where_the_model_was_not_tested(details, on_the_page, on_her_sheet):
    def said(**changes):
        report = nh.patient_report(outlook_of(SYNTHESIS, **{"nodes": 2, "grade": 2} | changes))
        return " ".join(report.warnings), " ".join(report.handout.blocks[-1].items)

    (page, sheet), usual = said(**details), " ".join(said())
    assert on_the_page in page and on_her_sheet in sheet
    assert on_the_page not in usual and not (on_her_sheet and on_her_sheet in usual)

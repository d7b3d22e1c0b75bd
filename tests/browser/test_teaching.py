"""The lessons, a tumour's life, screening and studies, as a student and a methodologist use them."""

import re

from playwright.sync_api import expect

import nhmodel as nh
from nhmodel.breast.studies.hidden_truth import fit_hidden_truth
from nhmodel.report.lessons import cohorts, predictions

# Each lesson, the input that a student changes, and its report then.
LESSONS = [
    ("1. Size", "Tumour diameter", 31, predictions.size_lesson),
    ("2. Interval", "Years between screens", 3, lambda years: predictions.interval_lesson(31, years)),
    ("3. Five", "Tumour diameter", 12, predictions.five_or_ten_lesson),
    ("4. Carryover", "Carryover: times slower", 1.8, predictions.carryover_lesson),
    ("5. Immortal", "Mean wait", 3.5, cohorts.immortal_time_lesson),
    ("6. Fit", "Cohort number", 12, lambda seed: cohorts.hidden_truth_lesson(fit_hidden_truth(seed))),
]


def test_every_lesson_opens_and_its_links_restore_the_scenario(visit):
    app, saved = visit("view=lessons"), {}
    for title, label, value, make in LESSONS:
        report = make(value)
        app.choose("Lesson", title)
        expect(app.page.get_by_role("heading", name=report.question)).to_be_visible(timeout=120_000)
        app.type(label, value)
        expect(app.answer).to_have_text(report.answer)
        expect(app.page).to_have_url(re.compile(rf"lesson=.*={value}(&|$)"))
        saved[app.page.evaluate("location.search")] = report.answer

        scenario = app.page.get_by_role("link", name="Open this scenario")
        if title.startswith(("5", "6")):  # no other view shows their cohorts
            expect(scenario).to_have_count(0)
            continue
        scenario.click()
        expect(scenario).to_have_count(0)
        for figure in list(report.blocks[-1].columns.values())[-1]:  # the full view has the lesson's numbers
            expect(app.page.get_by_role("cell", name=figure, exact=True).first).to_be_visible()
        app.page.go_back()
        expect(app.answer).to_have_text(report.answer)

    app.switch("Reveal the truth")
    expect(app.answer).to_contain_text("The truth lies in")
    assert app.table("The estimates")[0][3] == "Truth"
    assert len(nh.read_cohort(app.download("The cohort"))) == 1500

    first, *rest = reversed(saved)
    other = visit(first[1:], width=390)
    expect(other.answer).to_have_text(saved[first])
    for query in rest:
        other.follow(query[1:])
        expect(other.answer).to_have_text(saved[query])
    other.page.get_by_role("link", name="Equations and glossary").last.click()
    expect(other.section("Glossary")).to_contain_text("Lead-time bias")


def test_a_tumour_replays_two_programmes_compare_and_a_study_file_opens(visit, tmp_path):
    app = visit("view=life")
    expect(app.answer).to_contain_text("Therapy delays it by 2.9 years")
    app.type("Years between screens", 1)
    expect(app.answer).to_contain_text("surgery is a cure")

    app.go("screening")
    expect(app.answer).to_contain_text("lead-time bias")
    app.type("Attendance in B", 0)
    expect(app.answer).to_contain_text("nothing differs")

    app.go("studies")
    expect(app.labels).to_contain_text("Simulated study: 300 replicates of 1,500 patients")
    nh.run_study(replicates=2, patients=300, workers=1).save(tmp_path / "ours.json")
    app.page.locator("input[type=file]").set_input_files(tmp_path / "ours.json")
    expect(app.labels).to_contain_text("2 replicates of 300 patients")

"""The cohort table: its ordinary variations, what is ambiguous, mappings and exports."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines import CoxPHFitter, CoxTimeVaryingFitter
from numpy.testing import assert_allclose, assert_array_equal

import nhmodel as nh
from nhmodel.breast.cohort.cohort import SCREEN, SYMPTOMATIC, UNKNOWN
from nhmodel.breast.cohort.registry.mapping import Mapping
from nhmodel.tables.exclusions import problem_rows
from nhmodel.tables.source import Upload
from nhmodel.tables.writing import write_table

NAN, INF = np.nan, np.inf
CLEAN = """\
id,diameter_mm,followup_years,metastasis,detection,screens_years_before,therapy_start_years,therapy_stop_years,site
1,12.5,8.25,0,screen,4 2.5,0.25,5.25,North
2,30,0,1,symptomatic,,,,South
3,21,6.5,1,,,0.5 3,2,North
4,18,10,0,symptomatic,1,0.125,,South
"""


def read(text, mapping=None, **options):
    return nh.read_cohort(Upload("cohort.csv", text.encode()), mapping, **options)


def assert_is_clean(cohort, excluded=0):
    assert cohort.diameter_mm.tolist() == [12.5, 30, 21, 18]
    assert cohort.followup_years.tolist() == [8.25, 0, 6.5, 10]
    assert cohort.metastasis.tolist() == [False, True, True, False]
    assert cohort.detection.tolist() == [SCREEN, SYMPTOMATIC, UNKNOWN, SYMPTOMATIC]
    assert_array_equal(cohort.screens_years_before, [[2.5, 4], [NAN, NAN], [NAN, NAN], [1, NAN]])
    assert_array_equal(cohort.therapy.start, [[0.25, NAN], [NAN, NAN], [0.5, 3], [0.125, NAN]])
    assert_array_equal(cohort.therapy.stop, [[5.25, NAN], [NAN, NAN], [2, INF], [INF, NAN]])
    assert cohort.columns.to_numpy().tolist() == [[1, "North"], [2, "South"], [3, "North"], [4, "South"]]
    assert not cohort.synthetic and not cohort.notes and cohort.exclusions[0].rows_read == 4 + excluded


def with_flags(yes, no):
    return CLEAN.replace(",1,s", f",{yes},s").replace(",1,,", f",{yes},,").replace(",0,s", f",{no},s")


HEADER, BODY = CLEAN.split("\n", 1)
ORDINARY = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "case and spaces in headers": HEADER.upper().replace(",", " , ") + "\n" + BODY,
    "headers as words": HEADER.replace("_mm", " (mm)").replace("followup_", "Follow-up ") + "\n" + BODY,
    "case and spaces in codes": CLEAN.replace(",screen,", ", SCREEN ,").replace("symptomatic", "Symptomatic"),
    "yes and no": with_flags("Yes", "no"),
    "true and false": with_flags("TRUE", "False"),
    "NA": CLEAN.replace(",,", ",NA,").replace(",,", ",NA,"),
    "empty rows": CLEAN.replace("\n", "\n\n", 2) + ",,,,,,,,\n   \n",
    "title": "Cohort of 2020, second export\nExported,2021-01-04\n\n" + CLEAN,
    "quotes": "\n".join(", ".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    "units in cells": CLEAN.replace("12.5", "12.5 mm").replace("4 2.5", "4 years 2.5 years"),
    "screens with semicolons": CLEAN.replace("4 2.5", "4; 2.5"),
    "screens with commas": CLEAN.replace("4 2.5", '"4,2.5"'),
}


@pytest.mark.parametrize("text", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_files_give_the_ordinary_result(text):
    assert_is_clean(read(text))


def test_a_marked_utf8_file_keeps_its_first_header_beside_files_in_another_encoding():
    assert_is_clean(read("\ufeff" + CLEAN, encoding="cp1252"))


def test_a_data_frame_is_read_and_left_unchanged():
    frame = pd.read_csv(io.StringIO(CLEAN))
    before = frame.copy()
    assert_is_clean(nh.read_cohort(frame))
    assert_is_clean(nh.read_cohort(frame.convert_dtypes().set_index("id")))
    assert_is_clean(
        nh.read_cohort(
            frame.assign(screens_years_before=[[4, 2.5], [], None, (1,)], metastasis=frame.metastasis == 1)
        )
    )
    pd.testing.assert_frame_equal(frame, before)


def test_a_pandas_mask_picks_a_subset():
    cohort = read(CLEAN)
    assert cohort.subset(cohort.columns.site == "South").diameter_mm.tolist() == [30, 18]


def test_absent_columns_are_unknown():
    cohort = read("diameter_mm,followup_years,metastasis\n20,5,1\n")
    assert (
        cohort.therapy is None and cohort.detection.tolist() == [UNKNOWN] and cohort.columns.shape == (1, 0)
    )


@pytest.mark.parametrize(
    ("rows", "cause", "setting", "expected"),
    [
        ("2.1,5,0\n1.4,3,1", "looks like cm", {"diameter_mm": {"unit": "cm"}}, [21, 5, 0]),
        ("21,1461,0\n14,900,1", "looks like days", {"followup_years": {"unit": "days"}}, [21, 4, 0]),
        ("21,120,0\n14,30,1", "looks like months", {"followup_years": {"unit": "months"}}, [21, 10, 0]),
        ("21,36,0\n14,3,1\n9,8,0", "like months", {"followup_years": {"unit": "months"}}, [21, 3, 0]),
        ("21,5,2\n14,3,1", "has the codes 1, 2", {"metastasis": {"codes": {1: "no", 2: "yes"}}}, [21, 5, 1]),
        ("21,5,\n14,3,1", "an empty cell mean", {"metastasis": {"codes": {"": "no"}}}, [21, 5, 0]),
        ("99,5,0\n99,3,1\n14,2,1", "99, which may be a code", {"diameter_mm": {"missing": [99]}}, [14, 2, 1]),
        (
            "99,5,0\n99,3,1\n14,2,1",
            "may be a code",
            {"diameter_mm": {"codes": {99: "as written"}}},
            [99, 5, 0],
        ),
    ],
)
def test_an_ambiguous_file_names_the_cause_and_a_mapping_settles_it(rows, cause, setting, expected):
    text = f"diameter_mm,followup_years,metastasis\n{rows}\n"
    with pytest.raises(nh.InputError, match=cause):
        read(text)
    cohort = read(text, {name: {"column": name, **given} for name, given in setting.items()})
    assert [cohort.diameter_mm[0], cohort.followup_years[0], cohort.metastasis[0]] == expected


def test_a_date_that_reads_two_ways_is_a_question():
    text = "diagnosis_date,diameter_mm,metastasis_date,last_contact_date\n03/04/2020,20,,01/01/2021\n"
    with pytest.raises(nh.InputError, match=r"'03/04/2020'.*day or the month"):
        read(text)
    days = [
        read(text, {"date_order": order}).followup_years[0] * 365.25 for order in ("day first", "month first")
    ]
    assert_allclose(days, [273, 303])


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    days = pd.date_range("2010-03-02", periods=20)
    cells = [day.replace(month=day.day, day=3) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]
    table = pd.DataFrame({"diagnosis_date": cells, "diameter_mm": 20, "metastasis_date": "2015-01-20"})
    with pytest.raises(nh.InputError, match="swapped their day and month"):
        nh.read_cohort(table, {"rules": {"study_end": "2020-01-01"}})


@pytest.mark.parametrize("unit", [None, "mm", "cm"])
@pytest.mark.parametrize("code", ["999", "999.0", "0999", "999,0", "888", "0", "-9"])
def test_a_code_never_becomes_a_size(code, unit):
    text = f"diameter_mm;followup_years;metastasis\n{code};5;0\n14;3;1\n"
    cohort = read(text, {"diameter_mm": {"column": "diameter_mm", "unit": unit}})
    assert len(cohort) == 1 and cohort.exclusions[0].counts == {"size missing": 1}


CELLS = ["", "NA", "1", "0", "7.5", "-3", "350", "abc", "1 2", "2 1", "inf", "=1+1", "screen", "unknown"]


@settings(max_examples=20)
@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=7, max_size=7), min_size=1, max_size=6))
def test_every_row_is_kept_or_listed_once_and_what_is_kept_is_sound(rows):
    names = HEADER.split(",")[1:-1]
    good = ["20", "5", "0", "screen", "", "", ""]
    messy = [[*good[:i], cell, *good[i + 1 :]] for row in rows for i, cell in enumerate(row)]
    frame = pd.DataFrame([*[good] * 400, *rows, *messy], columns=names).assign(
        id=lambda table: table.index + 1
    )
    review = nh.review_cohort(frame)
    while review.cohort is None:
        question = review.proposal.questions[0]
        review = nh.review_cohort(
            frame, review.proposal.mapping.with_setting(question.path, next(iter(question.choices.values())))
        )
    cohort, flow = review.cohort, review.cohort.exclusions[0].flow()
    excluded = problem_rows(cohort.exclusions).query("action == 'excluded'")
    assert sorted([*cohort.columns.id, *excluded.row]) == frame.id.tolist()
    assert flow.excluded.sum() == len(excluded) and flow.remaining.iloc[[0, -1]].tolist() == [
        len(frame),
        len(cohort),
    ]
    for row in range(400, len(cohort)):
        episodes = [
            pair
            for pair in zip(cohort.therapy.start[row], cohort.therapy.stop[row], strict=True)
            if pair[0] >= 0
        ]
        nh.Patient(cohort.diameter_mm[row], filter(np.isfinite, cohort.screens_years_before[row]), episodes)
        assert 0 <= cohort.followup_years[row] <= 100


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("5,about 20,5,0,,,,,", "size unreadable"),
        ("5,2 in,5,0,,,,,", "size unreadable"),
        ("5,350,5,0,,,,,", "size outside 0.5 to 300 mm"),
        ("5,20,-2,0,,,,,", "follow-up negative"),
        ("5,20,5,,,,,,", "metastasis status missing"),
        ("5,20,5,0,screen,0 2,,,", "a screen not between 0 and 100 years before diagnosis"),
        ("5,20,5,0,,,0 2,3 4,", "therapy episodes overlap"),
        ("5,20,5,0,,,2,1,", "therapy does not stop after it starts"),
        ("5,20,5,0,,,,1,", "a therapy stop without a start"),
        ("5,20,5,0,,,unknown,,", "therapy times unknown"),
        ("5,20,5,5,0,,,,,North", "more or fewer cells than the header"),
        ("5,20,5", "more or fewer cells than the header"),
        ("Total,81.5,24.75,1,,,,,", "a row of totals"),
        (BODY.splitlines()[0], "an exact copy of an earlier row"),
    ],
)
def test_a_bad_row_is_listed_with_its_number(row, reason):
    cohort = read(f"Title\n{CLEAN}{row}\n")
    assert problem_rows(cohort.exclusions)[["row", "reason"]].to_numpy().tolist() == [[7, reason]]
    assert_is_clean(cohort, excluded=1)


def test_zeros_for_start_and_stop_mean_untreated():
    cohort = read(CLEAN.replace("symptomatic,,,,", "symptomatic,,0,0,"))
    assert len(cohort) == 4 and np.isnan(cohort.therapy.start[1]).all()


def test_metastases_just_after_rounded_stops_do_not_silently_count_as_off_therapy(stockholm):
    original = nh.simulate(stockholm, 1500, seed=1)
    stops = np.minimum(original.therapy.stop[:, 0], original.followup_years).round(2)
    table = nh.cohort_table(original).assign(therapy_stop_years=stops)
    [question] = nh.review_cohort(table).proposal.questions
    assert question.path == ("rules", "lag_days")

    def events_on_therapy(cohort):
        return nh.spell_table(cohort).query("on_therapy == 1").event.sum()

    as_written, lasting = (nh.read_cohort(table, {"rules": {"lag_days": days}}) for days in (0, 2))
    assert events_on_therapy(as_written) < events_on_therapy(lasting) == events_on_therapy(original)


def test_repeated_ids_that_disagree_are_excluded_unless_the_rules_keep_them():
    text = CLEAN + "1,20,5,0,,,,,North\n"
    assert read(text).columns.id.tolist() == [2, 3, 4]
    assert len(read(text, {"rules": {"repeated_ids": "keep"}})) == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,town\nAda,Lund\n", "has no column 'diameter_mm'"),
        (
            "diameter_mm,followup_years,metastasis\n,5,1\n",
            r"No row is left.*In row 2, 'diameter_mm' is empty",
        ),
        ("diameter_mm,Diameter mm,diameter_mm,followup_years,metastasis\n20,9,8,5,1\n", "two columns named"),
        (CLEAN.replace("detection", "detection_mode"), "'detection_mode' may be the detection mode"),
        (CLEAN.replace("screens_years_before", "screens"), "'screens' may be the negative screens"),
        (CLEAN.replace("5.25", "36"), "'therapy_stop_years' reaches 36, which looks like months"),
        (CLEAN.replace("4 2.5", "48 24").replace(",1,0.125", ",12,0.125"), "reaches 48, .* like months"),
        ("diameter_mm,followup_years,metastasis\n" + "1.8,5,0\n18,5,0\n25,5,1\n" * 11, "some were in cm"),
        (CLEAN.replace("therapy_stop_years", "other"), "no column 'therapy_stop_years'"),
        (CLEAN.replace("4 2.5", " ".join(map(str, range(1, 52)))), "Row 2 .* limit of 50 screens"),
        (CLEAN.replace("4 2.5", '"2,4"'), "comma may be a decimal mark"),
    ],
)
def test_a_file_that_gives_no_cohort_says_why(text, message):
    with pytest.raises(nh.InputError, match=message):
        read(text)


def test_mapped_covariates_get_standard_codes_and_keep_their_rows():
    text = "diameter_mm,followup_years,metastasis,Age,LN,ER\n20,5,1,999,2,+\n30,4,0,61,150,Negative\n"
    columns = read(text, {"age": "Age", "nodes": "LN", "er": "ER"}).columns
    assert_array_equal(columns[["age", "nodes", "er"]], [[NAN, 2, 1], [61, NAN, 0]])


def test_covariates_with_standard_names_need_no_mapping_unless_their_codes_are_unclear():
    cohort = read("diameter_mm,followup_years,metastasis,age,GRADE,er\n20,5,1,50-59,II,1\n30,4,0,60-69,3,2\n")
    assert cohort.columns.to_dict("list") == {"grade": [2, 3], "age": ["50-59", "60-69"], "er (file)": [1, 2]}
    assert "map it and its codes" in cohort.notes[0]


def test_a_time_to_metastasis_that_everyone_has_is_the_follow_up():
    cohort = nh.review_cohort(
        pd.DataFrame({"Size": 20, "Months to metastasis": [24, 60], "Metastasis": [1, 0]})
    ).cohort
    assert cohort.followup_years.tolist() == [2, 5]


def test_stata_value_labels_settle_codes(tmp_path):
    table = pd.DataFrame({"diameter_mm": [20, 99, 15], "followup_years": 5.5, "metastasis": [1, 2, 2]})
    labels = {"metastasis": {1: "Censored", 2: "Metastasis"}, "diameter_mm": {99: "Unknown"}}
    pyreadstat.write_dta(table, tmp_path / "cohort.dta", variable_value_labels=labels)
    assert nh.read_cohort(tmp_path / "cohort.dta").metastasis.tolist() == [False, True]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".dta", ".parquet"])
def test_a_written_cohort_comes_back_with_its_marks(stockholm, tmp_path, suffix):
    original = replace(nh.simulate(stockholm, 60, seed=1), endpoint="any recurrence")
    write_table(nh.cohort_table(original), tmp_path / f"ours{suffix}")
    cohort = nh.read_cohort(tmp_path / f"ours{suffix}")
    assert (cohort.label, cohort.endpoint) == (f"ours{suffix} (synthetic)", "any recurrence")
    assert not original.found_at_diagnosis.any() and not cohort.free_at_entry
    for name in ("diameter_mm", "followup_years", "metastasis", "detection", "screens_years_before"):
        assert_allclose(getattr(cohort, name), getattr(original, name), rtol=1e-15)
    assert_array_equal(
        [cohort.therapy.start, cohort.therapy.stop], [original.therapy.start, original.therapy.stop]
    )
    assert cohort.columns.equals(original.columns)


def test_spells_cover_follow_up_and_suit_a_time_varying_model(stockholm):
    assert nh.spell_table(read(CLEAN)).query("id == 3")[
        ["start", "stop", "on_therapy", "event"]
    ].to_numpy().tolist() == [
        [0, 0.5, 0, 0],
        [0.5, 2, 1, 0],
        [2, 3, 0, 0],
        [3, 6.5, 1, 1],
    ]
    cohort = nh.simulate(stockholm, 1500, seed=1)
    spells = nh.spell_table(cohort)
    assert_allclose((spells.stop - spells.start).sum(), cohort.followup_years.sum())
    whole = nh.cohort_table(cohort).query("followup_years > 0")
    split = CoxTimeVaryingFitter().fit(
        spells[["start", "stop", "event"]].assign(x=spells.diameter_mm > 15), "event"
    )
    plain = CoxPHFitter().fit(
        whole[["followup_years", "metastasis"]].assign(x=whole.diameter_mm > 15),
        "followup_years",
        "metastasis",
    )
    assert_allclose(split.params_, plain.params_, rtol=1e-3)


def test_baseline_table():
    table = nh.baseline_table(read(CLEAN)).set_index("Characteristic")
    assert table.loc["Patients"].tolist() == ["4", "1", "2", "1"]
    assert table.loc["Tumour diameter in mm, median (quartiles)", "Symptomatic"] == "24.0 (21.0–27.0)"
    assert table.loc["Had endocrine therapy, n (%)", "All"] == "3 (75.0)"


def test_a_mapping_saves_and_opens_unchanged(tmp_path):
    mapping = nh.review_cohort(
        Upload("c.csv", CLEAN.encode()), {"detection": None, "rules": {"gap_months": 6}}
    ).proposal.mapping
    mapping.save(tmp_path / "mapping.json")
    assert Mapping.of(tmp_path / "mapping.json") == mapping
    assert json.loads((tmp_path / "mapping.json").read_text())["format"] == 2


def test_codes_typed_in_one_line_keep_their_decimal_comma():
    mapping = Mapping.of({"diameter_mm": {"column": "S", "missing": "9,9, 777,888; not done"}})
    assert mapping.patients["diameter_mm"].missing == ("9,9", "777", "888", "not done")


def test_a_mapping_file_of_format_1_stays_readable():
    saved = b"""{"format": 1, "endpoint": "any recurrence", "patients": {"metastasis": "E",
        "diameter_mm": {"column": "S", "unit": "cm", "missing": [9.9]},
        "followup_years": {"column": "T", "unit": "30-day months"}}, "rules": {"supply_months": 2}}"""
    cohort = read("S,T,E\n2.3,12.175,1\n9.9,1,0\n", Upload("mapping.json", saved))
    assert (cohort.diameter_mm.tolist(), cohort.endpoint) == ([23], "any recurrence")
    assert_allclose(cohort.followup_years, [1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "damaged"),
        ('{"patients": {}}', "format number"),
        ('{"format": 3}', "has format 3"),
        ('{"format": 1, "rules": {"gap": 2}}', "rules.gap: no such setting"),
        ('{"format": 1, "rules": {"gap_months": -1}}', "greater than 0"),
        ('{"format": 1, "patients": {"size": "S"}}', "no field 'size'"),
        ('{"format": 1, "patients": {"diameter_mm": {"column": "S", "unit": "inch"}}}', "one of mm, cm"),
        ('{"format": 1, "patients": {"diameter_mm": "S"}}', "has no column 'S'"),
        ('{"format": 1, "visits": {"id": "id"}}', "needs a table of screening visits"),
    ],
)
def test_a_bad_mapping_says_what_is_wrong(content, message):
    with pytest.raises(nh.InputError, match=message):
        read(CLEAN, Upload("mapping.json", content.encode()))

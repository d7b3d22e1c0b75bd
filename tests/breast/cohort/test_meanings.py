"""A column that looks usual but means something else: by its header, its labels, or the column beside it."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nhmodel as nh
from nhmodel.breast.cohort.registry.lacking import spare_columns

YEARS = np.array([1.234, 2.71, 0.93, 1.57, 1.88, 0.41])
TABLE = pd.DataFrame({"diameter_mm": 21.0, "followup_years": YEARS, "metastasis": [1, 1, 1, 0, 0, 0]})
DATED = TABLE.assign(
    diagnosis_date=(start := pd.Timestamp("2010-01-01")),
    metastasis_date=(start + pd.to_timedelta((YEARS * 365.25).round(), "D")).where(TABLE.metastasis == 1),
)


def stata(folder, table, **labels):
    pyreadstat.write_dta(table, str(path := folder / "registry.dta"), **labels)
    return path


@pytest.mark.parametrize(
    ("time", "event", "endpoint"),
    [
        ("drfs_time", "drfs_event", "distant metastasis"),
        ("rfs_years", "Fernrezidiv", "distant metastasis"),
        ("time", "status", "distant metastasis"),
        ("rfs_years", "status", "any recurrence"),
        ("time", "Récidive", "any recurrence"),
        ("time", "DFS_status", "recurrence or death"),
        ("time", "Relapse or death", "recurrence or death"),
        ("time", "Local or distant recurrence", "any recurrence"),
        ("time", "Distant relapse (local ones ignored)", "distant metastasis"),
    ],
)
def test_the_headers_name_the_endpoint(time, event, endpoint):
    table = TABLE.set_axis(["diameter_mm", time, event], axis=1)
    assert nh.read_cohort(table, {"followup_years": time, "metastasis": event}).endpoint == endpoint


@pytest.mark.parametrize(
    ("label", "endpoint"),
    [("Distant recurrence", "distant metastasis"), ("Local or distant", "any recurrence")],
)
def test_a_label_names_the_same_endpoint_through_a_saved_mapping(tmp_path, label, endpoint):
    path = stata(tmp_path, TABLE.rename(columns={"metastasis": "relapse"}), column_labels={"relapse": label})
    review = nh.review_cohort(path)
    assert review.cohort.endpoint == nh.read_cohort(path, review.proposal.mapping).endpoint == endpoint


def test_a_column_that_states_the_endpoint_outranks_the_headers_and_is_not_spare():
    table = TABLE.set_axis(["diameter_mm", "rfs_years", "event"], axis=1).assign(endpoint="bone metastasis")
    review = nh.review_cohort(table.assign(synthetic=1, ward=3))
    assert review.cohort.endpoint == "bone metastasis"
    assert spare_columns(review.proposal.tables["patients"], review.proposal.mapping) == ["ward"]


def test_a_mapping_of_format_1_gives_the_cohort_of_its_time(tmp_path):
    table = pd.DataFrame({"diameter_mm": ["21", ">50"] * 40, "followup_years": np.arange(80) % 7 + 1})
    table = table.assign(DFS=1, nodes="4+", case_weight=2, entry_years=3)
    cohort = nh.read_cohort(table, {"format": 1, "metastasis": "DFS", "nodes": "nodes"})
    assert (len(cohort), cohort.endpoint, cohort.followup_rounding) == (40, "distant metastasis", (0, 0))
    assert not (cohort.weighted or cohort.entry_years.any() or "node_positive" in cohort.columns)
    assert any("suggest that the event is recurrence or death" in note for note in cohort.notes)
    assert any("'case_weight' is kept as" in note for note in cohort.notes)

    dated = {"format": 1, "diagnosis_date": "diagnosis_date", "metastasis_date": "metastasis_date"}
    assert not nh.read_cohort(DATED.assign(followup_years=YEARS - 0.02), dated).metastasis.any()
    labelled = stata(tmp_path, TABLE, variable_value_labels={"diameter_mm": {21: "21-50"}})
    assert nh.read_cohort(labelled, {"format": 1}).diameter_mm.tolist() == [21] * 6
    relapses = TABLE.rename(columns={"metastasis": "relapse"})
    assert nh.read_cohort(relapses, {"format": 1, "metastasis": "relapse"}).endpoint == "any recurrence"


def test_follow_up_that_runs_past_the_metastasis_is_noticed():
    assert not nh.review_cohort(DATED).cohort.notes
    to_last_contact = DATED.assign(followup_years=YEARS + 0.5 * DATED.metastasis)
    assert "'metastasis_date' disagrees with 'followup_years'" in nh.read_cohort(to_last_contact).notes[0]
    [question] = nh.review_cohort(to_last_contact).proposal.questions
    cohort = nh.review_cohort(to_last_contact, {question.path[1]: "metastasis_date"}).cohort
    assert_allclose(cohort.followup_years, YEARS, atol=1 / 365)
    assert not nh.read_cohort(to_last_contact, {"metastasis_date": None}).notes


def test_a_rounded_follow_up_does_not_censor_the_metastasis_that_ends_it():
    table = DATED.drop(columns="followup_years").assign(followup_months=np.floor(YEARS * 12))
    assert_array_equal(nh.review_cohort(table).cohort.metastasis, TABLE.metastasis == 1)


def test_a_follow_up_that_ends_on_a_date_takes_the_date_of_diagnosis():
    table = DATED.drop(columns=["followup_years", "metastasis_date"]).assign(slut="2014-01-01")
    assert nh.read_cohort(table, {"followup_years": "slut"}).followup_years.tolist() == [4] * 6


def test_survival_months_are_not_proposed_as_the_time_to_metastasis():
    [question] = nh.review_cohort(
        TABLE.rename(columns={"followup_years": "Survival months"})
    ).proposal.questions
    assert question.path == ("patients", "followup_years")


def test_classes_of_nodes_are_positive_with_no_count():
    cohort = nh.review_cohort(TABLE.assign(nodes=["0", "1-3", "4+", "pN0", "7", "many"])).cohort
    assert_array_equal(cohort.columns.nodes, [0, np.nan, np.nan, 0, 7, np.nan])
    assert_array_equal(cohort.columns.node_positive, [0, 1, 1, 0, 1, np.nan])
    assert sorted(cohort.exclusions[0].flags.values()) == [1, 2]


def test_labelled_codes_are_no_sizes_and_no_counts(tmp_path):
    sizes = {1: "≤ 1 cm", 2: "1,1 à 2 cm", 5: "> 5 cm"}
    nodes = {1: "0", 2: "1-3", 4: "10+"}
    table = TABLE.assign(diameter_mm=[*sizes] * 2, nodes=[*nodes] * 2)
    path = stata(tmp_path, table, variable_value_labels={"diameter_mm": sizes, "nodes": nodes})
    proposal = nh.review_cohort(path).proposal
    [question] = proposal.questions
    assert "1 for '0', 2 for '1-3'" in question.text
    cohort = nh.read_cohort(path, proposal.mapping.with_setting(question.path, "1 is negative"))
    assert_array_equal(np.array(cohort.diameter_limits_mm)[:, :3], [[0.5, 11, 50], [10, 20, 300]])
    assert cohort.columns.node_positive.tolist() == [0, 1, 1] * 2


def test_column_labels_give_fields_and_units(tmp_path):
    table = pd.DataFrame({"v1": 21.0, "fu": YEARS * 9, "v3": ["oui", "non"] * 3})
    labels = {"v1": "Tumour size (mm)", "fu": "Months, cut at 2 years", "v3": "Relapse"}
    path = stata(tmp_path, table, column_labels=labels)
    cohort = nh.read_cohort(path, nh.review_cohort(path).proposal.mapping)
    assert_allclose(cohort.followup_years, YEARS * 9 / 12)
    assert (cohort.endpoint, cohort.metastasis.tolist()) == ("any recurrence", [True, False] * 3)


def test_a_sheet_that_shares_a_column_with_the_patients_is_asked_about(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "registry.xlsx") as book:
        TABLE.assign(Fall=range(6)).to_excel(book, sheet_name="Basis", index=False)
        pd.DataFrame({"Fall": [1], "Tod": "2012-01-01"}).to_excel(book, sheet_name="Tote", index=False)
        pd.DataFrame({"Name": ["Fall"], "Text": "Nummer"}).to_excel(book, sheet_name="Codes", index=False)
    [question] = nh.review_cohort(path).proposal.questions
    assert question.path == ("tables", "registry.xlsx [Tote]")

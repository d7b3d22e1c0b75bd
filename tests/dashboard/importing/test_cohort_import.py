"""The upload, the picker and the Data view, without a browser."""

import base64
import io

import pandas as pd
import pytest

from dashboard.forms.upload import FileUpload
from dashboard.settings import Settings
from nhmodel.tables.source import Upload
from tests.dashboard.waiting import downloaded, go, opened, reloaded, shown

STANDARD = Upload("ours.csv", b"diameter_mm,followup_years,metastasis\n21,5,1\n999,4,0\n14,3,0\n")
IN_CM = Upload("cm.csv", b"Size,Follow-up (months),Event\n2.1,24,1\n1.5,60,0\n")


def send(upload, name, *chunks):
    for number, chunk in enumerate(chunks, 1):
        upload.receive({"name": name, "chunk": base64.b64encode(chunk), "ends_file": number == len(chunks)})
    upload.receive({"done": True})


@pytest.fixture
def session(session):
    session.open({"view": "data"})
    return session


def test_chunks_make_a_file_and_a_name_replaces_its_namesake():
    upload = FileUpload("Tables", multiple=True)
    send(upload, "a.csv", b"12", b"34")
    send(upload, "b.csv", b"5")
    send(upload, "a.csv", b"6", b"7")
    assert upload.files == (Upload("b.csv", b"5"), Upload("a.csv", b"67"))
    upload.receive({"remove": "b.csv"})
    assert upload.files == (Upload("a.csv", b"67"),)


def test_the_server_counts_the_bytes_and_keeps_the_earlier_file():
    upload = FileUpload("Table", max_bytes=3)
    send(upload, "small.csv", b"1")
    upload.receive({"announce": [["large.csv", 4]]})
    assert "large.csv is more than the limit" in upload.__panel__().error
    send(upload, "large.csv", b"12", b"34")
    assert upload.files == (Upload("small.csv", b"1"),)


def test_nothing_is_taken_when_uploads_are_off(monkeypatch):
    monkeypatch.setattr("dashboard.forms.upload.settings", lambda: Settings(uploads=False))
    send(upload := FileUpload("Table"), "a.csv", b"1")
    assert upload.files == () and "turned uploads off" in upload.__panel__().closed_because


def in_use(session):
    """The cohort that the other views would take."""
    shown(session)
    imports = session.workspace.imports
    return imports.cohort if imports.confirmed and session.workspace.following["cohort"] == "file" else None


def answer(session, form, key, text=""):
    shown(session)
    form.enter(key, text)
    shown(session)


def test_a_saved_file_is_known_by_its_kind_wherever_it_is_dropped(stockholm):
    upload = FileUpload("Table")
    upload.receive(
        {"name": "fit.json", "chunk": base64.b64encode(stockholm.to_json().encode()), "ends_file": True}
    )
    assert upload.files == () and "is a saved model. Load it under" in upload.__panel__().error


def test_a_standard_table_is_used_at_once_and_its_rows_stay_out_of_the_browser(session):
    view = session.pane.view
    view.tables.files = (STANDARD,)
    assert "2 of 3 patients" in shown(session) and len(in_use(session)) == 2
    assert session.tab["query"] == "view=data&look=" and session.tab["uploads"]
    assert "999" not in session.saved + str(session.tab)
    problems = pd.read_csv(io.StringIO(downloaded(session, "Problem rows")))
    assert problems[["row", "value"]].to_numpy().tolist() == [[3, 999]]
    view.tables.files = ()
    assert in_use(session) is None and not session.tab["uploads"]


def test_proposed_columns_wait_for_answers_and_confirmation(session):
    view = session.pane.view
    view.tables.files = (IN_CM,)
    assert "1 question open" in shown(session) and "looks like cm" in view.columns.html
    answer(session, view.columns, "patients/diameter_mm/unitquestion", "cm")
    assert in_use(session) is None
    answer(session, view.columns, "confirm")
    assert in_use(session).diameter_mm.tolist() == [21, 15]
    answer(session, view.settings, "rules/gap_months", "-1")
    assert "greater than 0" in view.columns.html and in_use(session) is not None
    saved = Upload("mapping.json", downloaded(session, "Mapping").encode())
    answer(session, view.columns, "patients/metastasis", "(not used)")
    assert in_use(session) is None
    view.mapping_file.files = (saved,)
    assert in_use(session).followup_years.tolist() == [2, 5]

    go(session, "goodness-of-fit").picker.upload.files = (STANDARD,)  # a new file gets a new proposal
    assert in_use(session).diameter_mm.tolist() == [21, 14]


def test_a_corrected_file_keeps_the_settings_that_still_apply_also_after_a_reload(session):
    view = session.pane.view
    view.tables.files = (IN_CM,)
    answer(session, view.columns, "patients/diameter_mm/unitquestion", "cm")
    answer(session, view.columns, "patients/metastasis", "Event")
    answer(session, view.settings, "rules/gap_months", "7")
    go(session, "goodness-of-fit")

    session = reloaded(session)
    assert "Give the file again" in shown(session) and not session.pane.results.charts
    view = go(session, "data")
    assert "settings for cm.csv are kept" in shown(session)
    view.tables.files = (
        Upload("cm.csv", IN_CM.data.replace(b"2.1", b"2.4").replace(b"Event", b"metastasis")),
    )
    answer(session, view.columns, "confirm")
    assert in_use(session).diameter_mm.tolist() == [24, 15]
    assert '"gap_months": 7' in downloaded(session, "Mapping")


def test_a_column_of_hers_stays_out_of_the_address_and_outlasts_a_reload():
    rows = b"".join(b"%d,%.2f,%d,Dr %c\n" % (10 + n, 1 + 0.13 * n, n % 2, 65 + n % 3) for n in range(60))
    file = Upload("ours.csv", b"diameter_mm,followup_years,metastasis,surgeon\n" + rows)
    session = opened("view=goodness-of-fit&model=cahres")
    session.pane.view.picker.upload.files = (file,)
    shown(session)
    session.pane.view.strata = "surgeon"
    before = shown(session)
    assert "surgeon" not in session.tab["query"] and "cannot hold your file" in session._link()["message"]
    session = reloaded(session)
    session.pane.view.picker.upload.files = (file,)
    assert shown(session) == before and session.pane.view.strata == "surgeon"
    session.pane.view.cohort = "simulated?model=cahres&patients=300&seed=1"  # whose columns are not known yet
    assert "surgeon" not in session.tab["query"]
    session.close()


def test_the_encoding_is_a_question_and_reset_clears_a_refusal(session):
    view = session.pane.view
    view.tables.files = (Upload("old.csv", STANDARD.data.replace(b"999", "okänd".encode("cp1252"))),)
    assert "1 question open" in shown(session) and "give its encoding" in view.columns.html
    answer(session, view.columns, "encodingquestion", "Windows, Western (cp1252)")
    assert len(in_use(session)) == 2
    view.tables.files = (Upload("old.rds", b"R"),)
    assert "does not read" in shown(session)
    session.act("reset")
    assert session.pane.error is None and view.tables.files == ()


def test_own_files_end_a_rehearsal_and_other_views_follow(session):
    view = session.pane.view
    view.settings.enter("rehearse")
    assert in_use(session).synthetic and in_use(session).therapy is not None and not session.tab["uploads"]
    send(view.tables, STANDARD.name, STANDARD.data)
    assert view.tables.files == (STANDARD,) and not in_use(session).synthetic
    assert go(session, "fit").chosen_cohort().name == "ours.csv"
    session.pane.view.cohort = "example"
    assert go(session, "goodness-of-fit").chosen_cohort().synthetic

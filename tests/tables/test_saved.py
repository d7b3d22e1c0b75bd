import json
from dataclasses import dataclass, replace
from itertools import permutations
from typing import ClassVar

import pytest
from pydantic import BaseModel

import nhmodel as nh
from nhmodel.breast.cohort.registry.mapping import Mapping
from nhmodel.breast.model.model import Model
from nhmodel.breast.studies.results import SHIPPED_FOLDER, Study
from nhmodel.forecast.parameter_set import load_parameter_set
from nhmodel.tables.saved import FileKind, Savable, kind_of

OPENERS = {
    "model": nh.load_model,
    "study": nh.load_study,
    "refitted Oxford model": nh.load_oxford,
    "parameter set": load_parameter_set,
    "mapping": lambda path=None: Mapping.of(path),
}
KIND = FileKind(
    "ruler",
    "",
    1000,
    (lambda fields: {"cm": fields["inches"] * 2.54}, lambda fields: {"mm": fields["cm"] * 10}),
)


@dataclass
class Ruler(Savable):
    file_kind: ClassVar[FileKind] = KIND
    mm: float


class PydanticRuler(Savable, BaseModel):
    file_kind: ClassVar[FileKind] = KIND
    mm: float


@pytest.mark.parametrize("ruler", [Ruler, PydanticRuler])
def test_a_file_of_any_format_passes_through_the_later_migrations(ruler):
    for fields in ({"format": 1, "inches": 1}, {"format": "2", "cm": 2.54}, {"format": 3, "mm": 25.4}):
        opened = ruler.from_json(json.dumps(fields))
        assert json.loads(opened.to_json()) == {"format": 3, "mm": 25.4}


@pytest.mark.parametrize("ruler", [Ruler, PydanticRuler])
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"format": 4, "mm": 1}, "has format 4.*up to format 3"),
        ({"format": [1], "mm": 1}, r"has format \[1\]"),
        ({"format": 1, "mm": 1}, "damaged ruler file. It has no 'inches'"),
        ({"format": 1, "inches": None}, "damaged ruler file. It is not in format 1"),
        ({"format": 3, "mm": 1, "cm": 1}, "damaged ruler file. cm: no such setting"),
    ],
)
def test_a_file_that_fits_no_format_is_refused(ruler, fields, message):
    with pytest.raises(nh.InputError, match=message):
        ruler.from_json(json.dumps(fields))


def test_the_model_in_a_study_is_migrated_once(monkeypatch):
    def renamed(fields):
        return fields | {"name": fields["name"] + "+"}

    before = nh.load_study("recovery")
    kind = replace(Model.file_kind, migrations=(*Model.file_kind.migrations, renamed))
    earlier = [(SHIPPED_FOLDER / "recovery.json").read_bytes(), before.to_json()]
    monkeypatch.setattr(Model, "file_kind", kind)
    for content in earlier:
        study = Study.from_json(content)
        assert study.truth.name == before.truth.name + "+"
        assert Study.from_json(study.to_json()) == study


def test_each_kind_is_told_and_named_where_another_is_wanted(tmp_path):
    for kind, opener in OPENERS.items():
        opener().save(path := tmp_path / f"{kind}.json")
        assert kind_of(path.read_bytes()) == kind
        assert opener(path) == opener()
    for found, wanted in permutations(OPENERS, 2):
        with pytest.raises(nh.InputError, match=f"is a {found} file, not a {wanted} file"):
            OPENERS[wanted](tmp_path / f"{found}.json")


@pytest.mark.parametrize(
    "content", [b"", b"\xff\x00", b"[1]", b'{"links": []}', b'{"format": 1}', b"[" * 9999]
)
def test_other_content_is_of_no_kind(content):
    assert kind_of(content) is None


def test_a_shipped_file_opens_by_its_name_and_any_other_by_its_path():
    shipped = (["recovery"], SHIPPED_FOLDER)
    study = Study.named("recovery", *shipped)
    assert Study.named("recovery", *shipped) is study
    assert Study.named(SHIPPED_FOLDER / "recovery.json", *shipped).label == study.label
    with pytest.raises(nh.InputError, match=r"There is no study 'other'\. Give recovery or a study file's"):
        Study.named("other", *shipped)

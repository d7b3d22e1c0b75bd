"""A mapping: which column holds what, in which unit and codes, and by which rules. Saved as JSON."""

import re
from collections.abc import Mapping as AnyMapping
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from nhmodel.breast.cohort.registry.fields import FIELDS, ROLES, Role
from nhmodel.breast.cohort.registry.rules import Rules
from nhmodel.breast.cohort.words import EXACT, rounding_of, rounding_text
from nhmodel.errors import InputError
from nhmodel.tables.cells import header_key, quoted
from nhmodel.tables.dates import DateOrder, typed_date
from nhmodel.tables.mapping import Column, changed
from nhmodel.tables.saved import Fields, FileKind, Savable, described
from nhmodel.tables.source import Upload, load
from nhmodel.tables.table import Decimal

MAX_BYTES = 1_000_000

Columns = dict[str, Column | None]  # by field; None says that the field is not to be read


def _with_the_first_defaults(fields: Fields) -> Fields:
    """Format 1 meant these rules where it stated none, took nodes as a count, and knew fewer fields."""
    rules = {
        "local_recurrence": "exclude",
        "classes": "unreadable",
        "past_followup": "censor",
        "lag_for": "metastases",
        "supply_from": "collections",
        "drug_codes": ["L02BA01", "L02BG", "tamoxifen", "anastrozol", "letrozol", "exemestan"],
    }
    fields = _nested(fields, "The mapping")
    patients = fields.get("patients", {})
    if nodes := patients.get("nodes"):
        patients = patients | {"nodes": Column.model_validate(nodes).model_dump() | {"unit": "count"}}
    unread = dict.fromkeys(
        ["entry_years", "case_weight", *["therapy_drug"] * ("therapy_start_years" in patients)]
    )
    events = filter(None, map(patients.get, ("metastasis", "metastasis_date")))
    words = " ".join(header_key(Column.model_validate(each).column) for each in events)
    any_kind = re.search("relapse|recurr|rfs", words) and not re.search("distant|metasta", words)
    return {"followup_rounding": EXACT, **fields} | {
        "endpoint": fields.get("endpoint") or ("any recurrence" if any_kind else ""),
        "rules": rules | fields.get("rules", {}),
        "patients": unread | patients,
    }


class Mapping(BaseModel, Savable):
    """What is left out is filled in where the file leaves no doubt. A mapping holds no patient rows.

    `tables` gives a table's role by its name, where its columns do not tell.

    >>> Mapping.of({"diameter_mm": {"column": "SIZE", "unit": "cm"}}).patients["diameter_mm"].unit
    'cm'
    """

    model_config = ConfigDict(frozen=True, extra="forbid")
    file_kind: ClassVar[FileKind] = FileKind("mapping", "", MAX_BYTES, (_with_the_first_defaults,))

    endpoint: str | None = None  # "" takes none from the headers
    excludes_metastasis_at_diagnosis: bool | None = None
    followup_rounding: str | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    tables: dict[str, Literal[Role, "ignored"]] = {}
    patients: Columns = {}
    visits: Columns = {}
    dispensings: Columns = {}
    deaths: Columns = {}
    rules: Rules = Rules()

    @classmethod
    def of(cls, source: "MappingSource") -> "Mapping":
        """A mapping from a file, or from a dict, which may name the patients' fields at its top level."""
        if isinstance(source, Mapping):
            return source
        if source is None or isinstance(source, AnyMapping):
            given = {"format": cls.file_kind.format, **(source or {})}
            return _validated(cls.file_kind.migrated(given, "The mapping"), "The mapping")
        file = load(source)
        given = cls.file_kind.opened(file.data, file.name)
        return _validated(given, f"The mapping {file.name}")

    def columns(self, role: Role) -> dict[str, Column]:
        return {name: column for name, column in getattr(self, role).items() if column}

    def with_setting(self, path: Sequence[str], value: Any) -> "Mapping":
        """A copy with one setting changed, such as ("patients", "diameter_mm", "unit")."""
        return _validated(changed(self.model_dump(), path, value), "The mapping")

    def file_fields(self) -> Fields:
        """Every rule is written out, so that the file keeps its meaning if a default changes."""
        stated = self.model_dump(mode="json", exclude_defaults=True)
        return stated | {"rules": self.rules.model_dump(mode="json")}

    @field_validator("followup_rounding", mode="before")
    @classmethod
    def _rounding(cls, given: Any) -> Any:
        if (
            isinstance(given, list | tuple)
            and [isinstance(each, int | float) for each in given] == [True] * 2
        ):
            given = rounding_text((given[0], given[1]))
        if given is not None and rounding_of(str(given)) is None:
            raise ValueError(
                f"{quoted(given)} must be 'exact', a step and way such as 'months down' or 'years nearest', "
                "or the two numbers of years by which a true time may be earlier and later"
            )
        return given

    @model_validator(mode="after")
    def _known(self) -> "Mapping":
        for role in ROLES:
            for name, column in getattr(self, role).items():
                _check_column(role, name, column)
        return self


MappingSource: TypeAlias = Mapping | AnyMapping[str, Any] | str | Path | Upload | None


def _nested(given: Fields, name: str) -> Fields:
    """The settings, with the patients' fields moved from the top level to their place."""
    flat = {key: value for key, value in given.items() if key in FIELDS["patients"]}
    if flat and "patients" in given:
        raise InputError(f"{name} names {', '.join(flat)} outside 'patients'. Move it inside.")
    return {key: given[key] for key in given if key not in flat} | ({"patients": flat} if flat else {})


def _validated(given: Fields, name: str) -> Mapping:
    given = _nested(given, name)
    if isinstance(rules := given.get("rules"), dict) and isinstance(end := rules.get("study_end"), str | int):
        end = typed_date(str(end), "The end of the study", given.get("date_order"))
        given["rules"] = rules | {"study_end": end}
    try:
        return Mapping.model_validate(given)
    except ValidationError as error:
        raise InputError(f"{name} cannot be used. {described(error)}.") from None


def _check_column(role: Role, name: str, column: Column | None) -> None:
    if (field := FIELDS[role].get(name)) is None:
        raise ValueError(f"{role} has no field {quoted(name)}. Its fields are {', '.join(FIELDS[role])}")
    if column:
        column.check(name, field.units, field.code_meanings)

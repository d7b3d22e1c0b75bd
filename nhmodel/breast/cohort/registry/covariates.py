"""The covariates that models know, as numbers."""

import re

import numpy as np

from nhmodel.breast.cohort.registry.columns import MappedTable
from nhmodel.breast.cohort.registry.fields import COVARIATES
from nhmodel.breast.cohort.registry.units import NODE_STATUS
from nhmodel.errors import InputError
from nhmodel.tables.cells import code_key

_SOME_NODES = re.compile(r"[1-9]\d?(\+|ormore|([-–]|to)\d\d?)|>\d\d?|(>=|≥)[1-9]\d?")  # without spaces


def read_covariates(patients: MappedTable) -> dict[str, np.ndarray]:
    """The mapped covariates. A bad value is missing, and its row stays."""
    covariates, classed = {}, _node_classes(patients)
    for name, field in COVARIATES.items():
        if name in patients:
            cells, (low, high) = patients.cells(name), field.limits
            outside = ((cells.values < low) | (cells.values > high)) & (field.kind == "number")
            bad = (cells.unreadable | outside) & (np.isnan(classed) | (name != "nodes"))
            patients.flag(bad, f"{field.label.lower()} impossible, taken as missing", name)
            covariates[name] = np.where(outside, np.nan, cells.values)
    if "nodes" in patients and (unit := patients.columns["nodes"].unit) in NODE_STATUS:
        status = covariates.pop("nodes")
        covariates.setdefault(
            "node_positive", np.where(np.isnan(status), classed, status != NODE_STATUS[unit])
        )
    elif not np.isnan(classed).all():
        patients.flag(classed == 1, "nodes given as a class, taken as positive with no count", "nodes")
        nodes = covariates["nodes"] = np.where(classed == 0, 0, covariates["nodes"])
        positive = np.where(np.isnan(nodes), classed, nodes > 0)
        stated = covariates.get("node_positive", positive)
        covariates["node_positive"] = np.where(np.isnan(stated), positive, stated)
    if patients.rules.er_status == "positive":
        if "er" not in covariates:
            raise InputError(
                "The rules keep only ER-positive patients, but no column is mapped to er. Map one."
            )
        patients.exclude(covariates["er"] != 1, "not known to be ER-positive", "er")
    return covariates


def _node_classes(patients: MappedTable) -> np.ndarray:
    """Where `nodes` holds no count: 1 for a class such as 1-3, 4+ or pN1, 0 for N0, and otherwise NaN."""
    if not (uncounted := patients.cells("nodes").unreadable).any() or patients.rules.classes != "read":
        return np.full(len(uncounted), np.nan)
    index, texts = patients.table.distinct(patients.columns["nodes"].column)
    status = COVARIATES["node_positive"]
    keys = [code_key(text[:30]).replace(" ", "") for text in texts.to_pylist()]
    words = ["yes" if _SOME_NODES.fullmatch(key) else status.words.get(key, "") for key in keys]
    return np.where(uncounted, np.array([status.meanings.get(word, np.nan) for word in words])[index], np.nan)

"""A model's values, what they mean in clinical terms, and what editing them has changed."""

import numpy as np

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import NEUTRAL, OPTIONAL, PARAMETERS
from nhmodel.breast.model.patient import Patient
from nhmodel.breast.model.screening import regular_screens
from nhmodel.breast.predict import caveats
from nhmodel.breast.predict.as_taken import as_taken
from nhmodel.breast.predict.curves import curves
from nhmodel.errors import InputError
from nhmodel.report.fit.estimates import doubling_table, sensitivity_table
from nhmodel.report.model.about import values_table
from nhmodel.report.parts.chart import BLUE, GREY, Axis, Chart, Line
from nhmodel.report.parts.content import Block, Table, Text
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.timeline import years_axis
from nhmodel.report.parts.wording import cell, model_label
from nhmodel.stats.delta import interval

QUESTION = "Which values does the model use?"

_YEARS = np.linspace(0, 20, 81)


def parameters_report(model: Model, unedited: Model | None = None) -> Report:
    """The values of `model`. One patient's curve shows how it differs from the `unedited` one, if given."""
    changes = [
        f"{(PARAMETERS | model.declared)[name].label} is {cell(float(model[name]))}"
        + (
            f", not {cell(float(unedited[name]))}"
            if unedited and name in {*unedited.declared, *NEUTRAL}
            else ""
        )
        for name in model.edited
    ]
    blocks: list[Block] = [_example(model, unedited if changes else None), _mechanisms(model)]
    blocks += [doubling_table(model), sensitivity_table(model)] if model.takes_screening else []
    blocks += [
        Table.of("Each value and its source", values_table(model)),
        Text("About this model", [model.description, f"It describes: {model.population}."]),
    ]
    return Report(
        question=QUESTION,
        answer=f"Your model is now an edited {model.name}. {'. '.join(changes)}."
        if changes
        else f"Your model is {model.name}, with none of its {len(model.declared)} values edited.",
        labels=[model_label(model)],
        warnings=caveats.model_caveats(model),
        blocks=blocks,
        limits=[
            "The values were estimated together, so a model with one of them changed may fit no real cohort.",
            caveats.INTERVALS,
        ],
        data=lambda: values_table(model),
    )


def _mechanisms(model: Model) -> Table:
    optional = OPTIONAL.values()
    columns: dict[str, list] = {
        "Mechanism": [each.name.capitalize() + " (ours)" * each.ours for each in optional],
        "In this model": [each in model.mechanisms for each in optional],
        "Set by": [
            "; ".join(f"{PARAMETERS[name].label}: {cell(float(model[name]))}" for name in each.neutral)
            for each in optional
        ],
    }
    caption = (
        "A value above 0 adds its mechanism, whose other values then start at usual ones, which are assumed. "
        "With all of these at 0, the mechanism goes. Ours are in neither paper."
    )
    return Table("Mechanisms that a model may have", columns, caption)


def _example(model: Model, unedited: Model | None) -> Block:
    patient = Patient(
        20,
        regular_screens("symptomatic") if model.takes_screening else None,
        [(0, 5)] if model.takes_therapy else (),
        {item.column: item.typical for item in model.inputs},
    )
    try:
        free = interval(curves(model, [patient]).survival(_YEARS)[:, 0], "logit")
    except InputError as error:
        return Text("These values give no prediction", [str(error)], tone="warning")
    name = "edited" if model.edited else "this model"
    lines = [Line(name.capitalize(), _YEARS, *(100 * np.array(free)), colour=BLUE, tag=name)]
    if unedited is not None:
        before = 100 * curves(unedited, [as_taken(unedited, patient)]).survival(_YEARS)[0, 0]
        lines.append(Line("Unedited", _YEARS, before, colour=GREY, dash="dashed", tag="unedited"))
    return Chart(
        "What the values mean for one patient",
        years_axis(_YEARS[-1]),
        Axis("Free of metastasis (%)", (None, 100)),
        lines,
        f"{patient.describe()}.",
        extrapolated_from=model.followup_years,
        height=300,
    )

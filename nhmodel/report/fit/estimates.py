"""A fit: its estimates, diagnostics and overlays, and the command that reproduces it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

import nhmodel
from nhmodel.breast.assess.assessment import Assessment, assess
from nhmodel.breast.cohort.cohort import Cohort
from nhmodel.breast.fit.derived import doubling_times, sensitivities
from nhmodel.breast.fit.fitting import fit_with
from nhmodel.breast.fit.notes import plan_notes
from nhmodel.breast.fit.options import FitOptions
from nhmodel.breast.fit.plan import FitPlan
from nhmodel.breast.fit.result import Fit
from nhmodel.breast.model.covariates import SHIFTED
from nhmodel.breast.model.elimination import SHARES
from nhmodel.breast.model.model import Model
from nhmodel.breast.model.slowing import SLOWING
from nhmodel.breast.predict import caveats
from nhmodel.report.assessment import evidence, finding
from nhmodel.report.fit.effects import effects, p_text, ratios_caption
from nhmodel.report.parts.content import Block, Table, Text
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.wording import cell, counted, fixed, model_label, with_interval
from nhmodel.stats.mle import Progress
from nhmodel.stats.parameters import Parameter

QUESTION = "What does this cohort say about the model's parameters?"

_LIMITS = (
    "Intervals are 95%, and symmetric on each parameter's fitting scale. With few events, prefer profile "
    "or bootstrap intervals.",
    "A model fits the cohort that it was fitted to better than a new one.",
    "Log-likelihoods and AICs compare only fits to the same patients.",
)
_FINDINGS = {
    "therapy_slowing": ("On therapy, metastases take {} times as long to grow", "", 2),
    "tamoxifen_share": ("Tamoxifen can eliminate {} of metastases", "%", 0),
    "inhibitor_share": ("An aromatase inhibitor can eliminate {}", "%", 0),
    "dormant_ratio": ("For each growing metastasis, {} lie dormant", "", 2),
}
_TYPICAL = "Covariates are at typical values."
_CONFOUNDING = (
    "The therapy effect is causal only if the model is right, and if nothing else decides both who is "
    "treated and who relapses."
)


def fit_report(
    result: Fit,
    assessment: Assessment | None = None,
    analyses: Sequence[Block] = (),
    reproduce: Text | None = None,
) -> Report:
    """The estimates of a fit, or why it has none. `analyses` are the blocks of any further inference."""
    sound = result.has_estimates
    therapy, start = bool({"therapy_slowing", *SHARES} & set(result.free)), result.plan.start
    ours = [text for each in start.mechanisms if each.ours for text in each.story.values()]
    blocks: list[Block] = (
        [_estimates(result), *analyses, *effects(result.model), *_clinical_terms(result)] if sound else []
    )
    blocks += [
        Text("What the fit assumed", items=[*result.notes, *result.cohort.notes]),
        *_held(result.plan),
        _diagnostics(result),
    ]
    blocks += [_correlations(result)] if sound and len(result.free) > 1 else []
    if assessment is not None:
        blocks += [
            Text("Goodness of fit, by tumour size", [finding(assessment), *[caveats.NOT_CAUSAL] * therapy]),
            *evidence(assessment),
        ]
    return Report(
        question=QUESTION,
        answer=_answer(result),
        labels=[*([model_label(result.model)] if sound else []), *_sources(result.plan)],
        warnings=[] if result.converged or not sound else [result.message],
        blocks=[*blocks, *([reproduce] if reproduce else [])],
        limits=[
            *_LIMITS,
            *[_CONFOUNDING] * therapy,
            *(caveats.limits_on(start, "meaning") if "therapy_slowing" in result.free else []),
            *ours,
        ]
        if sound
        else [],
        data=(lambda: result.summary().reset_index()) if sound else None,
    )


def assessed_fit_report(result: Fit) -> Report:
    return fit_report(result, assessment_of(result))


def fit_and_assess(
    model: Model, cohort: Cohort, options: FitOptions, name: str, progress: Progress | None = None
) -> tuple[Fit, Assessment | None]:
    """All that `fit_report` needs computed, as one job."""
    result = fit_with(model, cohort, options, name, progress)
    if progress:
        progress(0.9, "Comparing the fit with the cohort")
    return result, assessment_of(result)


def assessment_of(result: Fit) -> Assessment | None:
    """The fitted model against its own cohort, if there are estimates and anyone was followed."""
    followed = result.cohort.followup_years.any()
    return assess(result.model, result.cohort) if result.has_estimates and followed else None


def reproduction(command: str, *needs: str) -> Text:
    return Text("To reproduce this fit", [f"With nhmodel {nhmodel.__version__}.", *needs], code=command)


def plan_report(plan: FitPlan) -> Report:
    """What a fit is about to estimate and hold."""
    cohort, names = plan.cohort, [plan.start.declared[name].label for name in plan.free]
    return Report(
        question=QUESTION,
        answer=f"Nothing is fitted yet. Press Fit to estimate {counted(len(names), 'parameter')} from "
        f"{len(cohort):,} patients, of whom {cohort.metastasis.sum():,} had {cohort.endpoint}.",
        labels=_sources(plan),
        blocks=[
            Text("To be estimated", items=names),
            *_held(plan),
            Text("The fit will assume", items=[*plan_notes(plan), *plan.cohort.notes]),
        ],
    )


def limits_text(lower: float, upper: float) -> str:
    """
    >>> limits_text(-4.8831, -4.5651), limits_text(2.0, float("inf"))
    ('−4.88 to −4.57', '2.00 or more')
    """
    low, high = ("not found" if np.isnan(limit) else figures(limit) for limit in (lower, upper))
    if np.isinf(lower):
        return "any value" if np.isinf(upper) else f"up to {high}"
    if np.isinf(upper):
        return f"{low} or more"
    return "–" if np.isnan(lower) and np.isnan(upper) else f"{low} to {high}"


def figures(value: float) -> str:
    """Three significant figures."""
    return "–" if np.isnan(value) else f"{value:z#.3g}".removesuffix(".").replace("-", "−")


def parameter_names(model: Model, names: Sequence[str]) -> list[str]:
    return [full_name(model.declared[name]) for name in names]


def full_name(parameter: Parameter) -> str:
    symbol, unit = parameter.symbol, parameter.unit
    return parameter.label + f", {symbol}" * (symbol != "γ") + f" ({unit})" * bool(unit)


def doubling_table(model: Model, caption: str = "") -> Table:
    times = doubling_times(model)
    columns = {
        "Among all tumours": times.index.str.capitalize().tolist(),
        "Days (95% interval)": _shown(times, 0),
    }
    return Table(
        "Volume doubling time", columns, f"{caption} {_TYPICAL * bool(model.covariates)}".strip(), half=True
    )


def sensitivity_table(model: Model) -> Table:
    found = sensitivities(model)
    columns = {
        "Diameter": [f"{size:g} mm" for size in found.index],
        "Found, % (95% interval)": _shown(100 * found, 1),
    }
    return Table("Screening sensitivity", columns, _TYPICAL * bool(model.covariates), half=True)


def likelihood_name(result: Fit) -> str:
    return f"{'mean ' * bool(result.plan.imputed)}{'weighted ' * result.cohort.weighted}log-likelihood"


def _answer(result: Fit) -> str:
    if not result.has_estimates:
        return f"There are no estimates. {result.message}"
    answer = (
        f"The fit {'converged' if result.converged else 'ended on a boundary'}: "
        f"{counted(len(result.optimum.names), 'parameter')} from {len(result.cohort):,} patients, "
        f"with a {likelihood_name(result)} of {fixed(result.log_likelihood)}."
    )
    table, targets = result.summary(), {covariate.target for covariate in result.model.covariates}
    for name, (sentence, unit, decimals) in _FINDINGS.items():
        if name in result.free and name not in result.optimum.at_bound:
            limits = table.loc[name]
            shown = with_interval(
                limits.estimate, limits.lower, limits.upper, unit, decimals, 100 if unit else 1
            )
            shifted = any(SHIFTED[target] == name for target in targets)
            answer += f" {sentence.format(shown)}{' at the reference values of the covariates' * shifted}."
    if result.model.takes_therapy and not {*SLOWING.names, *SHARES[:2]} & set(result.free):
        effect = SHARES[0] if SHARES[0] in result.held else SLOWING.names[0]
        answer += f" The therapy effect is borrowed from {result.plan.origin(effect)}."
    return answer


def _sources(plan: FitPlan) -> list[str]:
    return [f"Cohort: {plan.cohort.label}", f"Starting model: {plan.given.label}"]


def _estimates(result: Fit) -> Table:
    table, model = result.summary(), result.model
    columns = {
        "Parameter": parameter_names(model, table.index),
        "Estimate": table.estimate.tolist(),
        "Standard error": [figures(error) for error in table.std_error],
        "95% interval": [
            "at its limit" if np.isnan(row.lower) else limits_text(row.lower, row.upper)
            for row in table.itertuples()
        ],
    }
    if any(covariate.name in table.index for covariate in model.covariates):
        columns["Ratio (95% interval)"] = [
            "–"
            if np.isnan(row.ratio)
            else f"{figures(row.ratio)} ({limits_text(row.ratio_lower, row.ratio_upper)})"
            for row in table.itertuples()
        ]
    if table.p_value.notna().any():
        columns["p-value"] = list(map(p_text, table.p_value))
    tested = "Each p-value is Wald's, against no effect." * ("p-value" in columns)
    return Table("Estimates", columns, f"{ratios_caption(model)} {tested}".strip())


def _clinical_terms(result: Fit) -> list[Table]:
    """Those that rest on this cohort."""
    model, free, tables = result.model, set(result.free), []
    if model.takes_screening and {"gamma_shape", "gamma_rate"} & free:
        tables.append(
            doubling_table(model, "The mean is assumed, not estimated." * result.plan.equal_shape_and_rate)
        )
    if model.takes_screening and {"sensitivity_intercept", "sensitivity_slope"} & free:
        tables.append(sensitivity_table(model))
    return tables


def _shown(table: pd.DataFrame, decimals: int) -> list[str]:
    return [with_interval(middle, low, high, decimals=decimals) for middle, low, high in table.to_numpy()]


def held_at(plan: FitPlan, name: str) -> str:
    """A held value, and where it is from."""
    source = f", from {plan.origin(name)}" * (name in plan.borrowed)
    return cell(float(plan.start[name])) + source + ", with its error" * (name in plan.uncertain)


def _held(plan: FitPlan) -> list[Table]:
    names = [name for name in plan.start.declared if name in plan.held]
    columns = {
        "Parameter": parameter_names(plan.start, names),
        "Held at": [held_at(plan, name) for name in names],
        "Why": [plan.held[name] for name in names],
    }
    caption = "The intervals take these values as known" + (
        ", except those that come with their error." if plan.uncertain else "."
    )
    return [Table("Held or borrowed, not estimated", columns, caption)] if names else []


def _diagnostics(result: Fit) -> Table:
    shown = _checks(result)
    errors = "are robust (sandwich) ones" if result.cohort.weighted else "come from the observed information"
    pooled = ", pooled by Rubin's rules" * bool(result.plan.imputed)
    caption = f"Standard errors {errors}{pooled}. Integrals are checked against ones with twice the points."
    return Table("Diagnostics", {"Check": list(shown), "Result": list(shown.values())}, caption)


def _checks(result: Fit) -> dict[str, str]:
    optimum, found, cohort = result.optimum, result.search, result.cohort
    checks = {
        "Verdict": result.verdict,
        "Patients": f"{len(cohort):,}",
        "Metastases": f"{cohort.metastasis.sum():,} ({cohort.found_at_diagnosis.sum():,} at diagnosis)",
        "Parameters estimated": str(len(optimum.names)),
    }
    stopped = " where it stopped" * (result.verdict == "failed")
    checks[likelihood_name(result).capitalize() + stopped] = fixed(result.log_likelihood, 2)
    if result.has_likelihood and not stopped:
        checks["AIC"] = fixed(result.aic, 2)
    return checks | {
        "Log-likelihood left to gain": f"{optimum.remaining_gain:.1g}",
        "Steps in the last search": str(optimum.steps),
        "Largest integration error in a patient's log-likelihood": f"{found.integration_error:.1g}",
        "Largest shift of an estimate by it, in standard errors": fixed(found.integration_shift, 2),
    }


def _correlations(result: Fit) -> Table:
    matrix = result.correlations()
    names = [f"{n}. {name}" for n, name in enumerate(parameter_names(result.model, result.free), 1)]
    columns = {str(n): [fixed(r, 2) for r in matrix[name]] for n, name in enumerate(matrix, 1)}
    caption = (
        "Columns are numbered as the rows. The fitting scale is the logarithm, except for −ln η, ln(k + 1), "
        "the logit of a share, and β and the covariates as they are."
    )
    return Table("Correlations of the estimates", {"Parameter": names} | columns, caption, folded=True)

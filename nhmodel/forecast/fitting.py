"""Fit a trial: its population of tumours, each link to survival, and how well each then forecasts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from nhmodel.errors import InputError
from nhmodel.forecast import survival, tumour
from nhmodel.forecast.estimation import (
    METHODS,
    EstimationSettings,
    LinkFit,
    Method,
    fit_link,
    fit_population,
    fit_weibull,
)
from nhmodel.forecast.landmarks import WEEKS, checked_weeks, score_forecasts
from nhmodel.forecast.metrics import METRICS, checked_metric
from nhmodel.forecast.parameter_set import ParameterSet
from nhmodel.forecast.scans import Trial
from nhmodel.forecast.tumour import Population, size_cm
from nhmodel.plurals import counted
from nhmodel.shown import Shown
from nhmodel.stats.delta import Z_95, Interval
from nhmodel.stats.kaplan_meier import kaplan_meier
from nhmodel.stats.mle import Optimum, Progress
from nhmodel.stats.parameters import Parameter
from nhmodel.stats.profile import likelihood_ratio_test

LEAST_FOLLOWED, LEAST_DEATHS = 20, 10
_SOUND = ("converged", "boundary")


@dataclass(frozen=True, eq=False, kw_only=True)
class TrialFit(Shown):
    """`links` are those that could be estimated, best fitting first; `warnings` name the others.

    `tumours` is None if the population was `kept` from a parameter set. `fitted_cm` is each patient's best
    fit at her scans. `scores` are on the patients who were fitted, so they flatter a little.
    """

    shown_by = "nhmodel.report.forecast.trial:trial_report"

    trial: Trial
    method: Method
    settings: EstimationSettings
    kept: ParameterSet | None
    tumours: Optimum | None
    weibull: Optimum
    links: dict[str, LinkFit]
    fitted_cm: np.ndarray
    scores: pd.DataFrame
    warnings: tuple[str, ...]

    def parameter_set(self, metric: str | None = None) -> ParameterSet:
        """The fit, to forecast with or save; its first link is through `metric`, or the best fitting.

        Under SIM each link has its own population, so the set holds that one link.
        """
        first = self._link(metric)
        others = [fit for fit in self.links.values() if fit is not first and self.method != "sim"]
        return _parameter_set(self.trial, [first, *others], self.kept)

    def summary(self, metric: str | None = None) -> pd.DataFrame:
        """parameter, estimate, lower and upper (95%) of the population and one link, on the natural scale."""
        fit = self._link(metric)
        errors = np.full(12, np.nan)
        if self.tumours is not None:
            errors[:9] = self.tumours.std_errors
        errors[-len(fit.optimum.estimate) :] = fit.optimum.std_errors
        declared, values = (
            tumour.PARAMETERS + survival.PARAMETERS,
            np.append(fit.population.estimate, fit.link.estimate),
        )
        rows = [(p.name, *_with_limits(p, *pair)) for p, *pair in zip(declared, values, errors, strict=True)]
        rows[-1] = ("beta", fit.link.beta, *fit.beta_limits)
        return pd.DataFrame(rows, columns=["parameter", "estimate", "lower", "upper"])

    def comparison(self) -> pd.DataFrame:
        """A row for each link: β with 95% limits, its baseline, and the likelihood ratio against no link."""
        rows = []
        for metric, fit in self.links.items():
            beta, (lower, upper) = fit.link.beta, fit.beta_limits
            test = likelihood_ratio_test(self.weibull.log_likelihood, fit.log_likelihood)
            rows.append(
                {
                    "metric": metric,
                    "method": METHODS[self.method],
                    "beta": beta,
                    "lower": lower,
                    "upper": upper,
                }
                | {name: getattr(fit.link, name) for name in ("reference", "median_weeks", "shape")}
                | {"chi_square": test.statistic, "p_value": test.p_value}
            )
        return pd.DataFrame(rows)

    def survival_curves(self, metric: str | None = None) -> tuple[np.ndarray, Interval, np.ndarray]:
        """Weeks, the trial's Kaplan–Meier curve, and the model's survival averaged over its population."""
        fit, weeks = self._link(metric), np.linspace(0, self.trial.survival_weeks.max(), 100)
        patients = fit.population.unstandardised(np.random.default_rng(0).standard_normal((4, 2000)))
        expected = np.exp(-survival.cumulative_hazard(fit.link, patients, weeks)).mean(axis=1)
        return weeks, kaplan_meier(self.trial.survival_weeks, self.trial.died).at(weeks), expected

    def _link(self, metric: str | None) -> LinkFit:
        if metric is not None and metric not in self.links:
            raise InputError(f"The fit has no link through '{metric}'. Choose from {', '.join(self.links)}.")
        return self.links[metric or next(iter(self.links))]


def fit_trial(
    trial: Trial,
    metrics: Sequence[str] = tuple(METRICS),
    method: Method = "pppd",
    keep: ParameterSet | None = None,
    *,
    landmarks: Iterable[float] = WEEKS,
    windows: Iterable[float] = WEEKS,
    settings: EstimationSettings | None = None,
    progress: Progress | None = None,
) -> TrialFit:
    """Estimate the population from the scans, link each of `metrics` to survival, and score the forecasts.

    `method` is "ipp", "pppd" or "sim". With `keep`, the population is that parameter set's, and only the
    links are estimated. IPP's forecasts use each patient's best fit, and the others' her posterior.
    """
    settings, report = settings or EstimationSettings(), progress or (lambda fraction, message: None)
    chosen = [checked_metric(name) for name in dict.fromkeys(metrics)]
    landmarks, windows = checked_weeks(landmarks, "landmark", 0), checked_weeks(windows, "window", 1)
    _check_request(trial, len(chosen), method, keep)

    report(0, "Estimating the population from the scans")
    if keep is None:
        tumours = fit_population(trial, settings)
        population = _sound_population(tumours)
    else:
        tumours, population = None, keep.population
    posterior, fits = settings.draw(population, trial), []
    for done, metric in enumerate(chosen):
        report(0.25 + 0.5 * done / len(chosen), f"Linking survival to the {metric.label}")
        fits.append(fit_link(trial, population, posterior, metric, method, settings))
    warnings = [f"Population: {tumours.message}"] if tumours and not tumours.converged else []
    warnings += [
        f"Link through the {METRICS[fit.link.metric].label}{'' if _is_sound(fit) else ', left out'}: "
        f"{fit.optimum.message}"
        for fit in fits
        if not fit.optimum.converged
    ]
    if not (sound := sorted(filter(_is_sound, fits), key=lambda fit: -fit.log_likelihood)):
        raise InputError(f"No link could be estimated. {' '.join(warnings)} Try another metric or method.")

    report(0.75, "Scoring the forecasts")
    sets = (_parameter_set(trial, list(same), keep) for _, same in groupby(sound, lambda fit: fit.population))
    scores = [score_forecasts(one, trial, None, landmarks, windows, method == "ipp") for one in sets]
    return TrialFit(
        trial=trial,
        method=method,
        settings=settings,
        kept=keep,
        tumours=tumours,
        weibull=fit_weibull(trial),
        links={fit.link.metric: fit for fit in sound},
        fitted_cm=size_cm(posterior.fits.logs, trial.scans.weeks),
        scores=pd.concat(scores, ignore_index=True),
        warnings=tuple(warnings),
    )


def _check_request(trial: Trial, metrics: int, method: str, keep: ParameterSet | None) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method '{method}'. Choose from {', '.join(METHODS)}.")
    if not metrics:
        raise InputError("No size metric is chosen. Choose at least one to link to survival.")
    if keep is not None and method == "sim":
        raise InputError(
            "SIM estimates the population, so it cannot keep one. Choose IPP or PPP&D, or keep none."
        )
    if (deaths := trial.died.sum()) < LEAST_DEATHS:
        raise InputError(
            f"{trial.name} has {counted(deaths, 'death')}, but a link to survival needs at least "
            f"{LEAST_DEATHS}. Add patients or follow-up."
        )
    if keep is None and (followed := (trial.scans.counts >= 3).sum()) < LEAST_FOLLOWED:
        raise InputError(
            f"{trial.name} has {counted(followed, 'patient')} with three or more scans, but estimating the "
            f"population needs at least {LEAST_FOLLOWED}. Keep the population of a parameter set instead."
        )


def _sound_population(optimum: Optimum) -> Population:
    if optimum.verdict not in _SOUND:
        raise InputError(
            f"The population cannot be estimated from these scans. {optimum.message} "
            "Keep the population of a parameter set instead."
        )
    return Population.from_estimate(optimum.estimate)


def _is_sound(fit: LinkFit) -> bool:
    return fit.optimum.verdict in _SOUND and fit.link.covariance is not None


def _parameter_set(trial: Trial, fits: Sequence[LinkFit], kept: ParameterSet | None) -> ParameterSet:
    """Beyond the time that a tenth of the patients were followed to, curves count as extrapolated."""
    return ParameterSet(
        name=trial.name,
        status="fitted to synthetic data" if trial.synthetic else "fitted",
        disease="a model of metastatic colorectal cancer, applied to this trial's patients",
        source=f"Fitted to {trial.label}." + (f" The population is that of {kept.name}." if kept else ""),
        scan_weeks=round(max(float(np.quantile(trial.scans.weeks.max(axis=0), 0.9)), 0)),
        survival_weeks=round(float(np.quantile(trial.survival_weeks, 0.9))),
        population=fits[0].population,
        links=tuple(fit.link for fit in fits),
    )


def _with_limits(parameter: Parameter, value: float, error: float) -> list[float]:
    return parameter.to_natural_scale(np.array([value, value - Z_95 * error, value + Z_95 * error])).tolist()

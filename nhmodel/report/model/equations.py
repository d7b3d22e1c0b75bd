"""The model's equations, its parameters and a glossary, in plain text."""

from typing import Any

import pandas as pd

from nhmodel.breast.model.model import Model
from nhmodel.breast.model.parameters import OPTIONAL
from nhmodel.breast.predict import caveats
from nhmodel.report.model.story import story
from nhmodel.report.parts.content import Table, Text
from nhmodel.report.parts.report import Report
from nhmodel.report.parts.wording import model_label

QUESTION = "What are the model's equations, and what do its words mean?"

# Each step's title, its meaning and its formulas. The lines are short enough for a phone.
STEPS = (
    (
        "1. Growth",
        "A tumour starts as one cell and doubles at a steady rate. The inverse growth rate r differs "
        "between women. Time t is in years, diameter d in mm and volume V in mm³.",
        "V(t) = V_cell · exp(t / r)\nr ~ Gamma(shape τ1, rate τ2)\ndoubling time = r · ln 2\n"
        "V = π d³ / 6\nd_cell = 0.01,  d_0 = 0.5",
    ),
    (
        "2. Detection",
        "From the diameter d_0, symptoms arise at a rate in proportion to volume, and a screen finds a "
        "tumour with a chance that rises with its diameter. A smaller tumour is never found.",
        "rate of symptoms = η V\nsens(d) = 1 / (1 + exp(−β1 − β2 d))",
    ),
    (
        "3. What size and history say about growth",
        "A woman has diameter d at diagnosis, and had negative screens t₁, t₂, … years before it. A large "
        "tumour, or one missed lately, has probably grown fast. Detection mode acts only through the dates.",
        "g(r | d) ∝ r^τ1\n  · exp(−r (τ2 + η (V − V_0)))\n  · Π [1 − sens(d · exp(−tᵢ / 3r))]",
    ),
    (
        "4. Seeding",
        "The primary seeds metastases at random until diagnosis, more often as it grows. Its log size s "
        "runs from 0 to x. A metastasis grows as fast as its primary, and is found at log size m.",
        "x = 3 ln(d / d_cell)\nm = 3 ln(d_m / d_cell)\nexpected seedings = σ s^(k+1)\n"
        "P(seeded) = 1 − exp(−σ x^(k+1))",
    ),
    (
        "5. Slowing by therapy",
        "Therapy may slow metastases, φ times; at 1 it does not. The growth clock A says how long they "
        "would have needed, untreated, to grow as much as they have by w years after diagnosis.",
        "A(w) = ∫ du / φ(u),  from 0 to w\nφ(u) = φ    on therapy\n"
        "     = φ_c  in carryover\n     = 1    otherwise",
    ),
    (
        "6. Staying free of metastasis",
        "By year w, whatever was seeded up to the log size u has been found. The chance that nothing was is "
        "averaged over the growth rates that fit her size and history.",
        "u = x − m + A(w) / r,  within 0 to x\nS(w | d, r) = exp(−σ u^(k+1))\n"
        "S(w | d) = ∫ S g dr / ∫ g dr\nif free at w₀:  S(w) / S(w₀)",
    ),
    (
        "7. The likelihood",
        "Each patient gives the joint density of her size and outcome, given her detection mode and screens. "
        "The denominator runs over every size. If her history is unknown, she gives ∫ o g dr / ∫ g dr.",
        "L = c(d) ∫ o g dr / ∬ c g dr dV\nc = 1            symptomatic\n  = sens(d) / V  screen-detected\n"
        "o = −dS/dw       metastasis at w\n  = S(w)         censored at w\n  = 1 − S(0)     at diagnosis",
    ),
    (
        "8. Covariates and frailty",
        "A covariate z shifts one parameter. A gamma frailty of variance θ lets seeding differ between women "
        "for unknown reasons; Λ is the expected number of seedings.",
        "seeding      σ · exp(γ z)\ngrowth       τ2 · exp(γ z)\nsensitivity  β1 + γ z\n"
        "therapy      φ · exp(γ z)\ndormancy     ρ · exp(γ z)\nexp(−Λ) → (1 + θ Λ)^(−1/θ)",
    ),
)

# The steps that a model may lack, by their mechanism's name. They replace σ u^(k+1) in step 6.
OUR_STEPS = {
    "dormancy": (
        "9. Dormancy (ours)",
        "For each growing metastasis she carries ρ dormant ones at diagnosis. Each wakes at rate λ on the "
        "growth clock, and then grows from one cell. C counts all that are due to be found by year w.",
        "C(w | r) = σ u^(k+1)\n  + ρ σ x^(k+1) (1 − exp(−λ a))\na = max(A(w) − r m, 0)\nS(w | d, r) = "
        "exp(−C(w | r))",
    ),
    "elimination": (
        "10. Elimination (ours)",
        "A metastasis is vulnerable in its last G years before it would be found. A share p is sensitive to "
        "each treatment, and is eliminated at rate κ while vulnerable and treated. E counts the years on a "
        "treatment, and K is the share kept of those due at w.",
        "G ~ Gamma(shape 3, mean g)\nhit = 1 − exp(−κ (E(w) − E(w − G)))\nK(w) = mean over G of\n"
        "  [1 − p_T hit_any\n     − (p_A − p_T) hit_AI]\n  · [1 − p_C hit_chemo]\n"
        "Λ(w | r) = C(0) + ∫ K dC\nS(w | d, r) = exp(−Λ(w | r))",
    ),
}

GLOSSARY = {
    "Aromatase inhibitor (AI)": "Anastrozole, letrozole or exemestane: one kind of endocrine therapy.",
    "Carryover": "An effect that outlasts therapy. Under slowing, each day on it earns one day of "
    "milder slowing after. Under elimination, some that it removed would have been found only later.",
    "Censored": "Still free of metastasis when follow-up ended, so that her time to one is unknown.",
    "Coverage": "The share of simulated cohorts whose 95% interval holds the true value. It should be 95%.",
    "Dormant metastasis": "One that is seeded but does not grow until it wakes, perhaps decades later.",
    "Doubling time": "How long a tumour takes to double its volume. Its diameter doubles in three of these.",
    "Elimination": "Treatment removing a metastasis for good, as against slowing it.",
    "Endocrine therapy": "Tamoxifen or an aromatase inhibitor, given after surgery for ER-positive cancer.",
    "Extended Kaplan–Meier": "A Kaplan–Meier curve in which a woman counts, at each time, in the group that "
    "she is in then. It is free of immortal-time bias, but not of confounding.",
    "Hazard": "The yearly rate of a first metastasis among women who are still free of one.",
    "Immortal-time bias": "Crediting a treatment with the time that a woman had to last to receive it.",
    "Interval cancer": "A cancer that gives symptoms after a negative screen, before the next is due.",
    "Kaplan–Meier curve": "The share still free of an event over time, allowing for censored follow-up.",
    "Latent metastasis": "One that is seeded but too small to find, or dormant. Only a model can tell of it.",
    "Lead time": "How much earlier a screen finds a cancer than symptoms would have.",
    "Lead-time bias": "Counting lead time as time gained, by starting the clock at diagnosis.",
    "Length bias": "The tendency of screens to find slow tumours, which stay findable for longer.",
    "Misspecification": "Fitting a model to data that break one of its assumptions.",
    "Monte Carlo error": "The noise that comes from simulating only so many women, or so many cohorts.",
    "Natural history model": "A model of a disease's unseen course: onset, growth, detection and spread.",
    "Neutral value": "The value at which a mechanism has no effect, and which a model without it has.",
    "Onset": "The moment at which a tumour is one cell.",
    "Overdiagnosis": "Finding a cancer that would never have given symptoms in life. This model has none.",
    "Primary tumour": "The tumour in the breast, from which metastases are seeded.",
    "Rate ratio": "One trial arm's rate of recurrence over a period, divided by the other arm's.",
    "Rebound": "A rate ratio above 1 after therapy stops, as the metastases that it held back arrive.",
    "Replicate": "One simulated cohort, with its fit, in a simulation study.",
    "Seeding": "A cell leaving the primary and founding a distant metastasis.",
    "Sensitivity": "The chance that one screen finds a tumour that is there.",
    "Vulnerable years": "The last years before a metastasis would be found, in which it can be eliminated.",
}


def equations_report(model: Model) -> Report:
    parameters: dict[str, list[Any]] = {
        "Symbol": [parameter.symbol for parameter in model.declared.values()],
        "Meaning": [parameter.meaning for parameter in model.declared.values()],
        "Value": [model[name] for name in model.declared],
        "Unit": [parameter.unit for parameter in model.declared.values()],
        "Status": [model.parameters[name].status for name in model.declared],
    }
    return Report(
        question=QUESTION,
        answer=f"In {model.name}, a tumour is followed from its first cell to its first metastasis.\n"
        + " ".join(story(model)),
        labels=[model_label(model)],
        warnings=caveats.model_caveats(model),
        blocks=[
            *(Text(title, [meaning], code=formulas, half=True) for title, meaning, formulas in STEPS),
            *(_our_step(model, name) for name in OUR_STEPS),
            Table(f"The parameters of {model.label}", parameters),
            Table("Glossary", {"Term": list(GLOSSARY), "Meaning": list(GLOSSARY.values())}),
            Text(
                "Sources",
                items=[
                    "Gasparini & Humphreys 2022 (doi:10.1177/09622802211072496): growth, detection, seeding.",
                    "Orsini, Gasparini, Czene & Humphreys 2026 (doi:10.1002/sim.70504): therapy. "
                    "The therapy equations here are reconstructed from its prose.",
                    "Dormancy and elimination are ours, and in neither paper.",
                ],
                links=[("The lessons", "?view=lessons"), ("A tumour's life", "?view=life")],
            ),
        ],
        limits=caveats.all_limits(model),
        data=lambda: pd.DataFrame(parameters),
    )


def _our_step(model: Model, name: str) -> Text:
    title, meaning, formulas = OUR_STEPS[name]
    has = f"The model {model.name} has {'it' if OPTIONAL[name] in model.mechanisms else 'none'}."
    return Text(title, [f"{meaning} {has}"], code=formulas, half=True)

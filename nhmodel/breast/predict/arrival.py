"""The fast special case of `rate_sum`, for a model in which time acts through growth alone.

It is the distribution of the growth clock's reading when the first metastasis is found.
That reading is A = t·r, where t is the log growth that the first metastasis still lacks at diagnosis and r
is the inverse growth rate. The two are independent given size and screens, so the density of ln A is the
convolution of those of ln t and ln r. One FFT therefore gives the whole curve, for any therapy schedule.
The grid of ln t ends exactly at its jump (t = m), and the grid of ln r does not move between parameter sets.
"""

from dataclasses import dataclass

import numpy as np

from nhmodel.breast.model import growth, metastasis, seeding
from nhmodel.breast.model.mechanism import Values
from nhmodel.breast.model.slowing import Clock
from nhmodel.breast.model.treatment import Treatment
from nhmodel.breast.predict.posterior import FINE_STEP, rate_posterior
from nhmodel.stats.autodiff import Traced, derivatives

_STEPS = {True: FINE_STEP, False: 0.15}  # in ln r: survival within 1e-5, or for whole cohorts 3e-4
_DEPTH = 12  # how far ln t reaches below ln m
_END_WEIGHTS = np.array([95 / 288, 317 / 240, 23 / 30, 793 / 720, 157 / 160])  # Gregory's rule, fifth order


@dataclass(frozen=True, eq=False)
class Arrival:
    """Tables over ln A = origin + step × index, shaped (parameter sets, patients, nodes or 1)."""

    values: Values
    at_diagnosis: np.ndarray  # S(0)
    unseeded: np.ndarray  # S(∞)
    origin: np.ndarray
    step: float
    density: np.ndarray  # of ln A
    slope: np.ndarray  # the density, sharpened so that integrating its broken line gives `fallen`
    fallen: np.ndarray  # S(0) − S at each node
    scale: np.ndarray  # the unit of those three
    earliest: np.ndarray  # below this reading the density of A is flat, and the table is too short for it

    @property
    def nbytes(self) -> int:
        return 3 * self.density.nbytes

    def survival(
        self, treatment: Treatment, carryover: bool, years: np.ndarray, reading: np.ndarray
    ) -> np.ndarray:
        """S: the chance that no metastasis has been found by this reading of the clock.

        After the parameter sets and the tumours, the reading may have any axes.
        """
        index, fraction = self._locate(reading.reshape(*reading.shape[:2], -1))
        left, right = self.slope.take(index), self.slope.take(index + 1)
        fallen = self.fallen.take(index) + self.step * fraction * (left + (right - left) * fraction / 2)
        return (self.at_diagnosis - self.scale * fallen).reshape(*fallen.shape[:2], *reading.shape[2:])

    def falling(self, treatment: Treatment, carryover: bool, years: np.ndarray) -> np.ndarray:
        """−dS/dt."""
        clock = Clock.of(treatment.therapy, carryover)
        reading = np.maximum(clock.at(self.values, years), self.earliest)
        index, fraction = self._locate(reading)
        density = self.density.take(index) ** (1 - fraction) * self.density.take(index + 1) ** fraction
        return self.scale * density / reading * clock.speed(self.values, years)

    def latent(self, treatment: Treatment, carryover: bool, years: np.ndarray) -> dict[str, np.ndarray]:
        """1 − S(∞) / S(t), for one patient."""
        reading = Clock.of(treatment.therapy, carryover).at(self.values, years)
        unfound = self.survival(treatment, carryover, years, reading).clip(1e-300)
        return {"latent": (1 - self.unseeded / unfound)[:, 0].clip(0)}

    def _locate(self, reading: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sets, patients, nodes = self.density.shape
        position = ((np.log(np.maximum(reading, 1e-300)) - self.origin) / self.step).clip(0, nodes - 1.000001)
        whole = position.astype(np.intp)
        return whole + nodes * np.arange(sets * patients).reshape(sets, patients, 1), position - whole


def arrival(values: Values, diameter_mm: np.ndarray, screens: np.ndarray, fine: bool) -> Arrival:
    """Tabulate patients with these diameters and lags of negative screens (a row each, padded with NaN)."""
    step = _STEPS[fine]
    log_rate, weights = rate_posterior(values, diameter_mm, screens, step)
    primary = growth.log_size(diameter_mm[:, None])
    detectable, _ = metastasis.corners(values, primary)

    offsets = step * np.arange(-int(_DEPTH / step), 1)
    lacking = detectable * np.exp(offsets)
    grown = Traced(np.append(0 * detectable, lacking * (1 - 1e-14), axis=-1))  # the last just before the jump
    free = seeding.chance_of_none(values, metastasis.due(values, primary, 1, grown))
    seedings = derivatives(free, {"": grown})[""][..., 1:] * -lacking
    seedings[..., : -len(_END_WEIGHTS) - 1 : -1] *= _END_WEIGHTS

    nodes = weights.shape[-1] + len(offsets) - 1
    length = -(-nodes // 64) * 64
    floats = np.float64 if fine or len(weights) > 1 else np.float32  # ample for a whole cohort, and quicker
    # The scale is set below. Without a norm, NumPy would transform in double precision.
    first, second = (np.fft.rfft(part.astype(floats), length, norm="ortho") for part in (weights, seedings))
    density = np.fft.irfft(first * second, length)[..., :nodes].clip(0, np.inf)

    slope = density.copy()
    slope[..., 1:-1] -= np.diff(density, 2) / 12
    slope.clip(0, np.inf, out=slope)
    fallen = np.zeros_like(slope)
    np.cumsum((slope[..., 1:] + slope[..., :-1]) * (step / 2), axis=-1, out=fallen[..., 1:])

    # Both ends of the curve are known exactly, so the table is scaled to meet them.
    at_diagnosis, unseeded = free.value[..., :1], free.value[..., -1:]
    harmonic_rate = np.exp(log_rate[:, :1]) / (weights @ np.exp(log_rate[0, 0] - log_rate[0, :, None]))
    return Arrival(
        values=values,
        at_diagnosis=at_diagnosis,
        unseeded=unseeded,
        origin=log_rate[:, :1] + np.log(lacking[..., :1]),
        step=step,
        density=density,
        slope=slope,
        fallen=fallen,
        scale=(at_diagnosis - unseeded) / np.maximum(fallen[..., -1:], 1e-300, dtype=float),
        earliest=50 * lacking[..., :1] * harmonic_rate,
    )

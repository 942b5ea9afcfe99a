"""How far the bands of new spectra have moved from where a model learned them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from ramanscout.classify.model import Model
from ramanscout.spectra.axes import band_step
from ramanscout.spectra.components import Doubles
from ramanscout.spectra.quality import as_numbers, usable

MAX_SHIFT_BANDS = 30
HARMLESS_BANDS = 0.15
MAX_SPECTRA = 512


@dataclass(frozen=True)
class Drift:
    shift: float
    """How far above their places in training the bands appear, in the axis's unit.

    The whole spectrum is taken to slide along the detector, so this holds for a band of
    the usual width, ``band_step``.
    """
    uncertainty: float
    """Its standard error. Infinite where no shift makes the spectra resemble the classes."""
    band_step: float

    @property
    def shift_bands(self) -> float:
        return self.shift / self.band_step

    @property
    def measurable(self) -> bool:
        """False for spectra that are too dim, too featureless or of other substances."""
        return self.uncertainty < 0.5 * self.band_step

    @property
    def significant(self) -> bool:
        """Whether the shift is both certain and large enough to matter."""
        least = max(4 * self.uncertainty, HARMLESS_BANDS * self.band_step)
        return self.measurable and abs(self.shift) > least


def measure_drift(
    model: Model, spectra: ArrayLike, axis: ArrayLike | None = None, resample: bool = False
) -> Drift:
    """Find the shift at which mixtures of the class means best explain raw spectra.

    No labels are needed, so a drift that already spoils the classification is still found.
    ``model.reader(axis, shift=drift.shift)`` corrects it.
    """
    rows, reader = np.atleast_2d(as_numbers(spectra)), model.reader(axis, resample=resample)
    cleaned = reader.cleaner(reader.rows(rows[:: len(rows) // MAX_SPECTRA + 1]))
    step, n_bands = band_step(model.axis[model.bands]), len(model.bands)
    reach = min(MAX_SHIFT_BANDS, n_bands // 10)
    nothing = Drift(0.0, np.inf, step)
    if reach < 2 or not usable(cleaned.flags).any():
        return nothing
    observed = _bands_only(cleaned.counts[usable(cleaned.flags)])[:, reach:-reach]
    observed /= np.linalg.norm(observed, axis=1, keepdims=True) + 1e-30
    means = _bands_only(model.class_counts)
    unexplained = np.array([
        _unexplained(observed, means[:, reach - lag : n_bands - reach - lag])
        for lag in range(-reach, reach + 1)
    ])  # fmt: skip
    # As likelihoods, so that a spectrum counts for more the better it can be explained.
    costs = np.log(unexplained + 1e-3)
    best = int(costs.sum(axis=1).argmin())
    prominence = np.median(costs, axis=0) - costs[best]
    if best in (0, 2 * reach) or prominence.max() < 0.25:
        return nothing
    before, at, after = unexplained[best - 1 : best + 2] / (unexplained[best] + 1e-3)
    slopes, curvatures = (before - after) / 2, before + after - 2 * at
    offset = slopes.sum() / curvatures.sum()
    # Smoothing leaves about one independent value in four bands.
    from_noise = 2 / (observed.shape[1] / 4 * curvatures.sum())
    from_scatter = np.sum((slopes - offset * curvatures) ** 2) / curvatures.sum() ** 2
    error = float(np.sqrt(max(from_noise, from_scatter)))
    return Drift(float(best - reach + offset) * step, error * step, step)


def _bands_only(counts: ArrayLike) -> Doubles:
    """Without the finest noise and the broad background."""
    values = np.asarray(counts, dtype=np.float64)
    return gaussian_filter1d(values, 1.2, mode="nearest") - gaussian_filter1d(
        values, 12, mode="nearest"
    )


def _unexplained(observed: Doubles, means: Doubles) -> Doubles:
    """Share of each unit-length spectrum that lies outside the span of the means."""
    return np.maximum(1 - ((observed @ np.linalg.qr(means.T)[0]) ** 2).sum(axis=1), 0)

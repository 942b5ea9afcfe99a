"""From raw counts to spectra that can be compared: crop, despike, smooth, baseline, normalise."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramanscout.errors import InputError
from ramanscout.spectra import filters
from ramanscout.spectra.axes import Axis, as_axis, describe_axis
from ramanscout.spectra.chunks import gather
from ramanscout.spectra.cleaner import Cleaned, Cleaner
from ramanscout.spectra.noise import MIN_BANDS, Floats
from ramanscout.spectra.quality import as_numbers, usable

BALL_HEIGHT = 0.25
"""In standard deviations of the spectrum: low, so that the ball stays out of broad bands."""
NORMALISATIONS = {"none": 0, "area": 1, "vector": 2}


class Processed(NamedTuple):
    spectra: Floats
    integrated_intensity: Floats
    """The area above the baseline, in counts, which normalisation removes."""
    noise: Floats
    """Standard deviation per band before smoothing, on the scale of ``spectra``."""
    flags: NDArray[np.uint8]


class Steps(NamedTuple):
    """One spectrum after each step."""

    axis: Axis
    raw: Floats
    despiked: Floats
    smoothed: Floats
    baseline: Floats
    processed: Floats


@dataclass(frozen=True)
class Preprocessing:
    """The settings. Spectra of under 16 bands are only cropped and normalised."""

    crop: tuple[float, float] | None = None
    """The range of the axis to keep."""
    masks: tuple[tuple[float, float], ...] = ()
    """Ranges of the axis to leave out."""
    despike: bool = True
    smooth_window: int = 9
    """Savitzky-Golay window in bands, odd. 1 leaves the spectrum as it is."""
    smooth_order: int = 3
    baseline: str = "ball"
    """``"ball"``, ``"none"`` or a method of pybaselines, such as ``"arpls"``."""
    baseline_options: Mapping[str, Any] = field(default_factory=dict)
    """Keyword arguments of the pybaselines method."""
    ball_radius: int | None = None
    """In bands. By default a twentieth of the spectrum, from 20 to 400."""
    normalise: str = "area"
    """``"area"``, ``"vector"`` or ``"none"``."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "crop", None if self.crop is None else _range(self.crop))
        object.__setattr__(self, "masks", tuple(_range(mask) for mask in self.masks))
        window, order, radius = self.smooth_window, self.smooth_order, self.ball_radius
        if not isinstance(window, Integral) or not 1 <= window <= 1001 or window % 2 == 0:
            raise InputError(f"The smoothing window must be odd, from 1 to 1001, not {window}.")
        if not isinstance(order, Integral) or order < 0 or order >= window > 1:
            raise InputError(f"The smoothing order must be from 0 to {window - 1}, not {order}.")
        if radius is not None and not (isinstance(radius, Integral) and radius >= 1):
            raise InputError(f"The ball's radius must be a whole number of bands, not {radius}.")
        if self.normalise not in NORMALISATIONS:
            raise InputError(f"Normalise by area, vector or none, not {self.normalise!r}.")
        if self.baseline_options and self.baseline in ("ball", "none"):
            raise InputError(
                "Baseline options are for pybaselines' methods. Name one, or drop them."
            )

    def bands(self, axis: Axis) -> NDArray[np.intp]:
        """Indices of the bands to keep, by rising axis."""
        low, high = self.crop or (-np.inf, np.inf)
        keep = (axis >= low) & (axis <= high)
        for low, high in self.masks:
            keep &= (axis < low) | (axis > high)
        if not keep.any():
            raise InputError(f"The crop and masks leave none of the {describe_axis(axis)}.")
        order = np.argsort(axis, kind="stable")
        return order[keep[order]]

    def __call__(self, spectra: ArrayLike, axis: ArrayLike | None = None) -> Processed:
        """Process [n_spectra, n_bands] onto ``axis[self.bands(axis)]``. Unusable rows are NaN."""
        rows = as_numbers(spectra)
        rows = rows.reshape(-1, rows.shape[-1])
        cleaner = self._cleaner(rows, axis)
        pipeline = Pipeline(self, len(cleaner.bands))
        result = Processed(*gather(len(rows), rows.shape[1], lambda r: pipeline(cleaner(rows[r]))))
        for values in result[:3]:
            values[~usable(result.flags)] = np.nan
        return result

    def steps(self, spectrum: ArrayLike, axis: ArrayLike) -> Steps:
        """Process one spectrum, keeping each stage."""
        row = as_numbers(spectrum).reshape(1, -1)
        cleaner = self._cleaner(row, axis)
        pipeline, cleaned = Pipeline(self, len(cleaner.bands)), cleaner(row)
        smoothed = pipeline.smooth(cleaned.counts)
        baseline = pipeline.baseline(smoothed, cleaned.noise)
        stages = cleaner.select(row), cleaned.counts, smoothed, baseline, pipeline(cleaned).spectra
        return Steps(as_axis(axis)[cleaner.bands], *(stage[0] for stage in stages))

    def _cleaner(self, rows: NDArray[Any], axis: ArrayLike | None) -> Cleaner:
        if axis is None and (self.crop or self.masks):
            raise InputError("Cropping and masking need the spectral axis. Pass axis=.")
        n_bands = rows.shape[1]
        bands = self.bands(as_axis(np.arange(n_bands) if axis is None else axis, n_bands))
        return Cleaner.learn(rows, bands, self.despike)


class Pipeline:
    """Smoothing, baseline and normalisation, prepared for one number of bands."""

    def __init__(self, settings: Preprocessing, n_bands: int) -> None:
        enough = n_bands >= MIN_BANDS
        window = min(settings.smooth_window, (n_bands - 1) | 1) if enough else 1
        self.weights = filters.savitzky_golay_weights(
            window, min(settings.smooth_order, window - 1)
        )
        self.radius = min(settings.ball_radius or int(np.clip(n_bands // 20, 20, 400)), n_bands)
        self._power = NORMALISATIONS[settings.normalise]
        self._baseline: Callable[[Floats], Floats] = np.zeros_like
        self.lift = np.float32(0)
        """How far the ball runs below the middle of noise, in deviations of that noise.

        Left in, this pedestal would make short exposures look unlike long ones.
        """
        if enough and settings.baseline == "ball":
            sag = filters.ball_sag(self.radius)
            self._baseline = lambda spectra: filters.rolling_ball(spectra, sag, BALL_HEIGHT)
            noise = np.random.default_rng(0).standard_normal((1, 8192), dtype=np.float32)
            self.lift = -self._baseline(self.smooth(noise)).mean()
        elif enough and settings.baseline != "none":
            self._baseline = _pybaselines_method(settings, n_bands)

    def smooth(self, counts: Floats) -> Floats:
        return filters.savitzky_golay(counts, self.weights)

    def baseline(self, smoothed: Floats, noise: Floats) -> Floats:
        baselines = self._baseline(smoothed)
        if self.lift:
            filters.lift_baselines(smoothed, baselines, self.lift * noise)
        return baselines

    def __call__(self, cleaned: Cleaned) -> Processed:
        spectra, noise = self.smooth(cleaned.counts), cleaned.noise
        areas, divisors = filters.subtract_and_normalise(
            spectra, self.baseline(spectra, noise), noise, self._power
        )
        return Processed(spectra, areas, noise / divisors, cleaned.flags)


def _range(ends: Any) -> tuple[float, float]:
    try:
        low, high = sorted(float(end) for end in ends)
    except (TypeError, ValueError):
        raise InputError(f"{ends!r} is not a range. Give its two ends, as (600, 1800).") from None
    return low, high


def _pybaselines_method(settings: Preprocessing, n_bands: int) -> Callable[[Floats], Floats]:
    from pybaselines import Baseline

    name = settings.baseline
    methods = [n for n in dir(Baseline) if n[0] != "_" and callable(getattr(Baseline, n))]
    if name not in methods:
        raise InputError(f"{name!r} is no baseline. Choose ball, none, {', '.join(methods)}.")

    def fit(spectra: Floats) -> Floats:
        # One fitter a call: it caches matrices, so threads cannot share it.
        method = getattr(Baseline(np.arange(n_bands)), name)
        baselines = spectra.copy()
        for row in np.flatnonzero(np.ptp(spectra, axis=1) > 0):
            baselines[row] = method(spectra[row].astype(float), **settings.baseline_options)[0]
        return np.nan_to_num(baselines, copy=False, posinf=0, neginf=0)

    try:
        with warnings.catch_warnings(action="ignore"):
            fit(np.random.default_rng(0).random((1, n_bands), dtype=np.float32))
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"The baseline {name!r} cannot run with these options: {error}") from None
    return fit

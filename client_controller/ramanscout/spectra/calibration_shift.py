"""Correct a Raman shift axis from the spectrum of a standard."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import NDArray

from ramanscout.errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

STANDARDS = {
    "polystyrene": (620.9, 795.8, 1001.4, 1031.8, 1155.3, 1450.5, 1583.1, 1602.3, 3054.3),
    "acetaminophen": (329.2, 390.9, 651.6, 797.2, 857.9, 1168.5, 1236.8, 1323.9, 1561.6, 1648.4),
    "cyclohexane": (384.1, 426.4, 801.3, 1028.3, 1157.6, 1266.4, 1444.4),
    "silicon": (520.7,),
}
"""Bands in cm-1: those of ASTM E1840, and the conventional value for silicon."""
STANDARDS["paracetamol"] = STANDARDS["acetaminophen"]

POOR_RMS_CM = 2.0
MAX_OFFSET_CM = 50.0
_MATCH_CM = 12.0
_NOISE_MULTIPLE = 8.0


@dataclass(frozen=True)
class ShiftFit:
    """A standard's bands, where they were found, and how well a correction predicts them."""

    material: str
    reference_cm: tuple[float, ...]
    found_cm: tuple[float, ...]
    left_out_cm: tuple[float, ...]
    """Error at each band when the whole fit is made without it. Empty for a single band."""

    @property
    def rms_cm(self) -> float | None:
        return float(np.sqrt(np.mean(np.square(self.left_out_cm)))) if self.left_out_cm else None

    @property
    def poor(self) -> bool:
        return (self.rms_cm or 0.0) > POOR_RMS_CM

    def correct(self, axis: Floats) -> Floats:
        found = np.array(self.found_cm)
        return axis + _best_curve(found, np.array(self.reference_cm) - found, axis)


def standard_bands(material: str) -> tuple[float, ...]:
    if (bands := STANDARDS.get(material.strip().lower())) is None:
        raise InputError(f"The material must be one of {', '.join(STANDARDS)}, not {material!r}.")
    return bands


def fit_shift(axis: Floats, counts: Floats, material: str) -> ShiftFit:
    """Find a standard's bands in one spectrum. The axis may be off by up to 50 cm-1."""
    material, bands = material.strip().lower(), standard_bands(material)
    usable = np.isfinite(counts)
    axis, order = np.unique(axis[usable], return_index=True)
    counts = counts[usable][order].astype(np.float64)
    if len(axis) < 16:
        raise InputError("The standard's spectrum has too few finite bands to calibrate from.")
    expected = np.array([band for band in bands if axis[0] < band < axis[-1]])
    reference, found = _find_bands(axis, counts, expected)
    needed = max(min(len(bands), 3), 0.7 * len(expected))
    if len(found) < needed:
        raise InputError(
            f"Found only {len(found)} of {material}'s {len(bands)} bands between "
            f"{axis[0]:.0f} and {axis[-1]:.0f} cm-1. Check the material, the focus and the laser "
            "line, or expose for longer."
        )
    errors = reference - found
    left_out = [
        float(_best_curve(np.delete(found, i), np.delete(errors, i), found[i]) - errors[i])
        for i in range(len(found) if len(found) > 1 else 0)
    ]
    return ShiftFit(material, tuple(reference.tolist()), tuple(found.tolist()), tuple(left_out))


def _find_bands(axis: Floats, counts: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """The expected bands that are present, and their centres."""
    # Here, since every scan file's reader loads this module, and scipy.signal is slow to load.
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    noise = np.median(np.abs(np.diff(counts, 2))) / (0.6745 * 6**0.5)
    smooth = gaussian_filter1d(counts, max(1.0 / np.median(np.diff(axis)), 0.3))
    least = max(_NOISE_MULTIPLE * noise, 1e-3 * np.ptp(counts))
    tops, shape = find_peaks(smooth, prominence=least, width=0)
    if not len(expected) or not len(tops):
        return np.empty(0), np.empty(0)
    # Few candidates for few bands: else any spectrum has some peak near silicon's.
    kept = np.argsort(shape["prominences"])[-5 * len(expected) + 3 :]
    bands, peaks = _match(expected, axis[tops[kept]], shape["prominences"][kept])
    centres = [_centre(axis, counts, tops[i], shape["widths"][i]) for i in kept[peaks]]
    return expected[bands], np.array(centres)


def _centre(axis: Floats, counts: Floats, top: int, width_bands: float) -> float:
    """Fit a pseudo-Voigt band on a sloping baseline, which takes up a neighbour's flank."""
    from scipy.optimize import least_squares

    reach = max(round(width_bands), 3)
    near = slice(max(top - reach, 0), top + reach + 1)
    x, y = axis[near] - axis[top], counts[near]
    width_cm = np.ptp(x) / 2
    # A stronger neighbour's top would pull the fit onto itself.
    own = (y <= counts[top]) | (np.abs(x) <= width_cm / 2)
    x, y = x[own], y[own]

    def misfit(guess: Floats) -> Floats:
        centre, width, lorentzian = guess
        squared = (2 * (x - centre) / width) ** 2
        band = lorentzian / (1 + squared) + (1 - lorentzian) * 2.0**-squared
        terms = np.column_stack([band, np.ones_like(x), x])
        return terms @ np.linalg.lstsq(terms, y)[0] - y

    bounds = ([-width_cm / 3, width_cm / 10, 0], [width_cm / 3, 4 * width_cm, 1])
    return float(axis[top] + least_squares(misfit, [0, width_cm, 0.5], bounds=bounds).x[0])


def _match(expected: Floats, peaks: Floats, heights: Floats) -> tuple[Indices, Indices]:
    """Pair bands with peaks under the offset and stretch that line up the most and strongest."""
    offsets = np.arange(-MAX_OFFSET_CM, MAX_OFFSET_CM + 1)[:, None, None]
    stretches = np.linspace(-0.02, 0.02, 21)[:, None]
    moved = expected + offsets + stretches * (expected - expected.mean())
    gaps = np.abs(moved.reshape(-1, len(expected), 1) - peaks)
    closeness = (heights / heights.max()) ** 0.25 * np.exp(-2 * (gaps / _MATCH_CM) ** 2)
    best = closeness.max(axis=2).sum(axis=1).argmax()
    bands, chosen = np.arange(len(expected)), closeness[best].argmax(axis=1)
    paired = (gaps[best, bands, chosen] < _MATCH_CM) & (gaps[best].argmin(axis=0)[chosen] == bands)
    return bands[paired], chosen[paired]


def _best_curve(found: Floats, errors: Floats, at: Floats) -> Floats:
    """A line, or a parabola where that clearly predicts left-out bands better."""
    if len(found) < 4:
        return _curve(found, errors, at, degree=0 if len(found) < 3 else 1)

    def left_out(degree: int) -> float:
        return sum(
            float(_curve(np.delete(found, i), np.delete(errors, i), found[i], degree) - error) ** 2
            for i, error in enumerate(errors)
        )

    curved = len(found) > 5 and left_out(2) < left_out(1) / 2
    return _curve(found, errors, at, degree=2 if curved else 1)


def _curve(found: Floats, errors: Floats, at: Floats, degree: int) -> Floats:
    """A polynomial between the outermost bands, continued beyond them at the overall slope."""
    inside = np.clip(at, found.min(), found.max())
    slope = np.polyfit(found, errors, 1)[0] if degree else 0.0
    return Polynomial.fit(found, errors, degree, domain=(0, 4000))(inside) + slope * (at - inside)

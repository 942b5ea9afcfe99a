"""Compiled smoothing, baseline and normalisation kernels. Rows are spectra."""

import numpy as np

from ramanscout.kernels import kernel
from ramanscout.spectra.noise import Floats

_FAR = np.float32(1e30)


def savitzky_golay_weights(window: int, order: int) -> Floats:
    """Row ``i`` evaluates, at position ``i`` of a window, the polynomial fitted to that window."""
    basis = np.linalg.qr(np.vander(np.linspace(-1, 1, window), order + 1))[0]
    return (basis @ basis.T).astype(np.float32)


def ball_sag(radius: int) -> Floats:
    """How far a ball of height 1 lies below its top, at 0, 3, 6, ... bands from its centre.

    Each value holds for a tread of three bands, which makes rolling three times as quick.
    """
    return (1 - np.sqrt(1 - (np.arange(0, radius + 1, 3) / radius) ** 2)).astype(np.float32)


@kernel(fastmath=True)
def savitzky_golay(spectra: Floats, weights: Floats) -> Floats:
    """As ``scipy.signal.savgol_filter`` in its default mode. The window must fit the spectra."""
    n_bands, window = spectra.shape[1], len(weights)
    half = window // 2
    smoothed = np.zeros_like(spectra)
    for row in range(len(spectra)):
        x, out = spectra[row], smoothed[row]
        middle = out[half : n_bands - half]
        for tap in range(window):
            weight, shifted = weights[half, tap], x[tap:]
            for i in range(len(middle)):
                middle[i] += weight * shifted[i]
            for i in range(half):
                out[i] += weights[i, tap] * x[tap]
                out[n_bands - half + i] += weights[half + 1 + i, tap] * x[n_bands - window + tap]
    return smoothed


@kernel(fastmath=True)
def rolling_ball(spectra: Floats, sag: Floats, height: float) -> Floats:
    """The surface that a ball sweeps as it rolls beneath each spectrum: a grey opening.

    The ball is ``height`` standard deviations of the spectrum tall, so that the baseline scales
    with the exposure.
    """
    n_bands, radius = spectra.shape[1], 3 * len(sag) - 2
    baselines = np.empty_like(spectra)
    out = np.empty(-(-n_bands // 32) * 32, np.float32)  # whole vectors leave no slow remainder
    padded = np.full(len(out) + 2 * radius, _FAR, np.float32)
    inner, lows = padded[radius : radius + n_bands], np.empty(len(padded) - 2, np.float32)
    for row in range(len(spectra)):
        x, baseline = spectra[row], baselines[row]
        scale = np.float32(height * _deviation(x))
        for i in range(n_bands):
            inner[i] = x[i]
        _erode(padded, sag, scale, lows, out)
        for i in range(n_bands):
            inner[i] = -out[i]
        _erode(padded, sag, scale, lows, out)
        for i in range(n_bands):
            baseline[i] = -out[i]
    return baselines


@kernel(fastmath=True)
def _deviation(x: Floats) -> float:
    total, squares = np.float32(0), np.float32(0)
    for i in range(len(x)):
        total += x[i]
    mean = total / np.float32(len(x))
    for i in range(len(x)):
        squares += (x[i] - mean) * (x[i] - mean)
    return np.sqrt(squares / len(x))


@kernel(fastmath=True)
def _erode(padded: Floats, sag: Floats, scale: np.float32, lows: Floats, out: Floats) -> None:
    """Take the lowest band under each tread, then sweep two treads on each side at a time."""
    for i in range(len(lows)):
        lows[i] = min(min(padded[i], padded[i + 1]), padded[i + 2])
    last = len(sag) - 1
    centre = lows[3 * last :]
    for i in range(len(out)):
        out[i] = centre[i]
    for near in range(1, last + 1, 2):
        far = min(near + 1, last)
        a, b, near_sag = lows[3 * (last - near) :], lows[3 * (last + near) :], scale * sag[near]
        c, d, far_sag = lows[3 * (last - far) :], lows[3 * (last + far) :], scale * sag[far]
        for i in range(len(out)):
            out[i] = min(min(min(a[i], b[i]) + near_sag, min(c[i], d[i]) + far_sag), out[i])


@kernel(fastmath=True)
def lift_baselines(spectra: Floats, baselines: Floats, depths: Floats) -> None:
    """Raise each baseline, in place, from the troughs of the noise to its middle.

    ``depths`` is that distance for level noise. On a slope the ball runs closer, which shows in
    the mean gap once real bands are capped.
    """
    for row in range(len(spectra)):
        x, baseline, cap, total = (
            spectra[row],
            baselines[row],
            depths[row] * np.float32(2),
            np.float32(0),
        )
        for i in range(len(x)):
            gap = x[i] - baseline[i]
            total += gap if gap < cap else cap
        lift = min(depths[row], total / np.float32(len(x)))
        for i in range(len(x)):
            baseline[i] += lift


@kernel(fastmath=True)
def subtract_and_normalise(
    spectra: Floats, baselines: Floats, noise: Floats, power: int
) -> tuple[Floats, Floats]:
    """Subtract the baselines in place, then divide by the area (power 1) or length (2).

    Returns the areas and the divisors. An area counts as at least a quarter of the noise per
    band and of the absolute area, lest an empty pixel be blown up into pure noise.
    """
    n_spectra, n_bands = spectra.shape
    areas, divisors = np.empty(n_spectra, np.float32), np.ones(n_spectra, np.float32)
    for row in range(n_spectra):
        x, baseline = spectra[row], baselines[row]
        area, absolute, squares = np.float32(0), np.float32(0), np.float32(0)
        for i in range(n_bands):
            x[i] -= baseline[i]
            area += x[i]
            absolute += abs(x[i])
            squares += x[i] * x[i]
        areas[row] = max(area, absolute / 4, noise[row] * n_bands / 4, 1e-30)
        if power:
            divisors[row] = areas[row] if power == 1 else max(np.sqrt(squares), 1e-30)
            factor = np.float32(1) / divisors[row]
            for i in range(n_bands):
                x[i] *= factor
    return areas, divisors

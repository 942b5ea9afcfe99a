"""Matched filters that find cosmic rays in the residual of a low-rank model, compiled.

Values are in deviations of that residual, and padded with ``PAD`` zeros at each end.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.spectra.lone_rays import MAX_WIDTH
from ramanscout.spectra.noise import Floats
from ramanscout.spectra.ray_shapes import MEMORY, PAD, filtered, take_feature

SIGNIFICANCE = 5.2
MAX_RAYS = 12
"""In one spectrum."""


class Background(NamedTuple):
    """What the spectra of a set have in common."""

    mean: Floats
    deviation: Floats
    """Of each band's residual, in counts."""
    basis: Floats
    whitening: Floats
    """Filter that makes the residual white, for data that were smoothed or interpolated."""
    shot_noise: Floats
    """How the residual's variance grows with the counts above the mean, in each band."""
    ray_weights: Floats
    """From ``unexplained_weights``."""
    box_weights: Floats
    """[width - 1, start] one over the length of a whitened box."""


@kernel(fastmath=True, error_model="numpy")
def suspects(spectra: Floats, usual: Background) -> NDArray[np.bool_]:
    """Which spectra have anything like a ray. Most have not, and are spared ``find_rays``."""
    found, work = np.empty(len(spectra), np.bool_), _workspace(spectra.shape[1])
    x, fitted, residual, scale, first, second = work
    for row in range(len(spectra)):
        _standardise(spectra[row], usual, x)
        _fit(x, x, usual, fitted, residual)
        _expect_noise(fitted, residual, usual, scale, first, second)
        found[row] = _best_box(residual, scale, usual, first, second)[1] > 0
        if not found[row]:
            for i in range(len(scale)):
                residual[i] /= scale[i]
            found[row] = _likeliest_ray(residual, usual, first, second)[0] > 0
    return found


@kernel(fastmath=True, error_model="numpy")
def find_rays(spectra: Floats, guesses: Floats, usual: Background) -> Floats:
    """What rays add to the spectra. ``guesses`` lack the most glaring ones."""
    n_bands, rays = spectra.shape[1], np.zeros_like(spectra)
    x, fitted, residual, scale, first, second = _workspace(n_bands)
    guess = np.empty(n_bands, np.float32)
    for row in range(len(spectra)):
        ray = rays[row]
        _standardise(spectra[row], usual, x)
        _standardise(guesses[row], usual, guess)
        _fit(guess, guess, usual, fitted, residual)
        counts, start, stop = _likeliest_ray(residual, usual, first, second)
        for i in range(start, stop):
            guess[i] -= counts / usual.deviation[i]
        for _ in range(3):  # a ray drags the fit towards itself, so fit again without it
            _fit(x, guess, usual, fitted, residual)
            _expect_noise(fitted, residual, usual, scale, first, second)
            ray[:], found = 0, False
            for _ in range(MAX_RAYS):
                start, width = _best_box(residual, scale, usual, first, second)
                if not width:
                    break
                found |= take_feature(
                    residual, scale, start, width, usual.whitening, usual.deviation, ray
                )
            if not found:
                break
            for i in range(n_bands):
                guess[i] = x[i] - ray[i]
    return rays


@kernel(fastmath=True, error_model="numpy")
def unexplained_weights(basis: Floats, deviation: Floats) -> Floats:
    """[width - 1, start] one over the length that the basis leaves of a ray of one count."""
    n_bands = len(deviation)
    weights, scores = np.zeros((MAX_WIDTH, n_bands), np.float32), np.empty(len(basis))
    for start in range(n_bands):
        scores[:], energy = 0, 0.0
        for band in range(start, min(start + MAX_WIDTH, n_bands)):
            height, mimicked = 1 / np.float64(deviation[band]), 0.0
            energy += height**2
            for dim in range(len(basis)):
                scores[dim] += basis[dim, band] * height
                mimicked += scores[dim] ** 2
            weights[band - start, start] = 1 / np.sqrt(max(energy - mimicked, 0.05 * energy))
    return weights


@kernel()
def _workspace(n_bands: int) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    bare, padded = np.empty((2, n_bands), np.float32), np.zeros((4, n_bands + 2 * PAD), np.float32)
    return bare[0], bare[1], padded[0], padded[1], padded[2], padded[3]


@kernel(fastmath=True, error_model="numpy")
def _standardise(counts: Floats, usual: Background, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = (counts[i] - usual.mean[i]) / usual.deviation[i]


@kernel(fastmath=True)
def _fit(x: Floats, guess: Floats, usual: Background, fitted: Floats, residual: Floats) -> None:
    """Project ``guess`` on the basis, and take that from ``x``."""
    fitted[:], residual[:PAD], residual[-PAD:] = 0, 0, 0
    for dim in range(len(usual.basis)):
        direction, score = usual.basis[dim], np.float32(0)
        for i in range(len(x)):
            score += guess[i] * direction[i]
        for i in range(len(x)):
            fitted[i] += score * direction[i]
    inner = residual[PAD:]
    for i in range(len(x)):
        inner[i] = x[i] - fitted[i]


@kernel(fastmath=True, error_model="numpy")
def _likeliest_ray(
    residual: Floats, usual: Background, first: Floats, second: Floats
) -> tuple[float, int, int]:
    """Counts, start and stop. On a sharp band the basis hides much of a ray; this allows for it."""
    inner, n_bands, total = residual[PAD:], len(usual.deviation), np.float32(0)
    for i in range(n_bands):
        total += abs(inner[i])
        first[i] = inner[i] / usual.deviation[i]
    significance, start, width = _best_run(first, usual.ray_weights, second)
    if significance < SIGNIFICANCE * max(1.0, 1.25 * float(total) / n_bands):
        return 0.0, 0, 0
    return significance * usual.ray_weights[width - 1, start], start, start + width


@kernel(fastmath=True, error_model="numpy")
def _expect_noise(
    fitted: Floats,
    residual: Floats,
    usual: Background,
    scale: Floats,
    first: Floats,
    second: Floats,
) -> None:
    """Fill in how much noisier than usual each band is. Never under 1: quiet ones gain nothing."""
    scale[:PAD], scale[-PAD:] = 1, 1
    inner, one = scale[PAD:], np.float32(1)
    for i in range(len(fitted)):
        inner[i] = np.sqrt(min(max(one + usual.shot_noise[i] * fitted[i], one), np.float32(25)))
    for i in range(len(scale)):
        first[i] = residual[i] / scale[i]
    white, total = filtered(first, usual.whitening, second)[PAD:], np.float32(0)
    for i in range(len(fitted)):
        total += min(abs(white[i]), np.float32(8))
    own = np.float32(max(1.0, 1.25 * float(total) / len(fitted)))
    for i in range(len(scale)):
        scale[i] *= own


@kernel(fastmath=True, error_model="numpy")
def _best_box(
    residual: Floats, scale: Floats, usual: Background, first: Floats, second: Floats
) -> tuple[int, int]:
    """Start and width of the flat top that explains most; no width if none is significant."""
    for i in range(len(scale)):
        first[i] = residual[i] / scale[i]
    white, n_bands = filtered(first, usual.whitening, second)[PAD:], len(usual.deviation)
    for i in range(n_bands + MAX_WIDTH):
        total = np.float32(0)
        for lag in range(MEMORY + 1):
            total += usual.whitening[lag] * white[i + lag]
        first[i] = total
    significance, start, width = _best_run(first, usual.box_weights, second)
    return PAD + start, width * (significance >= SIGNIFICANCE)


@kernel(fastmath=True)
def _best_run(x: Floats, weights: Floats, scores: Floats) -> tuple[float, int, int]:
    """The largest weighted sum of consecutive values, and their start and number."""
    n_bands = weights.shape[1]
    for i in range(n_bands):
        total, best = np.float32(0), np.float32(0)
        for last in range(MAX_WIDTH):
            total += x[i + last]
            best = max(best, total * weights[last, i])
        scores[i] = best
    # Positive floats rank as their bits do, and only integer maxima are vectorised.
    bits, top = scores.view(np.int32), np.int32(0)
    for i in range(n_bands):
        top = max(top, bits[i])
    if np.int32(top).view(np.float32) < SIGNIFICANCE:
        return 0.0, 0, 0
    start = 0
    while bits[start] != top:
        start += 1
    found, running = (0.0, start, 1), 0.0
    for last in range(MAX_WIDTH):
        running += x[start + last]
        if running * weights[last, start] > found[0]:
            found = (running * weights[last, start], start, last + 1)
    return found

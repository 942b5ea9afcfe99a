"""Scale, rotation and skew of the beam's motion, from an image of a square grid target."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter
from scipy.optimize import minimize

from ramanscout.errors import InputError

Floats = NDArray[np.float64]

_LEAST_PERIODS = 3.0
_LEAST_POWER_SHARE = 0.03
_PADDING = 4


def fit_grid(image: Floats, pitch_um: float) -> Floats:
    """The 2 x 2 matrix that takes a step of (columns, rows) to (x, y) in um on the target.

    A square grid looks the same turned by a right angle or mirrored, so the target's x is
    taken to be the direction of its lines that is nearest to the image's own.
    """
    window = np.outer(np.hanning(image.shape[0]), np.hanning(image.shape[1]))
    tapered = (image - np.average(image, weights=window)) * window
    waves = sorted(
        (_refine(tapered, wave) for wave in _fundamentals(tapered)),
        key=lambda wave: abs(wave[1]) / np.hypot(*wave),
    )
    most = window.sum() * (tapered**2 / np.maximum(window, 1e-9)).sum()
    if len(waves) < 2 or min(2 * _power(tapered, w) for w in waves) < _LEAST_POWER_SHARE * most:
        raise InputError(
            "No grid shows in the bright-field image. Focus on the target, and choose a field "
            "that spans at least 4 of its periods with at least 4 pixels to each."
        )
    return pitch_um * np.array([wave * np.sign(wave[i]) for i, wave in enumerate(waves)])


def _fundamentals(tapered: Floats) -> list[Floats]:
    """The two longest strong waves that are not parallel, in cycles per (column, row)."""
    padded = [_PADDING * side for side in tapered.shape]
    strength = np.abs(np.fft.fft2(tapered, padded))
    down, across = np.meshgrid(*map(np.fft.fftfreq, padded), indexing="ij")
    periods = np.hypot(down * tapered.shape[0], across * tapered.shape[1])
    peaks = (strength == maximum_filter(strength, 3, mode="wrap")) & (periods > _LEAST_PERIODS)
    peaks &= strength > 0.5 * strength[peaks].max(initial=0)
    waves = sorted(np.column_stack([across[peaks], down[peaks]]), key=np.linalg.norm)
    crossing = (
        wave
        for wave in waves
        if abs(np.linalg.det([waves[0], wave])) > 0.5 * np.hypot(*waves[0]) * np.hypot(*wave)
    )
    second = next(crossing, None)
    return [] if second is None else [waves[0], second]


def _power(tapered: Floats, wave: Floats) -> float:
    down = np.exp(-2j * np.pi * wave[1] * np.arange(tapered.shape[0]))
    across = np.exp(-2j * np.pi * wave[0] * np.arange(tapered.shape[1]))
    return float(abs(down @ tapered @ across) ** 2)


def _refine(tapered: Floats, wave: Floats) -> Floats:
    step, start = 1 / (_PADDING * max(tapered.shape)), _power(tapered, wave)
    best = minimize(lambda move: -_power(tapered, wave + step * move) / start, [0.0, 0.0])
    return wave + step * best.x

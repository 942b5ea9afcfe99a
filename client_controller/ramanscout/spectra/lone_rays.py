"""Cosmic rays in one spectrum, told from real bands by their shape or by repeated frames.

The spectrometer blurs every real band, so it has shoulders. A ray lands on the detector itself:
it rises from a level foot to most of its height within one band, and is far rougher than noise.
"""

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.spectra.noise import BLOCK, MIN_BANDS, Floats, block_noise

MAX_WIDTH = 9
_PAD = MAX_WIDTH + 7
_CLIFF_DEVIATIONS = 7.0
_TALL_DEVIATIONS = 20.0
_CLIFF_SHARE = 0.6
_SHOULDER_SHARE = 0.25
_SHARPNESS = 14.0
"""Least roughness over squared height. A flat top has 40, a real band 3 bands wide at most 4."""


def remove_lone_rays(spectra: Floats, protected: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Interpolate over rays in place, and say which spectra had one.

    ``protected`` marks bands where a real line is known to be as sharp as a ray.
    """
    if spectra.shape[1] < MIN_BANDS:
        return np.zeros(len(spectra), bool)
    return _remove(spectra, block_noise(spectra), protected)


def sharp_bands(spectra: Floats) -> NDArray[np.bool_]:
    """Bands where these spectra have real lines as sharp as rays."""
    return recurring(ray_like(spectra))


def ray_like(spectra: Floats) -> NDArray[np.bool_]:
    """The values that would be replaced if no band were protected."""
    cleaned = spectra.copy()
    remove_lone_rays(cleaned, np.zeros(spectra.shape[1], bool))
    return cleaned != spectra


def recurring(
    marks: NDArray[np.bool_], groups: NDArray[np.integer] | None = None
) -> NDArray[np.bool_]:
    """Bands that look like a ray too often for chance, in all spectra or in one group of them."""
    protected, struck = np.zeros(marks.shape[1], bool), marks.any(axis=1)
    hits, groups = marks[struck], np.zeros(len(marks), int) if groups is None else groups
    for group, size in zip(*np.unique(groups, return_counts=True), strict=True):
        n_hits = hits[groups[struck] == group].sum(axis=0)
        by_chance = np.mean(n_hits)
        enough = 2 if size < 8 else max(3, 0.02 * size)
        protected |= n_hits >= enough + 3 * by_chance + 3 * np.sqrt(by_chance) * (size >= 8)
    return protected


def combine_frames(frames: Floats) -> tuple[Floats, bool]:
    """The mean of repeated frames, leaving out what only one shows, and whether there was any."""
    return _mean_without_rays(frames, block_noise(frames))


@kernel(fastmath=True)
def _remove(spectra: Floats, noise: Floats, protected: NDArray[np.bool_]) -> NDArray[np.bool_]:
    n_bands, n_blocks = spectra.shape[1], noise.shape[1]
    struck = np.zeros(len(spectra), np.bool_)
    padded = np.empty(n_bands + 2 * _PAD, np.float32)
    for row in range(len(spectra)):
        x = spectra[row]
        _mirror(x, padded)
        for block in range(n_blocks):
            # A ray inflates its own block's figure, so take the median of three.
            first = max(min(block - 1, n_blocks - 3), 0)
            a, b = noise[row, first], noise[row, min(first + 1, n_blocks - 1)]
            deviation = max(min(a, b), min(max(a, b), noise[row, min(first + 2, n_blocks - 1)]))
            start = _PAD + block * BLOCK
            stop = _PAD + n_bands if block == n_blocks - 1 else start + BLOCK
            least = np.float32(_CLIFF_DEVIATIONS * deviation)
            if not _has_step(padded[start - 1 : stop + 1], least):
                continue
            for edge in range(start, stop):
                for way in (1, -1):
                    if padded[edge] - padded[edge - way] > least:
                        struck[row] |= _mend(padded, edge, way, deviation, protected)
        if struck[row]:
            for i in range(n_bands):
                x[i] = padded[_PAD + i]
    return struck


@kernel(fastmath=True)
def _mirror(x: Floats, padded: Floats) -> None:
    middle = padded[_PAD:]
    for i in range(len(x)):
        middle[i] = x[i]
    for i in range(_PAD):
        padded[_PAD - 1 - i] = x[i + 1]
        padded[_PAD + len(x) + i] = x[len(x) - 2 - i]


@kernel(fastmath=True)
def _has_step(x: Floats, least: np.float32) -> bool:
    found = False
    for i in range(len(x) - 1):
        found |= abs(x[i + 1] - x[i]) > least
    return found


@kernel(fastmath=True)
def _mend(x: Floats, edge: int, way: int, deviation: float, protected: NDArray[np.bool_]) -> bool:
    """If a ray starts at ``edge`` and runs in direction ``way``, draw a line across it."""
    foot = edge - way
    if abs(_shoulder(x, foot, -way)) > x[edge] - x[foot]:
        return False
    for width in range(1, MAX_WIDTH + 1):
        end = foot + (width + 1) * way
        height = _ray_height(x, foot, end, way, deviation)
        if height > 0:
            break
    else:
        return False
    low, high = min(foot, end), max(foot, end)
    if protected[max(low + 1 - _PAD, 0) : max(high - _PAD, 0)].any():
        return False
    if height > _TALL_DEVIATIONS * deviation:
        low, high = _past_tail(x, low, -1, deviation), _past_tail(x, high, 1, deviation)
    for i in range(low + 1, high):
        x[i] = x[low] + (x[high] - x[low]) * (i - low) / (high - low)
    return True


@kernel(fastmath=True)
def _ray_height(x: Floats, foot: int, end: int, way: int, deviation: float) -> float:
    """Height of what lies between two feet if it has a ray's shape, else 0."""
    width = abs(end - foot) - 1
    slope = (x[end] - x[foot]) / (width + 1)
    cliff = x[foot + way] - x[foot] - slope
    height, lowest = cliff, cliff
    for step in range(2, width + 1):
        excess = x[foot + step * way] - x[foot] - step * slope
        height, lowest = max(height, excess), min(lowest, excess)
    near = abs(_shoulder(x, foot, -way) - 1.5 * slope)
    far = abs(_shoulder(x, end, way) + 1.5 * slope)
    if cliff <= _CLIFF_DEVIATIONS * deviation or lowest < deviation:
        return 0.0
    tall = cliff > _TALL_DEVIATIONS * deviation
    # A strong ray may be rounded, but it ends dead where a real band would have wings.
    far_cliff = x[end - way] - x[end] + slope
    if (
        tall
        and width <= 5
        and lowest > 0.08 * height
        and 20 * near < cliff
        and 20 * (far - 1.5 * deviation) < far_cliff
    ):
        return height
    far_share = _SHOULDER_SHARE * (2 if tall and width == 1 else 1)
    near_share = far_share if width == 1 else min(far_share, 0.1 + 3 * deviation / cliff)
    hollow = width > 3 and lowest < 0.4 * height and not (tall and cliff == height)
    if (
        hollow
        or cliff < _CLIFF_SHARE * height
        or near > near_share * cliff
        or far > far_share * height
    ):
        return 0.0
    # On or beside a real band, shot noise and fine structure exceed the block's noise.
    relief = max(_relief(x, foot, -way), _relief(x, end, way)) + abs(x[end] - x[foot])
    if height < max(relief, min(3 * (relief - 2 * deviation), _TALL_DEVIATIONS * deviation)):
        return 0.0
    roughness = _roughness(x, min(foot, end) - 1, max(foot, end) + 2)
    return height if roughness > _SHARPNESS * height**2 + 70 * (width + 16) * deviation**2 else 0.0


@kernel(fastmath=True)
def _shoulder(x: Floats, foot: int, outwards: int) -> float:
    return x[foot] - (x[foot + outwards] + x[foot + 2 * outwards]) / 2


@kernel(fastmath=True)
def _relief(x: Floats, foot: int, outwards: int) -> float:
    """How much the spectrum itself changes over the next few bands."""
    further = x[foot + 4 * outwards] + x[foot + 5 * outwards] + x[foot + 6 * outwards]
    return abs((x[foot] + x[foot + outwards]) / 2 - further / 3)


@kernel(fastmath=True)
def _past_tail(x: Floats, foot: int, outwards: int, deviation: float) -> int:
    """Charge leaks from a strong ray into the next bands, falling off quickly."""
    for _ in range(3):
        next_fall = abs(x[foot + outwards] - x[foot + 2 * outwards])
        if x[foot] - x[foot + outwards] > max(4 * deviation, 2 * next_fall):
            foot += outwards
    return foot


@kernel(fastmath=True)
def _roughness(x: Floats, start: int, stop: int) -> float:
    """Sum of squared fourth differences. Noise adds 70 times its variance for each band."""
    total = 0.0
    for i in range(start, stop):
        total += (x[i - 2] + x[i + 2] - 4 * (x[i - 1] + x[i + 1]) + 6 * x[i]) ** 2
    return total


@kernel(fastmath=True)
def _mean_without_rays(frames: Floats, noise: Floats) -> tuple[Floats, bool]:
    n_frames, n_bands = frames.shape
    total, top = np.zeros(n_bands), frames[0].copy()
    for frame in frames:
        for i in range(n_bands):
            total[i] += frame[i]
            top[i] = max(top[i], frame[i])
    mean = np.empty(n_bands, np.float32)
    others = (total - top) / (n_frames - 1)
    # Bleaching or a flickering laser lifts a whole frame, which is no ray.
    lift, floor = np.median((top - others)[:: max(1, n_bands // 64)]), others.min()
    struck = False
    for block in range(noise.shape[1]):
        least = lift + 6 * noise[:, block].min() * np.sqrt(n_frames / (n_frames - 1))
        for i in range(
            block * BLOCK, n_bands if block == noise.shape[1] - 1 else (block + 1) * BLOCK
        ):
            # Shot noise on a strong line exceeds its block's, hence the second term.
            is_ray = top[i] - others[i] > least + 0.15 * (others[i] - floor)
            mean[i] = others[i] if is_ray else total[i] / n_frames
            struck |= is_ray
    return mean, struck

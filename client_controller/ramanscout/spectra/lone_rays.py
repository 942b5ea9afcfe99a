"""Cosmic rays in one spectrum, told from real bands by their shape or by repeated frames.

The spectrometer blurs every real band, so it has shoulders. A ray lands on the detector itself:
on at least one side it rises from a level foot to most of its height within one band.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from ramanscout.spectra.noise import BLOCK, MIN_BANDS, Floats, block_noise

MAX_WIDTH = 8
_PAD = 2 * MAX_WIDTH - 1
_CLIFF_DEVIATIONS = 7.0
_CLIFF_SHARE = 0.6
_SHOULDER_SHARE = 0.2


def remove_lone_rays(spectra: Floats, protected: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Interpolate over rays in place, and say which spectra had one.

    ``protected`` marks bands where a real line is known to be as sharp as a ray.
    """
    if spectra.shape[1] < MIN_BANDS:
        return np.zeros(len(spectra), bool)
    return _remove(spectra, block_noise(spectra), protected)


def sharp_bands(spectra: Floats, groups: NDArray[np.integer] | None = None) -> NDArray[np.bool_]:
    """Bands that look like a ray too often for chance, in all spectra or in one group of them."""
    cleaned = spectra.copy()
    protected = np.zeros(spectra.shape[1], bool)
    struck = remove_lone_rays(cleaned, protected)
    hits = cleaned[struck] != spectra[struck]
    groups = np.zeros(len(spectra), int) if groups is None else groups
    for group, size in zip(*np.unique(groups, return_counts=True), strict=True):
        n_hits = hits[groups[struck] == group].sum(axis=0)
        by_chance = np.mean(n_hits)
        enough = 2 if size < 8 else max(3, 0.02 * size)
        protected |= n_hits >= enough + 3 * by_chance + 3 * np.sqrt(by_chance) * (size >= 8)
    return protected


def combine_frames(frames: Floats) -> tuple[Floats, bool]:
    """The mean of repeated frames, leaving out what only one shows, and whether there was any."""
    return _mean_without_rays(frames, block_noise(frames))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _remove(spectra: Floats, noise: Floats, protected: NDArray[np.bool_]) -> NDArray[np.bool_]:
    n_bands, n_blocks = spectra.shape[1], noise.shape[1]
    struck = np.zeros(len(spectra), np.bool_)
    padded = np.empty(n_bands + 2 * _PAD, np.float32)
    for row in range(len(spectra)):
        x = spectra[row]
        _mirror(x, padded)
        for block in range(n_blocks):
            # A ray inflates its own block's figure, so take the median of three.
            before, own = noise[row, max(block - 1, 0)], noise[row, block]
            after = noise[row, min(block + 1, n_blocks - 1)]
            deviation = max(min(before, own), min(max(before, own), after))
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


@numba.njit(cache=True, nogil=True, fastmath=True)
def _mirror(x: Floats, padded: Floats) -> None:
    middle = padded[_PAD:]
    for i in range(len(x)):
        middle[i] = x[i]
    for i in range(_PAD):
        padded[_PAD - 1 - i] = x[i + 1]
        padded[_PAD + len(x) + i] = x[len(x) - 2 - i]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _has_step(x: Floats, least: float) -> bool:
    found = False
    for i in range(len(x) - 1):
        found |= abs(x[i + 1] - x[i]) > least
    return found


@numba.njit(cache=True, nogil=True, fastmath=True)
def _mend(x: Floats, edge: int, way: int, deviation: float, protected: NDArray[np.bool_]) -> bool:
    """If a ray starts at ``edge`` and runs in direction ``way``, draw a line across it."""
    foot = edge - way
    shoulder = x[foot] - (x[foot - way] + x[foot - 2 * way]) / 2
    if abs(shoulder) > x[edge] - x[foot]:
        return False
    width = _ray_width(x, foot, way, shoulder, deviation)
    if width == 0:
        return False
    for step in range(1, width + 1):
        band = foot + step * way - _PAD
        if 0 <= band < len(protected) and protected[band]:
            return False
    end = foot + (width + 1) * way
    for _ in range(3):  # charge leaks into a tail on the far side
        fall = x[end] - x[end + way]
        if fall > max(4 * deviation, 2.5 * abs(x[end + way] - x[end + 2 * way])):
            end, width = end + way, width + 1
    slope = (x[end] - x[foot]) / (width + 1)
    for step in range(1, width + 1):
        x[foot + step * way] = x[foot] + step * slope
    return True


@numba.njit(cache=True, nogil=True, fastmath=True)
def _ray_width(x: Floats, foot: int, way: int, shoulder: float, deviation: float) -> int:
    """The fewest bands after ``foot`` that have a ray's shape, or 0."""
    for width in range(1, MAX_WIDTH + 1):
        end = foot + (width + 1) * way
        slope = (x[end] - x[foot]) / (width + 1)
        cliff = x[foot + way] - x[foot] - slope
        height, lowest = cliff, cliff
        for step in range(2, width + 1):
            excess = x[foot + step * way] - x[foot] - step * slope
            height, lowest = max(height, excess), min(lowest, excess)
        far_shoulder = x[end] - (x[end + way] + x[end + 2 * way]) / 2 + 1.5 * slope
        if (
            cliff > max(_CLIFF_DEVIATIONS * deviation, _CLIFF_SHARE * height)
            and lowest > deviation
            and abs(shoulder - 1.5 * slope) < _SHOULDER_SHARE * cliff
            and abs(far_shoulder) < _SHOULDER_SHARE * height + deviation
        ):
            return width
    return 0


@numba.njit(cache=True, nogil=True, fastmath=True)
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

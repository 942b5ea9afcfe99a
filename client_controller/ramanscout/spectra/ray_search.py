"""Matched filters that find cosmic rays in the residual of a low-rank model, compiled.

All values are in deviations of that residual.
"""

import numpy as np

from ramanscout.kernels import kernel
from ramanscout.spectra.components import Doubles
from ramanscout.spectra.lone_rays import MAX_WIDTH
from ramanscout.spectra.noise import Floats

MEMORY = 3
"""Bands over which the residual may be correlated."""
SIGNIFICANCE = 5.2
LEAST_HEIGHT = 4.0
MAX_RAYS = 12
"""In one spectrum."""
_REACH = 12
_PAD = 2 * _REACH + MEMORY


def _squared_offsets(*widths: float) -> Doubles:
    """In half widths, from peaks at half-band steps about the middle of a window."""
    offsets = np.arange(-_REACH, _REACH + 1)
    return np.array([(2 * (offsets - c) / w) ** 2 for w in widths for c in np.arange(-1.5, 2, 0.5)])


_BAND_SHAPES = np.vstack(
    [2.0 ** -_squared_offsets(3.2, 4.2, 6, 9, 14), 1 / (1 + _squared_offsets(2.5, 4, 6, 9, 14))]
)
_RAY_SHAPES = 2.0 ** -_squared_offsets(1.5, 2.3)


@kernel(fastmath=True)
def find_rays(
    spectra: Floats,
    guesses: Floats,
    basis: Floats,
    whitening: Doubles,
    shot_noise: Floats,
    deviation: Floats,
    lengths: Doubles,
) -> Floats:
    """What rays add to mean-centred spectra. ``guesses`` lack the most glaring ones."""
    n_bands, rays = spectra.shape[1], np.zeros_like(spectra)
    residual, scale = np.zeros(n_bands + 2 * _PAD), np.ones(n_bands + 2 * _PAD)
    for row in range(len(spectra)):
        x, ray, best_guess = spectra[row], rays[row], guesses[row].copy()
        _drop_likeliest_ray(best_guess, basis, deviation, lengths)
        for _ in range(3):  # a ray drags the fit towards itself, so fit again without it
            fitted = _project(best_guess, basis)
            inner, inner_scale = residual[_PAD:], scale[_PAD:]
            for i in range(n_bands):
                inner[i] = x[i] - fitted[i]
                inner_scale[i] = np.sqrt(min(max(1 + shot_noise[i] * fitted[i], 1), 25))
            scale[:_PAD], scale[-_PAD:] = 1, 1
            scale *= _own_scale(residual, scale, whitening)
            ray[:] = 0
            if not _remove_all(residual, scale, whitening, deviation, ray):
                break
            for i in range(n_bands):
                best_guess[i] = x[i] - ray[i]
    return rays


@kernel(fastmath=True)
def unexplained_lengths(basis: Floats, deviation: Floats) -> Doubles:
    """[width - 1, start] length of the part of a ray of one count that the basis cannot mimic."""
    n_bands = len(deviation)
    lengths = np.ones((MAX_WIDTH, n_bands))
    for start in range(n_bands):
        scores, energy = np.zeros(len(basis)), 0.0
        for band in range(start, min(start + MAX_WIDTH, n_bands)):
            energy += 1 / np.float64(deviation[band]) ** 2
            mimicked = 0.0
            for dim in range(len(basis)):
                scores[dim] += basis[dim, band] / deviation[band]
                mimicked += scores[dim] ** 2
            lengths[band - start, start] = np.sqrt(max(energy - mimicked, 0.05 * energy))
    return lengths


@kernel(fastmath=True)
def _drop_likeliest_ray(x: Floats, basis: Floats, deviation: Floats, lengths: Doubles) -> None:
    """On a sharp band the basis hides much of a ray. Allow for that, to start the fit well."""
    residual = x - _project(x, basis)
    least = SIGNIFICANCE * max(1.0, 1.25 * np.abs(residual).mean())
    weighted, sums, best = residual / deviation, np.zeros(len(x)), (0.0, 0, 0)
    for width in range(1, MAX_WIDTH + 1):
        entering, length, found = weighted[width - 1 :], lengths[width - 1], False
        for i in range(len(entering)):
            sums[i] += entering[i]
            found |= sums[i] > least * length[i]
        for i in range(len(entering) if found else 0):
            if sums[i] > least * length[i]:
                least, best = sums[i] / length[i], (sums[i] / length[i] ** 2, i, i + width)
    for i in range(best[1], best[2]):
        x[i] -= best[0] / deviation[i]


@kernel(fastmath=True)
def _project(x: Floats, basis: Floats) -> Floats:
    fitted = np.zeros_like(x)
    for dim in range(len(basis)):
        direction, score = basis[dim], np.float32(0)
        for i in range(len(x)):
            score += x[i] * direction[i]
        for i in range(len(x)):
            fitted[i] += score * direction[i]
    return fitted


@kernel(fastmath=True)
def _own_scale(residual: Doubles, scale: Doubles, whitening: Doubles) -> float:
    """How much noisier than usual this spectrum is. Never under 1: quiet pixels gain nothing."""
    white = _filtered(residual / scale, whitening)[_PAD:-_PAD]
    total = 0.0
    for i in range(len(white)):
        total += min(abs(white[i]), 8.0)
    return max(1.0, 1.25 * total / len(white))


@kernel(fastmath=True)
def _filtered(x: Doubles, whitening: Doubles) -> Doubles:
    out = np.zeros(len(x))
    for lag in range(MEMORY + 1):
        shifted = out[lag:]
        for i in range(len(shifted)):
            shifted[i] += whitening[lag] * x[i]
    return out


@kernel(fastmath=True)
def _remove_all(
    residual: Doubles, scale: Doubles, whitening: Doubles, deviation: Floats, ray: Floats
) -> bool:
    """Take the most significant box in turn. Real bands are set aside and rays recorded."""
    found = False
    for _ in range(MAX_RAYS):
        start, width, significance = _best_box(residual / scale, whitening)
        if significance < SIGNIFICANCE:
            break
        middle = start + (width - 1) // 2
        window = residual[middle - _REACH - MEMORY : middle + _REACH + MEMORY + 1]
        box = np.zeros((1, 2 * _REACH + 1))
        box[0, start - middle + _REACH : start - middle + _REACH + width] = 1
        white = _filtered(window, whitening)
        as_box, height = _best_fit(white, box, whitening)
        as_ray = max(as_box, _best_fit(white, _RAY_SHAPES, whitening)[0])
        if _best_fit(white, _BAND_SHAPES, whitening)[0] > as_ray + scale[middle] ** 2:
            _set_aside(residual, start, start + width)
        elif height < LEAST_HEIGHT:
            residual[start : start + width] -= height
        else:
            _record(residual, scale[middle], start, start + width, whitening, deviation, ray)
            found = True
    return found


@kernel(fastmath=True)
def _best_box(x: Doubles, whitening: Doubles) -> tuple[int, int, float]:
    """Start, width and significance of the flat top that explains most."""
    response = _filtered(_filtered(x, whitening)[::-1].copy(), whitening)[::-1].copy()
    n_bands = len(x) - 2 * _PAD
    sums, box, best = np.zeros(n_bands), np.zeros(MAX_WIDTH + MEMORY), (0, 0, 0.0)
    for width in range(1, MAX_WIDTH + 1):
        box[width - 1] = 1
        length = np.sqrt((_filtered(box, whitening) ** 2).sum())
        entering, top = response[_PAD + width - 1 :], 0.0
        for i in range(n_bands - width + 1):
            sums[i] += entering[i]
            top = sums[i] if sums[i] > top else top
        if top / length > max(best[2], SIGNIFICANCE):
            best = (_PAD + int(np.argmax(sums[: n_bands - width + 1])), width, top / length)
    return best


@kernel(fastmath=True)
def _best_fit(white: Doubles, shapes: Doubles, whitening: Doubles) -> tuple[float, float]:
    """The sum of squares that the best of the shapes explains, and its height."""
    best = (0.0, 0.0)
    for shape in shapes:
        overlap, energy = 0.0, 0.0
        for i in range(len(shape) + MEMORY):
            value = 0.0
            for lag in range(max(0, i - len(shape) + 1), min(i, MEMORY) + 1):
                value += whitening[lag] * shape[i - lag]
            overlap += value * white[i + MEMORY]
            energy += value * value
        if overlap > 0 and overlap**2 / energy > best[0]:
            best = (overlap**2 / energy, overlap / energy)
    return best


@kernel(fastmath=True)
def _set_aside(residual: Doubles, start: int, stop: int) -> None:
    """Blank a real band down to its feet, lest its flanks be taken for rays."""
    while residual[start - 1] > 0:
        start -= 1
    while residual[stop] > 0:
        stop += 1
    residual[start:stop] = 0


@kernel(fastmath=True)
def _record(
    residual: Doubles,
    scale: float,
    start: int,
    stop: int,
    whitening: Doubles,
    deviation: Floats,
    ray: Floats,
) -> None:
    """Move a ray, with its tails, from the residual to ``ray``.

    Its mean level is subtracted, which keeps the noise beneath an even ray. What then still
    strays from the model's value is cut back towards it.
    """
    for _ in range(2 if residual[start:stop].max() > 3 * SIGNIFICANCE * scale else 0):
        start -= residual[start - 1] > 4 * scale
        stop += residual[stop] > 4 * scale
    excess, flat = residual[start:stop], 1 / deviation[start - _PAD : stop - _PAD]
    template = np.zeros(stop - start + 2 * MEMORY)
    template[MEMORY:-MEMORY] = flat
    white = _filtered(template, whitening)[MEMORY:]
    overlap = white * _filtered(residual[start - MEMORY : stop + MEMORY], whitening)[MEMORY:]
    left = excess - flat * overlap.sum() / (white * white).sum()
    limit = 1.5 * scale if np.abs(left).max() < 3.5 * scale else 0.0
    for i in range(len(excess)):
        kept = min(max(left[i], -limit), limit)
        ray[start - _PAD + i] += excess[i] - kept
        excess[i] = kept

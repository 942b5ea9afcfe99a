"""Whether a feature in a residual is a cosmic ray or a real band, and how much to remove.

Units and padding are those of ``ray_search``.
"""

import numpy as np

from ramanscout.kernels import kernel
from ramanscout.spectra.noise import Floats

MEMORY = 3
"""Bands over which the residual may be correlated."""
LEAST_HEIGHT = 4.0
_TALL = 15.6
"""Above this a ray's tails are removed with it."""
_REACH = 12
PAD = 2 * _REACH + MEMORY


def _squared_offsets(*widths: float) -> Floats:
    """In half widths, from peaks at half-band steps about the middle of a window."""
    offsets, centres = np.arange(-_REACH, _REACH + 1), np.arange(-1.5, 2, 0.5)
    return np.array([(2 * (offsets - c) / w) ** 2 for w in widths for c in centres], np.float32)


_BAND_SHAPES = np.vstack(
    [2.0 ** -_squared_offsets(3.2, 4.2, 6, 9, 14), 1 / (1 + _squared_offsets(2.5, 4, 6, 9, 14))]
)
_RAY_SHAPES = 2.0 ** -_squared_offsets(1.5, 2.3)


@kernel(fastmath=True)
def filtered(x: Floats, whitening: Floats, out: Floats) -> Floats:
    """Fill and return ``out``, whose first ``MEMORY`` values are left as they are."""
    later = out[MEMORY:]
    for i in range(len(x) - MEMORY):
        total = np.float32(0)
        for lag in range(MEMORY + 1):
            total += whitening[MEMORY - lag] * x[i + lag]
        later[i] = total
    return out


@kernel(fastmath=True, error_model="numpy")
def take_feature(
    residual: Floats,
    scale: Floats,
    start: int,
    width: int,
    whitening: Floats,
    deviation: Floats,
    ray: Floats,
) -> bool:
    """Take a feature out of the residual. If it is a ray, add it to ``ray`` and say so."""
    middle, stop = start + (width - 1) // 2, start + width
    window = residual[middle - _REACH - MEMORY : middle + _REACH + MEMORY + 1]
    white = filtered(window, whitening, np.zeros_like(window))
    # A ray may be level in counts, which beside a real band is not level in deviations.
    boxes, first = np.zeros((2, 2 * _REACH + 1), np.float32), start - middle + _REACH
    for i in range(width):
        boxes[0, first + i] = 1
        boxes[1, first + i] = deviation[middle - PAD] / deviation[start - PAD + i]
    as_box, height = _best_fit(white, boxes[:1], whitening)
    as_ray = max(
        as_box,
        _best_fit(white, boxes[1:], whitening)[0],
        _best_fit(white, _RAY_SHAPES, whitening)[0],
    )
    if _best_fit(white, _BAND_SHAPES, whitening)[0] > as_ray + scale[middle] ** 2:
        _set_aside(residual, start, stop)
        return False
    if height < LEAST_HEIGHT:
        for i in range(start, stop):
            residual[i] -= height
        return False
    _record(residual, scale[middle], start, stop, whitening, deviation, ray)
    return True


@kernel(fastmath=True, error_model="numpy")
def _best_fit(white: Floats, shapes: Floats, whitening: Floats) -> tuple[float, float]:
    """The sum of squares that the best of the shapes explains, and its height."""
    padded, template, best = np.zeros_like(white), np.zeros_like(white), (0.0, 0.0)
    for row in range(len(shapes)):
        for i in range(shapes.shape[1]):
            padded[MEMORY + i] = shapes[row, i]
        overlap, energy = _overlap(filtered(padded, whitening, template), white)
        if overlap > 0 and overlap**2 / energy > best[0]:
            best = (overlap**2 / energy, overlap / energy)
    return best


@kernel(fastmath=True)
def _overlap(template: Floats, white: Floats) -> tuple[float, float]:
    """The template's product with the values, and with itself."""
    overlap, energy = 0.0, 0.0
    for i in range(len(template)):
        overlap += np.float64(template[i]) * white[i]
        energy += np.float64(template[i]) ** 2
    return overlap, energy


@kernel(fastmath=True)
def _set_aside(residual: Floats, start: int, stop: int) -> None:
    """Blank a real band down to its feet, lest its flanks be taken for rays."""
    while residual[start - 1] > 0:
        start -= 1
    while residual[stop] > 0:
        stop += 1
    residual[start:stop] = 0


@kernel(fastmath=True, error_model="numpy")
def _record(
    residual: Floats,
    scale: float,
    start: int,
    stop: int,
    whitening: Floats,
    deviation: Floats,
    ray: Floats,
) -> None:
    """Move a ray, with its tails, from the residual to ``ray``.

    Its mean level is subtracted, which keeps the noise beneath an even ray. What then still
    strays from the model's value is cut back towards it.
    """
    top = 0.0
    for i in range(start, stop):
        top = max(top, residual[i])
    for _ in range(2 if top > _TALL * scale else 0):
        start -= residual[start - 1] > 4 * scale
        stop += residual[stop] > 4 * scale
    window = residual[start - MEMORY : stop + MEMORY]
    level, excess = np.zeros_like(window), residual[start:stop]
    for i in range(len(excess)):
        level[MEMORY + i] = deviation[start - PAD] / deviation[start - PAD + i]
    overlap, energy = _overlap(
        filtered(level, whitening, np.zeros_like(window)),
        filtered(window, whitening, np.zeros_like(window)),
    )
    height, worst = overlap / energy, 0.0
    for i in range(len(excess)):
        worst = max(worst, abs(excess[i] - height * level[MEMORY + i]))
    limit = 2.2 * scale if worst < 4.0 * scale else 0.0
    for i in range(len(excess)):
        kept = min(max(excess[i] - height * level[MEMORY + i], -limit), limit)
        ray[start - PAD + i] += excess[i] - kept
        excess[i] = kept

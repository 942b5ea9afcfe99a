"""Measure where a spline and Kriging disagree most, after Rowlands et al.

Both interpolate a pixel from its ten nearest measurements, so that a point costs the same
however many there are. Labels are interpolated as "the predicted class or not".
"""

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.sampling.greedy import Greedy
from ramanscout.sampling.neighbours import NOBODY, flat_index, squared_distance


class Rowlands(Greedy):
    def _rescore(self) -> None:
        near = self._neighbours
        pixels = near.changed[1 : near.changed[0] + 1]
        pixels = pixels[~near.known[pixels]]
        steps = np.sqrt(near.stretch)
        self._scores[pixels] = _disagreement(
            pixels, near.keys, near.image, near.spread, self.shape[1], steps, near.discrete
        )


@kernel()
def _disagreement(
    pixels: NDArray[np.int32],
    keys: NDArray[np.int64],
    image: NDArray[np.float32],
    spread: NDArray[np.float32],
    cols: int,
    steps: NDArray[np.float64],
    discrete: bool,
) -> NDArray[np.float32]:
    scores = np.empty(len(pixels), np.float32)
    for i, index in enumerate(pixels):
        if spread[index, 0] == 0:
            # Where all neighbours agree so do the interpolants: rank by the gap, below the rest.
            scores[i] = -1 / squared_distance(keys[index, 0])
            continue
        points = keys[index][keys[index] != NOBODY]
        offsets, values = np.empty((len(points), 2)), np.empty((len(points), image.shape[1]))
        reach = np.sqrt(squared_distance(points[-1]))
        for k, key in enumerate(points):
            point = flat_index(key)
            offsets[k, 0] = (point // cols - index // cols) * steps[0] / reach
            offsets[k, 1] = (point % cols - index % cols) * steps[1] / reach
            for channel in range(image.shape[1]):
                value = image[point, channel]
                values[k, channel] = value == image[index, 0] if discrete else value
        apart = (_weights(offsets, True) - _weights(offsets, False)) @ values
        scores[i] = np.sqrt(apart @ apart)
    return scores


@kernel()
def _weights(offsets: NDArray[np.float64], spline: bool) -> NDArray[np.floating]:
    """Weights at the origin of a cubic spline, or of ordinary Kriging with exponential decay."""
    n = len(offsets)
    size = n + 3 if spline else n + 1
    system, target = np.zeros((size, size)), np.zeros(size)
    for i in range(n):
        y, x = offsets[i]
        for j in range(n):
            system[i, j] = _kernel(np.hypot(y - offsets[j, 0], x - offsets[j, 1]), spline)
        target[i] = _kernel(np.hypot(y, x), spline)
        for j, trend in enumerate((1.0, y, x)):
            if n + j < size:
                system[i, n + j] = system[n + j, i] = trend
    for j in range(n + 1, size):
        system[j, j] = -1e-6  # points on one line leave a slope undetermined
    target[n] = 1
    return np.linalg.solve(system, target)[:n]


@kernel(inline="always")
def _kernel(distance: float, spline: bool) -> float:
    return distance**3 if spline else np.exp(-3 * distance)

"""Running a sampler on an image that is known, to see how soon it would have got it right."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.labels import NO_DATA
from ramanscout.sampling.grid import Pixel
from ramanscout.sampling.registry import make_sampler
from ramanscout.sampling.sampler import Sampler

Instrument = Callable[[Pixel], Any]


@dataclass(frozen=True)
class Rehearsal:
    points: NDArray[np.int64]
    """Measurements taken at each look at the error. A second visit to a pixel counts too."""
    errors: NDArray[np.float64]
    seconds_per_point: float
    """CPU time in ``ask`` and ``tell``."""

    def points_to(self, error: float) -> float:
        """The points from which the error stays at or under this; NaN if it does not."""
        above = np.flatnonzero(self.errors > error)
        if not len(above):
            return float(self.points[0])
        if above[-1] == len(self.points) - 1:
            return np.nan
        pair = [above[-1] + 1, above[-1]]
        return float(np.interp(error, self.errors[pair], self.points[pair]))


def sampler_for(name: str, truth: NDArray[Any], **options: Any) -> Sampler:
    """A sampler on the grid of a label image, or of a float image of continuous values."""
    if truth.dtype.kind == "f":
        return make_sampler(name, truth.shape[:2], n_values=truth[0, 0].size, **options)
    return make_sampler(name, truth.shape, int(truth.max()) + 1, mask=truth != NO_DATA, **options)


def reading_shares(shares: NDArray[np.floating], noise: float, seed: int = 0) -> Instrument:
    """Reads [rows, cols, classes] shares with fresh Gaussian noise each time, clipped at 0."""
    rng = np.random.default_rng(seed)
    return lambda pixel: np.maximum(shares[pixel] + rng.normal(0, noise, shares.shape[2]), 1e-6)


def error_of(sampler: Sampler, truth: NDArray[Any]) -> float:
    """The share of wrong labels, or the mean distance from continuous values."""
    image = sampler.reconstruction()
    if sampler.n_classes:
        return float((image != truth)[image != NO_DATA].mean())
    apart = (image.reshape(truth.shape) - truth).reshape(*sampler.shape, -1)
    return float(np.nanmean(np.linalg.norm(apart, axis=-1)))


def rehearse(
    sampler: Sampler,
    truth: NDArray[Any],
    instrument: Instrument | None = None,
    *,
    until: float = 1.0,
    looks_every: float = 0.0025,
    enough_error: float = -1.0,
) -> Rehearsal:
    """Scan until the sampler is done, has taken ``until`` points per pixel, or errs no more
    than ``enough_error``. The error is noted every ``looks_every`` points per pixel."""
    instrument = instrument or truth.__getitem__
    most = max(round(until * sampler.n_pixels), 1)
    step = max(round(looks_every * sampler.n_pixels), 1)
    n, seconds, points, errors = 0, 0.0, [], []
    while True:
        start, next_look = time.process_time(), min(n + step, most)
        while n < next_look and not (sampler.done or sampler.exhausted):
            pixel = sampler.ask()
            sampler.tell(pixel, instrument(pixel))
            n += 1
        seconds += time.process_time() - start
        points.append(n)
        errors.append(error_of(sampler, truth))
        if n == most or sampler.done or sampler.exhausted or errors[-1] <= enough_error:
            return Rehearsal(np.array(points), np.array(errors), seconds / max(n, 1))

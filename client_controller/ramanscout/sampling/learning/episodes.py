"""Scans in progress, grown by the network's own choices, for it to learn from."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ramanscout.sampling.grid import lattice
from ramanscout.sampling.learning.scenes import labelled_scene, mixed_scene, random_guide
from ramanscout.sampling.learning.shapes import Labels, log_uniform, random_labels, smooth_noise
from ramanscout.sampling.scout.features import GUIDE_FEATURES, describe
from ramanscout.sampling.scout.guide import Guide
from ramanscout.sampling.scout.picking import discount, worth
from ramanscout.sampling.scout.symmetry import turned, turned_back

LabelSource = Callable[[Generator, tuple[int, int], int, int], Labels]
"""Gives an image of a shape and a number of classes, with so many samples along a pixel."""


class Episode:
    """One scan of one random scene.

    It is shown through another symmetry at each step, and ends in a dozen or two of them.
    Otherwise the network learns the running scenes by heart, and sees particles in empty space.
    """

    def __init__(self, rng: Generator, side: int, n_classes: int, source: LabelSource) -> None:
        self._rng, shape = rng, (side, side)
        if rng.random() < 0.45:
            self.scene = mixed_scene(rng, source(rng, shape, n_classes, 3), n_classes, 3)
        else:
            self.scene = labelled_scene(rng, source(rng, shape, n_classes, 1), n_classes)
        self._guide = None
        if rng.random() < 0.22:
            shown = (
                self.scene.labels if rng.random() < 0.75 else random_labels(rng, shape, n_classes)
            )
            self._guide = Guide(random_guide(rng, shown, n_classes))
        self.region = _random_region(rng, shape)
        self._measured = np.zeros(shape, bool)
        self._measured[*lattice(shape, rng.uniform(8, 18), rng).T] = True
        self._measured &= self.region
        self._measured.flat[rng.choice(np.flatnonzero(self.region))] = True
        self._audits = rng.choice([0, rng.uniform(0, 0.5), 1], p=[0.65, 0.32, 0.03])
        self._growth = log_uniform(rng, 0.1, 0.3)
        self._turn = int(rng.integers(8))
        self._last_error = log_uniform(rng, 0.001, 0.008)
        self._last_share = (
            rng.uniform(0.15, 0.3) if self._guide is None else rng.uniform(0.04, 0.15)
        )
        self.over = False

    def features(self) -> NDArray[np.float32]:
        scene, seen = self.scene, self._measured
        pixels, shares = np.argwhere(seen), scene.readings[:, seen].T
        features, self._distance = describe(
            seen.shape, pixels, shares, scene.is_share[seen], scene.noise[seen]
        )
        if self._guide is not None:
            self._guide.fit(pixels, shares)
            whole = (slice(None), slice(None))
            self._guide.describe(whole, np.arange(len(features)), features[:, GUIDE_FEATURES])
        return turned(features, self._turn)

    def truth(self) -> NDArray[np.uint8]:
        """The labels, and the region that counts, turned as ``features`` is."""
        return turned(np.stack([self.scene.labels, self.region]), self._turn)

    def advance(self, probability: NDArray[np.float32], shared: NDArray[np.float32]) -> None:
        """Measure the next points, given the network's answer to ``features``."""
        rng, n_measured, size = self._rng, self._measured.sum(), self.region.sum()
        probability, shared = turned_back(probability, self._turn), turned_back(shared, self._turn)
        self._turn = (self._turn + 3) % 8
        error = (probability.argmax(axis=0) != self.scene.labels)[self.region].mean()
        self.over = n_measured > self._last_share * size or (
            error < self._last_error and n_measured > 0.015 * size
        )
        n_points = 2 + int(self._growth * (min(n_measured, 0.12 * size) + 0.008 * size))
        n_audits = rng.binomial(n_points, self._audits)
        score = np.ascontiguousarray(worth(probability, shared) * (self.region & ~self._measured))
        for _ in range(n_points - n_audits):
            row, col = divmod(int(score.argmax()), score.shape[1])
            discount(score, row, col, float(self._distance[row, col]))
            self._measured[row, col] = True
        self._measured.flat[rng.choice(np.flatnonzero(self.region), n_audits)] = True


def _random_region(rng: Generator, shape: tuple[int, int]) -> NDArray[np.bool_]:
    """Mostly the whole grid; else a smaller rectangle, down to one line, or a blob."""
    region, draw = np.ones(shape, bool), rng.random()
    if draw < 0.08:
        region[shape[0] - rng.integers(16) :] = region[:, shape[1] - rng.integers(16) :] = False
    elif draw < 0.095:
        region[int(log_uniform(rng, 1, 16)) :] = False
        return region if rng.random() < 0.5 else region.T.copy()
    elif draw < 0.11:
        return smooth_noise(rng, shape, 12) > -0.3
    return region

"""The map in tiles, so that a decision takes the same time and memory on any grid."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from ramanscout.sampling.scout.evidence import Evidence
from ramanscout.sampling.scout.features import GUIDE_FEATURES, describe
from ramanscout.sampling.scout.guide import Guide
from ramanscout.sampling.scout.network import STRIDE, ScoutModel
from ramanscout.sampling.scout.picking import worth

_LARGEST_WINDOW = 208
_HALO = 16
_PRESENT = 0.25
"""The share at which a class counts as seen."""
_MOST_VISITS = 8
_AGAIN = 0.35
"""What a second reading of a noisy pixel is worth, against the first."""

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Verdict:
    """The network's answer on one tile, each [rows, cols]."""

    labels: NDArray[np.int16]
    doubt: NDArray[np.float32]
    score: NDArray[np.float32]
    """The worth of measuring each pixel, for the first time or again."""
    distance: NDArray[np.float32]
    cost: int
    """Pixels times classes that the network ran on."""


class Tiles:
    def __init__(
        self, shape: tuple[int, int], evidence: Evidence, model: ScoutModel, guide: Guide | None
    ) -> None:
        self._evidence, self._model, self._guide = evidence, model, guide
        edges = [_edges(side) for side in shape]
        self.cores: list[Window] = list(
            product(*([slice(*pair) for pair in pairwise(line)] for line in edges))
        )
        self._windows = [
            (_with_halo(rows, shape[0]), _with_halo(cols, shape[1])) for rows, cols in self.cores
        ]
        self._corners = np.array([[r.start, r.stop, c.start, c.stop] for r, c in self._windows]).T

    def seeing(self, row: int, col: int) -> NDArray[np.bool_]:
        """Which tiles have a pixel in their window."""
        top, bottom, left, right = self._corners
        return (top <= row) & (row < bottom) & (left <= col) & (col < right)

    def judge(self, tile: int, turns: tuple[int, ...]) -> Verdict:
        """Run the network on a tile, averaging over these symmetries."""
        window, core = self._windows[tile], self.cores[tile]
        points = self._evidence.within(window)
        if not len(points):
            return self._blank(core)
        corner = [side.start for side in window]
        padded = [-(-(side.stop - side.start) // STRIDE) * STRIDE for side in window]
        pixels, shares = points["pixel"] - corner, points["shares"]
        classes, n_seen = _classes(shares)
        features, distance = describe(
            (padded[0], padded[1]),
            pixels,
            shares[:, classes],
            np.ascontiguousarray(points["is_share"]),
            # Told a classifier's doubts, the network smooths away detail that a raster shows.
            points["noise"] * points["is_share"],
        )
        if self._guide is not None:
            self._guide.describe(window, classes, features[:, GUIDE_FEATURES])
        answers = [self._model(features, turn) for turn in turns]
        probability, shared = (np.mean(parts, axis=0) for parts in zip(*answers, strict=True))
        labels = classes[probability[:n_seen].argmax(axis=0)].astype(np.int16)
        doubt = 1 - probability[:n_seen].max(axis=0)
        score = worth(probability, shared)
        worth_again = ~points["settled"] & (points["visits"] < _MOST_VISITS)
        score[*pixels.T] *= worth_again * _AGAIN / points["visits"]
        settled = points["settled"]
        labels[*pixels[settled].T] = shares[settled].argmax(axis=1)
        doubt[*pixels[settled].T] = 0
        cut = tuple(slice(s.start - at, s.stop - at) for s, at in zip(core, corner, strict=True))
        return Verdict(labels[cut], doubt[cut], score[cut], distance[cut], features[:, 0].size)

    def _blank(self, core: Window) -> Verdict:
        """With no measurement in sight: the commonest class, and every reason to look."""
        shape = self._evidence.rows[core].shape
        commonest = self._evidence.within()["shares"].sum(axis=0).argmax()
        doubt, score, distance = (np.full(shape, fill, np.float32) for fill in (0.5, 1, _HALO))
        return Verdict(np.full(shape, commonest, np.int16), doubt, score, distance, 0)


def _classes(shares: NDArray[np.float32]) -> tuple[NDArray[np.int64], int]:
    """The classes seen in a window, and their count; then one to stand for those not seen."""
    seen = shares.max(axis=0) >= _PRESENT
    seen[shares.argmax(axis=1)] = True
    classes = np.flatnonzero(seen)
    if seen[:-1].all() and len(classes) > 1:
        return classes, len(classes)
    return np.append(classes, np.where(seen, -1, shares.max(axis=0)).argmax()), len(classes)


def _edges(side: int) -> list[int]:
    n = 1 if side <= _LARGEST_WINDOW else -(-side // (_LARGEST_WINDOW - 2 * _HALO))
    return [min(-(-side * i // (n * STRIDE)) * STRIDE, side) for i in range(n + 1)]


def _with_halo(core: slice, side: int) -> slice:
    return slice(max(core.start - _HALO, 0), min(core.stop + _HALO, side))

"""A fitted discriminant: a linear map to the LDA space, and a vote between each pair of classes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.spectra.components import Doubles
from ramanscout.spectra.noise import Floats
from ramanscout.spectra.preprocessing import Processed


@dataclass(frozen=True, eq=False)
class Boundaries:
    """Log-odds of the first class of each pair (0-1, 0-2, ..., 1-2, ...) at a point of LDA space.

    They are a linear part plus Gaussians on support vectors. Plain LDA has no support vectors.
    """

    slopes: Doubles
    """[n_pairs, n_dimensions]."""
    intercepts: Doubles
    support: Doubles
    """[n_support, n_dimensions]."""
    support_classes: NDArray[np.int64]
    support_weights: Doubles
    """[n_support, n_classes]: each vector's weight for its own class against each other."""
    gamma: float

    def odds(self, scores: Doubles) -> Doubles:
        """[n, n_classes, n_classes] log-odds of the row's class against the column's."""
        return _odds(
            scores, self.slopes, self.intercepts,
            self.support, self.support_classes, self.support_weights, self.gamma,
        )  # fmt: skip

    def vote(self, scores: Doubles) -> NDArray[np.int64]:
        """The class with most votes; on a tie, the one with the largest sum of log-odds."""
        gains = np.zeros((self.support_weights.shape[1],) * 2)
        parts = self._parts(scores)
        return np.concatenate([_vote(self.odds(p), np.zeros(len(p)), gains)[0] for p in parts])

    def odds_of(self, scores: Doubles, labels: NDArray[np.int64]) -> Doubles:
        """[n, n_classes] log-odds of the given labels against each class."""
        parts = zip(self._parts(scores), self._parts(labels), strict=True)
        return np.concatenate([self.odds(part)[np.arange(len(own)), own] for part, own in parts])

    def scaled(self, factor: float) -> "Boundaries":
        names = "slopes", "intercepts", "support_weights"
        return replace(self, **{name: factor * getattr(self, name) for name in names})

    def _parts(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """With many classes, the odds of all rows at once would not fit in memory."""
        return np.array_split(rows, 1 + len(rows) * len(self.intercepts) // 1_000_000)


@dataclass(frozen=True, eq=False)
class Discriminant:
    loadings: Floats
    """[n_dimensions, n_bands]. Within a class, scores scatter by about 1."""
    intensity_loadings: Doubles
    """Weight of the log of the integrated intensity. Zero unless it helped in training."""
    offsets: Doubles
    boundaries: Boundaries
    training_noise: float
    """Mean variance of the training spectra's noise, on their processed scale."""
    noise_gains: Doubles
    """[n_classes, n_classes] variance along each pair's direction per unit of noise variance."""

    def scores(self, processed: Processed, brightness: Doubles) -> Doubles:
        """Places in LDA space. ``brightness`` scales counts to the training exposure."""
        return _project(
            processed.spectra, processed.integrated_intensity, brightness,
            self.loadings, self.intensity_loadings, self.offsets,
        )  # fmt: skip

    def decide(self, scores: Doubles, noise: Floats) -> tuple[NDArray[np.int64], Doubles]:
        """Labels and their probabilities, which fall as noise exceeds that of training."""
        excess = np.square(noise, dtype=np.float64) - self.training_noise
        return _vote(self.boundaries.odds(scores), excess, self.noise_gains)


@kernel(fastmath=True)
def _project(
    spectra: Floats,
    areas: Floats,
    brightness: Doubles,
    loadings: Floats,
    intensity_loadings: Doubles,
    offsets: Doubles,
) -> Doubles:
    scores = np.empty((len(spectra), len(loadings)))
    for row in range(len(spectra)):
        x, log_intensity = spectra[row], np.log(areas[row] * brightness[row])
        for dim in range(len(loadings)):
            loading, total = loadings[dim], np.float32(0)
            for i in range(len(x)):
                total += x[i] * loading[i]
            scores[row, dim] = total + intensity_loadings[dim] * log_intensity + offsets[dim]
    return scores


@kernel(fastmath=True)
def _odds(
    scores: Doubles,
    slopes: Doubles,
    intercepts: Doubles,
    support: Doubles,
    support_classes: NDArray[np.int64],
    support_weights: Doubles,
    gamma: float,
) -> Doubles:
    n_dims, n_classes = scores.shape[1], support_weights.shape[1]
    odds = np.zeros((len(scores), n_classes, n_classes))
    for row in range(len(scores)):
        for vector in range(len(support)):
            distance = 0.0
            for dim in range(n_dims):
                distance += (scores[row, dim] - support[vector, dim]) ** 2
            likeness, own = np.exp(-gamma * distance), support_classes[vector]
            for other in range(n_classes):
                odds[row, own, other] += likeness * support_weights[vector, other]
        pair = 0
        for first in range(n_classes):
            for second in range(first + 1, n_classes):
                value = intercepts[pair] + odds[row, first, second] - odds[row, second, first]
                for dim in range(n_dims):
                    value += slopes[pair, dim] * scores[row, dim]
                odds[row, first, second], odds[row, second, first] = value, -value
                pair += 1
    return odds


@kernel()
def _vote(odds: Doubles, excess: Doubles, gains: Doubles) -> tuple[NDArray[np.int64], Doubles]:
    labels, confidence = np.zeros(len(odds), np.int64), np.empty(len(odds))
    n_classes = odds.shape[1]
    for row in range(len(odds)):
        best = (-1, 0.0)
        for label in range(n_classes):
            votes, total = 0, 0.0
            for other in range(n_classes):
                votes += odds[row, label, other] > 0
                total += odds[row, label, other]
            if (votes, total) > best:
                best, labels[row] = (votes, total), label
        winner, against = labels[row], 0.0
        for other in range(n_classes):
            spread = 1 + max(excess[row], 0.0) * gains[winner, other]
            against += np.exp(min(-odds[row, winner, other] / spread, 50.0))
        confidence[row] = 1 / against
    return labels, confidence

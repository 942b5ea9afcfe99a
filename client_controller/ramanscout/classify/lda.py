"""Regularised linear discriminants, computed from sums of squares."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ramanscout.classify.discriminant import Boundaries
from ramanscout.spectra.components import Doubles


@dataclass(frozen=True)
class Moments:
    """All that LDA needs to know of labelled points. Subtracting a fold's gives the rest's."""

    counts: Doubles
    sums: Doubles
    squares: Doubles

    @classmethod
    def of(cls, points: Doubles, labels: NDArray[np.integer], n_classes: int) -> "Moments":
        members = (labels == np.arange(n_classes)[:, None]).astype(np.float64)
        return cls(members.sum(axis=1), members @ points, points.T @ points)

    def __sub__(self, part: "Moments") -> "Moments":
        return Moments(
            self.counts - part.counts, self.sums - part.sums, self.squares - part.squares
        )

    def along(self, axes: Doubles) -> "Moments":
        """The moments of the points projected on the columns of ``axes``."""
        return Moments(self.counts, self.sums @ axes, axes.T @ self.squares @ axes)

    @property
    def centre(self) -> Doubles:
        return self.sums.sum(axis=0) / self.counts.sum()

    @property
    def means(self) -> Doubles:
        return self.sums / np.maximum(self.counts, 1)[:, None]

    @property
    def scatter(self) -> Doubles:
        return self.squares - self.counts.sum() * np.outer(self.centre, self.centre)

    @property
    def within(self) -> Doubles:
        freedom = max(self.counts.sum() - np.count_nonzero(self.counts), 1)
        return (self.squares - self.sums.T @ self.means) / freedom


@dataclass(frozen=True)
class Lda:
    axes: Doubles
    """[n_features, n_dimensions], by falling separation, scaled to unit scatter within a class."""
    centre: Doubles
    means: Doubles
    """[n_classes, n_dimensions]."""
    counts: Doubles

    @classmethod
    def fit(cls, moments: Moments, shrinkage: float = 0.0) -> "Lda":
        """``shrinkage`` adds that multiple of the mean variance within classes to each variance."""
        within, size = moments.within, len(moments.squares)
        # The second term keeps noiseless classes, and classes of one spectrum, solvable.
        ridge = (
            shrinkage * np.trace(within) + 1e-9 * np.trace(moments.scatter) / moments.counts.sum()
        )
        root = np.linalg.cholesky(within + (max(ridge, 0) / size + 1e-30) * np.eye(size))
        offsets = (moments.means - moments.centre) * (moments.counts > 0)[:, None]
        white = scipy.linalg.solve_triangular(root, offsets.T, lower=True)
        directions = np.linalg.svd(white * np.sqrt(moments.counts), full_matrices=False)[0]
        directions = directions[:, : len(moments.counts) - 1]
        axes = scipy.linalg.solve_triangular(root.T, directions)
        return cls(axes, moments.centre, offsets @ axes, moments.counts)

    def scores(self, points: Doubles) -> Doubles:
        return points @ self.axes - self.centre @ self.axes

    def boundaries(self) -> Boundaries:
        """Bayes' rule for Gaussian classes, as common as they were in training."""
        n_classes, n_dims = self.means.shape
        first, second = np.triu_indices(n_classes, 1)
        priors = np.log(np.maximum(self.counts, 1))
        levels = np.where(self.counts > 0, priors - (self.means**2).sum(axis=1) / 2, -1e30)
        return Boundaries(
            slopes=self.means[first] - self.means[second],
            intercepts=levels[first] - levels[second],
            support=np.empty((0, n_dims)),
            support_classes=np.empty(0, np.int64),
            support_weights=np.empty((0, n_classes)),
            gamma=0.0,
        )

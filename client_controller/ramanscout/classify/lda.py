"""Principal components and regularised linear discriminants, computed from sums of squares."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ramanscout.classify.discriminant import Boundaries, Doubles


def leading_eigenvectors(matrix: NDArray[Any], count: int) -> tuple[Doubles, Doubles]:
    """The largest eigenvalues of a symmetric matrix, falling, and their vectors as columns."""
    size = len(matrix)
    values, vectors = scipy.linalg.eigh(matrix, subset_by_index=(max(size - count, 0), size - 1))
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


def principal_axes(centred: NDArray[np.floating], count: int) -> Doubles:
    """[n_components, n_bands] leading axes of mean-centred rows, largest loading positive.

    Axes that hold nothing but rounding are left out.
    """
    scaled = centred / max(float(np.abs(centred[:: max(1, len(centred) // 64)]).max()), 1e-30)
    if len(scaled) < scaled.shape[1]:
        values, left = leading_eigenvectors((scaled @ scaled.T).astype(np.float64), count)
        axes = (left.T.astype(scaled.dtype) @ scaled).astype(np.float64)
        axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300)
    else:
        values, right = leading_eigenvectors(scaled.T @ scaled, count)
        axes = right.T.astype(np.float64)
    axes = axes[: max(1, np.count_nonzero(values > 1e-7 * values[0]))]
    return axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]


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

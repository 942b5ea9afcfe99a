"""A spectrum as a mixture of the classes: each one's share, and whether the mixture fits at all.

This works on binned counts and not on preprocessed spectra. Counts are linear in the area that
each class covers, and their noise is known; the rolling ball and normalisation spoil both.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramanscout.classify.nnls import MAX_PARTS, nnls, solve_among
from ramanscout.kernels import kernel
from ramanscout.spectra.components import Doubles
from ramanscout.spectra.noise import Floats

_BRIGHTNESS_MISFIT = 25.0
"""Chi-square at which a spectrum's brightness is taken to be unrelated to that of training."""


class Unmixed(NamedTuple):
    shares: Doubles
    """[n, n_classes] of the beam's area."""
    share_noise: Doubles
    """Standard deviation of the largest share against the runner-up."""
    misfits: Doubles
    """[n, 2]: chi-square within the basis; and beyond it, the residual that noise cannot explain,
    over what the variety of the classes would leave there."""


@dataclass(frozen=True, eq=False)
class Mixture:
    bin_edges: NDArray[np.int64]
    bin_weights: Doubles
    """Scale sums over bins so that each has about the noise of one average band."""
    basis: Doubles
    """[1 + n_dimensions, n_bins], orthonormal: the detector's offset, which is ignored, then
    smooth backgrounds, the ways in which classes vary, and what else the class means need."""
    means: Doubles
    """[n_classes, n_dimensions] at the training exposure."""
    variances: Doubles
    """[n_classes, n_dimensions + 1] of each class about its mean, less noise; the last column
    is for each dimension beyond the basis."""
    brightness_variances: Doubles
    """Relative variance of each class's brightness."""
    noise_factor: float
    """Variance in a bin over what white noise would give."""
    limits: Doubles
    """Of the two misfits, set on held-out spectra."""
    gives_shares: bool
    """Whether the classes proved to be pure and to unmix as well as they classify."""

    def unmix(self, counts: Floats, noise: Floats, brightness: Doubles) -> Unmixed:
        """``brightness`` scales counts to the training exposure."""
        bins = bin_counts(counts, self.bin_edges, self.bin_weights)
        return self.unmix_bins(bins, noise, brightness)

    def unmix_bins(self, bins: Doubles, noise: Floats, brightness: Doubles) -> Unmixed:
        return Unmixed(
            *_unmix(
                bins, noise, brightness, self.noise_factor,
                self.basis, self.means, self.variances, self.brightness_variances,
            )
        )  # fmt: skip

    def unknown(self, unmixed: Unmixed) -> NDArray[np.bool_]:
        misfits = unmixed.misfits
        return (misfits[:, 0] > self.limits[0]) | (misfits[:, 1] > self.limits[1])


@kernel(fastmath=True)
def bin_counts(counts: Floats, edges: NDArray[np.int64], weights: Doubles) -> Doubles:
    bins = np.empty((len(counts), len(weights)))
    for row in range(len(counts)):
        x, band = counts[row], np.uint64(0)
        for index in range(len(weights)):
            total = 0.0
            while band < np.uint64(edges[index + 1]):
                total += x[band]
                band += np.uint64(1)
            bins[row, index] = total * weights[index]
    return bins


@kernel(error_model="numpy")
def _unmix(
    bins: Doubles,
    noise: Floats,
    brightness: Doubles,
    noise_factor: float,
    basis: Doubles,
    means: Doubles,
    variances: Doubles,
    brightness_variances: Doubles,
) -> tuple[Doubles, Doubles, Doubles]:
    n, n_classes = len(bins), len(means)
    shares, share_noise, misfits = np.empty((n, n_classes)), np.empty(n), np.empty((n, 2))
    n_beyond = max(basis.shape[1] - len(basis), 1)
    # Noise explains this much beyond the basis, allowing for chance and for its own estimate.
    noise_margin = 1.15 + 4.5 * math.sqrt(2 / n_beyond)
    points = bins @ basis.T
    residuals = points @ basis
    for row in range(n):
        point, residual = points[row, 1:], residuals[row]  # the first coordinate is the offset
        for dim in range(len(point)):
            point[dim] *= brightness[row]
        for i in range(len(residual)):
            residual[i] = (bins[row, i] - residual[i]) * brightness[row]
        noise_variance = _noise_in_bins(
            residual, noise_factor * (noise[row] * brightness[row]) ** 2
        )
        # The spread to expect depends on the amounts, so start as if from any class alike.
        amounts = _equal_amounts(point, means)
        for _ in range(2):
            spread = _spread(amounts, variances, noise_variance)
            gram, target = _normal_equations(point, means, spread)
            amounts = nnls(gram, target)
        misfits[row, 0] = _chi_square(point, means, amounts, spread)
        excess = _squared_length(residual) / n_beyond - noise_margin * noise_variance
        misfits[row, 1] = excess / (spread[-1] - noise_variance + 0.01 * noise_variance)
        share_noise[row] = _area_shares(gram, target, amounts, brightness_variances, shares[row])
    return shares, share_noise, misfits


@kernel(fastmath=True)
def _noise_in_bins(residual: Doubles, from_bands: float) -> float:
    """Variance of the noise. Interpolation hides some from single bands, but not from bins."""
    total, most = 0.0, 8 * math.sqrt(from_bands)
    for i in range(len(residual) - 1):
        total += min(abs(residual[i + 1] - residual[i]), most)
    from_bins = math.pi / 4 * (total / len(residual)) ** 2
    return max(from_bands, min(0.9 * from_bins, 12 * from_bands)) + 1e-60


@kernel(fastmath=True)
def _squared_length(vector: Doubles) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += vector[i] * vector[i]
    return total


@kernel(fastmath=True, error_model="numpy")
def _equal_amounts(point: Doubles, means: Doubles) -> Doubles:
    ratio = _squared_length(point) / (_squared_length(means.ravel()) + 1e-300)
    return np.full(len(means), math.sqrt(ratio))


@kernel(fastmath=True)
def _spread(amounts: Doubles, variances: Doubles, noise_variance: float) -> Doubles:
    spread = np.full(variances.shape[1], noise_variance)
    for label in range(len(amounts)):
        for dim in range(len(spread)):
            spread[dim] += amounts[label] ** 2 * variances[label, dim]
    return spread


@kernel(fastmath=True, error_model="numpy")
def _normal_equations(point: Doubles, means: Doubles, spread: Doubles) -> tuple[Doubles, Doubles]:
    weighted, target = np.empty_like(means), np.empty(len(means))
    weights = 1 / spread
    for label in range(len(means)):
        total = 0.0
        for dim in range(len(point)):
            weighted[label, dim] = means[label, dim] * weights[dim]
            total += weighted[label, dim] * point[dim]
        target[label] = total
    return weighted @ means.T, target


@kernel(fastmath=True, error_model="numpy")
def _chi_square(point: Doubles, means: Doubles, amounts: Doubles, spread: Doubles) -> float:
    total = 0.0
    residual = point.copy()
    for label in range(len(amounts)):
        for dim in range(len(point) if amounts[label] else 0):
            residual[dim] -= amounts[label] * means[label, dim]
    for dim in range(len(point)):
        total += residual[dim] ** 2 / spread[dim]
    return total


@kernel(error_model="numpy")
def _area_shares(
    gram: Doubles, target: Doubles, amounts: Doubles, brightness_variances: Doubles, shares: Doubles
) -> float:
    """Fill in the shares and return their noise.

    The areas add up to one, as nearly as brightness is steady. That pins down the share of a
    dim class, of which the spectrum itself shows little.
    """
    n_classes, slack, total = len(amounts), 1e-4, 0.0
    for label in range(n_classes):
        slack += min(amounts[label], 1.0) ** 2 * brightness_variances[label]
    tied = nnls(gram + 1 / slack, target + 1 / slack)
    misfit = (tied.sum() - 1) ** 2 / slack
    for i in range(n_classes):
        for j in range(n_classes if tied[i] != amounts[i] else 0):
            misfit += (tied[i] - amounts[i]) * gram[i, j] * (tied[j] - amounts[j])
    if misfit < _BRIGHTNESS_MISFIT:
        amounts, gram = tied, gram + 1 / slack
    total = amounts.sum()
    first, second = 0, 1
    for label in range(n_classes):
        shares[label] = amounts[label] / total if total > 0 else 1 / n_classes
        if shares[label] > shares[first]:
            first, second = label, first
        elif label != first and (label == 1 or shares[label] > shares[second]):
            second = label
    # The lead of the first class over the second, as a function of the amounts, has this slope.
    slope = np.full(n_classes, shares[second] - shares[first])
    slope[first] += 1
    slope[second] -= 1
    rivals = (shares > 0) | (n_classes <= MAX_PARTS)
    rivals[second] = True
    response, variance = solve_among(gram, slope, rivals), 0.0
    for label in range(n_classes):
        variance += slope[label] * response[label]
    return math.sqrt(max(variance, 0.0)) / (2 * total) if total > 0 else np.inf

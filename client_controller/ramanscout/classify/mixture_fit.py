"""Learning the mixture model, and from held-out spectra how far it can be trusted."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from ramanscout.classify.folds import Ints
from ramanscout.classify.mixture import Mixture, Unmixed, bin_counts
from ramanscout.spectra.components import Doubles, rough_axes
from ramanscout.spectra.noise import MIN_BANDS, Floats, block_noise

MAX_BINS = 224
N_BACKGROUNDS = 6
"""Polynomials, beyond the constant, that stand for fluorescence."""
BACKGROUND_FREEDOM = 5.0
"""Fluorescence may always vary by this many times the Raman signal."""
MAX_VARIATIONS = 20
LEAST_VARIETY = 0.02
"""A class is taken to vary by at least this share of its signal, however steady in training."""
JITTER_BANDS = 0.25
"""Deviation of the spectrometer's calibration, so that drift of up to a band is not unknown."""
QUANTILE, MARGINS = 0.98, (1.5, 2.0)
"""A spectrum is unknown past these multiples of that quantile of the held-out misfits."""


class _Frame(NamedTuple):
    """What every fold shares."""

    edges: Ints
    weights: Doubles
    smooth: Doubles
    """Orthonormal backgrounds."""
    jitter: Doubles
    """[n_classes, n_bins] what a slight drift does to each class."""
    jitter_axes: Doubles


def fit_mixture(
    counts: Floats,
    noise: Floats,
    brightness: Doubles,
    labels: Ints,
    class_counts: Floats,
    folds: list[NDArray[np.bool_]],
    classifier_error: float,
) -> tuple[Mixture, float]:
    """Return the mixture, and the share of held-out spectra whose largest share was wrong."""
    edges, weights = _bins(counts, labels)
    bins = bin_counts(counts, edges, weights) * brightness[:, None]
    noise = (noise * brightness).astype(np.float32)
    slopes = np.gradient(class_counts, axis=1) if counts.shape[1] >= MIN_BANDS else 0 * class_counts
    jitter = JITTER_BANDS * bin_counts(slopes, edges, weights)
    smooth = _smooth_basis(edges, weights)
    frame = _Frame(edges, weights, smooth, jitter, _leading(jitter))
    background = bins @ smooth.T
    raman = bins - background @ smooth

    def fit(rows: NDArray[np.bool_] | slice) -> Mixture:
        return _fit(raman[rows], background[rows], noise[rows], labels[rows], frame)

    mixture = fit(slice(None))
    if not folds:
        return mixture, float("nan")
    parts = [fit(~out).unmix_bins(bins[out], noise[out], np.ones(out.sum())) for out in folds]
    held_out = Unmixed(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    truth = np.concatenate([labels[out] for out in folds])
    limits = np.maximum(mixture.limits, MARGINS * _typical_worst(held_out.misfits, truth))
    error = float(np.mean(held_out.shares.argmax(axis=1) != truth))
    gives_shares = (
        counts.shape[1] >= MIN_BANDS
        and error <= min(classifier_error + 0.005, 0.05)
        and _are_pure(held_out, truth)
    )
    return replace(mixture, limits=limits, gives_shares=bool(gives_shares)), error


def _typical_worst(misfits: Doubles, labels: Ints) -> Doubles:
    """High enough for all spectra together, and for most of each class, however small."""
    by_class = [np.quantile(misfits[labels == k], 0.75, axis=0) for k in np.unique(labels)]
    return np.max([np.quantile(misfits, QUANTILE, axis=0, method="lower"), *by_class], axis=0)


def _are_pure(held_out: Unmixed, labels: Ints) -> bool:
    """Classes cut from a continuum, as clusters often are, unmix into one another."""
    own = held_out.shares[np.arange(len(labels)), labels]
    return all(np.mean(own[labels == label] < 0.75) < 0.125 for label in np.unique(labels))


def _bins(counts: Floats, labels: Ints) -> tuple[Ints, Doubles]:
    """Edges and weights that give each bin the same noise, and the outermost little say."""
    n_bands = counts.shape[1]
    n_bins = min(MAX_BINS, n_bands if n_bands < 4 * MIN_BANDS else n_bands // 2)
    edges = np.linspace(0, n_bands, n_bins + 1).round().astype(np.int64)
    order = np.argsort(labels, kind="stable")[:: max(1, len(labels) // 256)]
    # Differences within a class hold noise and hardly any of the bands.
    variance = np.median(block_noise(np.diff(counts[order], axis=0)).astype(float) ** 2, axis=0)
    profile = np.ones(n_bins)
    if variance.min() > 0:
        centres = (np.arange(len(variance)) + 0.5) * n_bins / len(variance)
        profile = np.interp(
            np.arange(n_bins), centres, np.maximum(variance / variance.mean(), 0.25)
        )
    ends = n_bins // 100  # correcting a drift leaves these unmeasured
    profile[np.r_[:ends, n_bins - ends : n_bins]] *= 100
    return edges, 1 / np.sqrt(np.diff(edges) * profile)


def _fit(
    raman: Doubles, background: Doubles, noise: Floats, labels: Ints, frame: _Frame
) -> Mixture:
    """``background`` is in the smooth basis, and ``raman`` is what that leaves of the bins."""
    (n_classes, n_bins), smooth = frame.jitter.shape, frame.smooth
    members = (labels == np.arange(n_classes)[:, None]).astype(float)
    sizes = np.maximum(members.sum(axis=1), 1)
    noise_variance = noise.astype(float) ** 2
    class_noise = members @ noise_variance / sizes
    means, background_means = (members @ part / sizes[:, None] for part in (raman, background))
    signal = (means**2).sum(axis=1)

    # Each spectrum is its class mean, brighter or dimmer, plus a residual.
    doubt = 4 * noise_variance + 1e-60
    gains = ((raman @ means.T)[np.arange(len(labels)), labels] + doubt) / (signal[labels] + doubt)
    residuals = raman - gains[:, None] * means[labels]
    level = np.maximum(members @ gains**2 / sizes, 1e-6)
    energy = np.einsum("ij,ij->i", residuals, residuals)
    variations = _variations(residuals, energy, labels, members, noise_variance)
    basis = _orthonormal(np.vstack([smooth, variations, frame.jitter_axes, means]))

    inside = residuals @ basis.T
    n_beyond = max(n_bins - len(basis), 1)
    beyond = np.maximum(energy - (inside**2).sum(axis=1), 0) / n_beyond
    inside[:, : len(smooth)] = background - gains[:, None] * background_means[labels]
    noise_factor = float(np.clip(np.quantile(beyond / (noise_variance + 1e-60), 0.25), 1, 4))
    observed = members @ np.column_stack([inside[:, 1:] ** 2, beyond]) / sizes[:, None]
    variances = np.maximum(observed - noise_factor * class_noise[:, None], 0) / level[:, None]
    variances = _with_floors(variances, sizes, signal, class_noise, len(smooth) - 1, n_bins)

    variances[:, :-1] += (frame.jitter @ basis[1:].T) ** 2
    return Mixture(
        bin_edges=frame.edges,
        bin_weights=frame.weights,
        basis=basis,
        means=np.ascontiguousarray((means + background_means @ smooth) @ basis[1:].T),
        variances=variances,
        brightness_variances=members @ (gains - 1) ** 2 / sizes + 0.02**2,
        noise_factor=noise_factor,
        limits=np.array(
            [1.5 * chdtri(len(basis), 1e-4), 4.0] if len(raman) > 2 * n_classes else [np.inf] * 2
        ),
        gives_shares=False,
    )


def _smooth_basis(edges: Ints, weights: Doubles) -> Doubles:
    degree = min(N_BACKGROUNDS, len(weights) // MIN_BANDS)
    polynomials = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(weights)), degree)
    return _orthonormal(polynomials.T * weights * np.diff(edges))


def _orthonormal(rows: Doubles) -> Doubles:
    """Orthonormal rows that span the given ones in turn, each pointing the way of its source."""
    q, r = np.linalg.qr(rows.T)
    return np.ascontiguousarray((q * np.where(np.diag(r) < 0, -1, 1)).T)


def _leading(rows: Doubles) -> Doubles:
    """A few directions that come close to spanning the rows."""
    _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
    return directions[sizes > 0.01 * sizes[0]][: rows.shape[1] // MIN_BANDS]


def _variations(
    residuals: Doubles, energy: Doubles, labels: Ints, members: Doubles, noise_variance: Doubles
) -> Doubles:
    """Directions in which the classes vary by more than noise would."""
    n, n_bins = residuals.shape
    count = min(MAX_VARIATIONS, (n - len(members)) // 3, n_bins // 4)
    if count < 1:
        return np.empty((0, n_bins))
    # Classes count alike however bright, and a stray spectrum cannot claim a direction.
    typical = (members @ energy / np.maximum(members.sum(axis=1), 1))[labels]
    scale = np.maximum(typical, energy / 2) + 1e-60
    scaled = (residuals / np.sqrt(scale)[:, None]).astype(np.float32)
    axes = rough_axes(scaled, count, n_rounds=2)
    noise_edge = np.mean(noise_variance / scale) * (1 + np.sqrt(n_bins / n)) ** 2
    return axes[np.square(scaled @ axes.T).mean(axis=0) > 1.5 * noise_edge].astype(float)


def _with_floors(
    variances: Doubles, sizes: Doubles, signal: Doubles, noise: Doubles, n_smooth: int, n_bins: int
) -> Doubles:
    """Widen measured variances by what a few training spectra cannot have shown."""
    scale = signal + n_bins * noise / sizes + 1e-60
    pooled = np.median(variances / scale[:, None], axis=0) * scale[:, None]
    trust = (sizes / (sizes + 5))[:, None]
    variances = trust * variances + (1 - trust) * pooled
    variances += (LEAST_VARIETY**2 * signal / n_bins + noise / sizes)[:, None]
    variances[:, :-1] = np.maximum(variances[:, :-1], variances[:, -1:])
    variances[:, :n_smooth] = 4 * variances[:, :n_smooth] + BACKGROUND_FREEDOM**2 * scale[:, None]
    return variances

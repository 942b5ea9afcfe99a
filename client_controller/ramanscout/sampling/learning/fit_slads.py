"""Train SLADS: the regression, the choice of c, and the thresholds of the paper's rule."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.sampling.grid import Grid
from ramanscout.sampling.sampler import Task
from ramanscout.sampling.slads import N_TERMS, Slads, SladsModel

MASK_SHARES = (0.05, 0.1, 0.2, 0.4, 0.8)
C_VALUES = (2, 4, 8, 16, 32)
TARGET_ERRORS = (0.001, 0.0025, 0.005, 0.01, 0.02, 0.05, 0.1)
_GAP_BONUSES = (0, 0.005)
"""Added to the term in z3 squared. A large c suits edges, but then undervalues wide gaps."""
_GAP_SQUARED = 18
_WINDOW = 7
_TRIAL_SHARE = 0.3


def fit_slads(
    images: Sequence[NDArray[Any]], c_values: Sequence[float] = C_VALUES, seed: int = 0
) -> SladsModel:
    """Fit to label images (integers from 0), or to continuous ones (floats, with a last axis
    if a pixel has several values). Of ``c_values``, keep the least area under the error curve."""
    continuous = images[0].dtype.kind == "f"
    truths = [image.reshape(*image.shape[:2], -1).astype(np.float32) for image in images]
    if continuous:
        truths = [t / (np.linalg.norm(t.std(axis=(0, 1))) or 1) for t in truths]
    rng = np.random.default_rng(seed)
    gram, moments = np.zeros((N_TERMS, N_TERMS)), np.zeros((N_TERMS, len(c_values)))
    for truth in truths:
        for share in MASK_SHARES:
            terms, targets = _examples(truth, continuous, share, c_values, rng)
            gram += terms.T @ terms
            moments += terms.T @ targets
    solutions = np.linalg.lstsq(gram, moments, rcond=1e-13)[0].T
    trials = []
    for (c, solution), bonus in product(zip(c_values, solutions, strict=True), _GAP_BONUSES):
        coefficients = solution + bonus * (np.arange(N_TERMS) == _GAP_SQUARED)
        model = SladsModel(tuple(coefficients.tolist()), c, continuous, (1.0,), (0.0,))
        trials.append((model, [_rehearse(truth, model, seed) for truth in truths]))
    model, curves = min(trials, key=lambda trial: sum(_area(curve[0]) for curve in trial[1]))
    thresholds = [
        float(
            np.mean(
                [
                    epsilon[np.argmax(np.append(error[:-1], 0) <= target)]
                    for error, epsilon in curves
                ]
            )
        )
        for target in TARGET_ERRORS
    ]
    return replace(model, errors=TARGET_ERRORS, thresholds=tuple(thresholds))


def _area(errors: NDArray[np.float64]) -> float:
    """Under the error curve on a log scale, or the first points, where all err, would decide."""
    return float(np.log(errors + 1e-3).mean())


def _sampler(truth: NDArray[np.float32], model: SladsModel, seed: int = 0) -> Slads:
    n_classes = 0 if model.continuous else int(truth.max()) + 1
    grid = Grid.checked(truth.shape[:2])
    return Slads(Task(grid, n_classes, truth.shape[2], 0.01, seed, stop_rule="paper", model=model))


def _tell(sampler: Slads, truth: NDArray[np.float32], pixel: tuple[int, int]) -> None:
    sampler.tell(pixel, int(truth[pixel][0]) if sampler.n_classes else truth[pixel])


def _distortion(sampler: Slads, truth: NDArray[np.float32]) -> NDArray[np.float64]:
    apart = np.linalg.norm(sampler.reconstruction().reshape(truth.shape) - truth, axis=-1)
    return (apart > 0 if sampler.n_classes else apart).astype(float)


def _examples(
    truth: NDArray[np.float32],
    continuous: bool,
    share: float,
    c_values: Sequence[float],
    rng: np.random.Generator,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Terms and, for each c, reductions in distortion, at half the pixels a random mask leaves."""
    sampler = _sampler(truth, SladsModel((0.0,) * N_TERMS, 0, continuous, (1.0,), (0.0,)))
    measured = rng.random(truth.shape[:2]) < share
    measured.flat[rng.integers(measured.size)] = True
    for row, col in np.argwhere(measured).tolist():
        _tell(sampler, truth, (row, col))
    chosen = np.flatnonzero(~measured & (rng.random(measured.shape) < 0.5))
    terms, wrong = sampler.terms()[chosen], _distortion(sampler, truth)
    return terms, np.stack([_reduction(wrong, chosen, terms[:, 3] / c) for c in c_values], axis=1)


@kernel()
def _reduction(
    wrong: NDArray[np.float64], pixels: NDArray[np.int64], sigmas: NDArray[np.float64]
) -> NDArray[np.float64]:
    rows, cols = wrong.shape
    total = np.zeros(len(pixels))
    for i, sigma in enumerate(sigmas):
        row, col = divmod(pixels[i], cols)
        for r in range(max(row - _WINDOW, 0), min(row + _WINDOW + 1, rows)):
            for c in range(max(col - _WINDOW, 0), min(col + _WINDOW + 1, cols)):
                if wrong[r, c]:
                    squared = (r - row) ** 2 + (c - col) ** 2
                    total[i] += wrong[r, c] * np.exp(-squared / (2 * sigma**2))
    return total


def _rehearse(truth: NDArray[np.float32], model: SladsModel, seed: int) -> NDArray[np.float64]:
    """The error, and the paper's epsilon, along a scan: [2, steps]."""
    sampler, curve = _sampler(truth, model, seed), []
    step = max(sampler.n_pixels // 400, 1)
    while sampler.n_measured < _TRIAL_SHARE * sampler.n_pixels:
        for _ in range(step):
            _tell(sampler, truth, sampler.ask())
        curve.append((_distortion(sampler, truth).mean(), cast(Any, sampler.paper_rule).epsilon))
    return np.transpose(curve)

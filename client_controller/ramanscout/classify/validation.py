"""Testing a classifier on spectra that it was not trained on."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ramanscout.classify.examples import Examples
from ramanscout.classify.fitting import choose_features
from ramanscout.classify.folds import Ints
from ramanscout.classify.heads import hold_out
from ramanscout.classify.lda import Moments
from ramanscout.classify.recipe import Recipe
from ramanscout.intervals import wilson
from ramanscout.spectra.chunks import one_blas_thread
from ramanscout.spectra.components import Doubles


@dataclass(frozen=True, eq=False)
class Performance:
    """Rates are value, low and high of a 95% interval; NaN for a class that was never tested."""

    accuracy: Doubles
    sensitivity: Doubles
    """[n_classes, 3]."""
    specificity: Doubles
    confusion: Doubles
    """[true class, found class] counts. The last column is unknown, which counts as wrong."""


def confusion_matrix(truth: Ints, found: Ints, n_classes: int) -> Ints:
    cells = truth * (n_classes + 1) + np.where(found < 0, n_classes, found)
    return np.bincount(cells, minlength=n_classes * (n_classes + 1)).reshape(n_classes, -1)


@one_blas_thread()
def random_hold_outs(
    examples: Examples, recipe: Recipe, n_repeats: int = 200, seed: int = 0
) -> Performance:
    """The tissue paper's test: hold out a random third of each class, again and again.

    Each repeat finds its own mean, components and boundaries, from sums of squares within the
    recipe's leading components of all spectra. Those, and the tuned settings, are found once.
    Values are means over the repeats, and intervals hold the middle 95% of them.
    """
    features, head, _ = choose_features(examples, recipe.head, recipe.rank)
    labels, n_classes = examples.labels, len(examples.classes)
    whole, rng = Moments.of(features.points, labels, n_classes), np.random.default_rng(seed)
    members = [np.flatnonzero(labels == label) for label in range(n_classes)]
    confusions = []
    for _ in range(n_repeats):
        out = np.zeros(len(labels), bool)
        for rows in members:
            out[rng.choice(rows, round(len(rows) / 3), replace=False)] = True
        boundaries, scores = hold_out(head, features.points, labels, whole, out)
        confusions.append(confusion_matrix(labels[out], boundaries.vote(scores), n_classes))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        rates = [right / tried for right, tried in _tallies(np.array(confusions))]
        summaries = [
            np.stack([rate.mean(axis=0), *np.quantile(rate, [0.025, 0.975], axis=0)], axis=-1)
            for rate in rates
        ]
    return Performance(summaries[0], summaries[1], summaries[2], np.mean(confusions, axis=0))


def grouped_performance(truth: Ints, found: Ints, groups: Ints, n_classes: int) -> Performance:
    """Pool the results for held-out groups. Spectra of one group are not independent trials."""
    _, index = np.unique(groups, return_inverse=True)
    parts = np.split(np.argsort(index), np.cumsum(np.bincount(index))[:-1])
    confusions = np.array([confusion_matrix(truth[p], found[p], n_classes) for p in parts])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        summaries = [_pooled(right, tried) for right, tried in _tallies(confusions)]
    return Performance(
        summaries[0], summaries[1], summaries[2], confusions.sum(axis=0).astype(float)
    )


def _tallies(confusions: NDArray[Any]) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """Right and tried, for accuracy, sensitivity and specificity, for each matrix."""
    hits, present = np.diagonal(confusions, axis1=1, axis2=2), confusions.sum(axis=2)
    absent = present.sum(axis=1, keepdims=True) - present
    false_alarms = confusions.sum(axis=1)[:, :-1] - hits
    return [
        (hits.sum(axis=1), present.sum(axis=1)),
        (hits, present),
        (absent - false_alarms, absent),
    ]


def _pooled(right: NDArray[Any], tried: NDArray[Any]) -> Doubles:
    """Wilson's interval, for as many independent trials as the scatter between groups is worth."""
    total, n_groups = tried.sum(axis=0), np.count_nonzero(tried, axis=0)
    rate, freedom = right.sum(axis=0) / total, np.maximum(n_groups - 1, 1)
    variance = ((right - rate * tried) ** 2).sum(axis=0) / total**2 * n_groups / freedom
    worth = rate * (1 - rate) / variance * (1.96 / stdtrit(freedom, 0.975)) ** 2
    # Where all groups agree exactly, their scatter says nothing: count the groups themselves.
    trials = np.where(variance > 1e-20, np.clip(worth, n_groups, total), n_groups)
    return wilson(rate, 1.96**2 / trials)

"""Splitting labelled spectra for cross-validation."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


def group_folds(labels: Ints, groups: NDArray[np.generic], n_folds: int) -> Ints:
    """Each spectrum's fold. Groups stay whole, and each class is spread over the folds."""
    _, index = np.unique(groups, return_inverse=True)
    table = np.zeros((index.max() + 1, labels.max() + 1))
    np.add.at(table, (index, labels), 1)
    table /= np.maximum(table.sum(axis=0), 1)
    filled = np.zeros((min(n_folds, len(table)), table.shape[1]))
    fold_of = np.empty(len(table), np.int64)
    for group in np.argsort(-table.max(axis=1), kind="stable"):
        fold_of[group] = np.argmin(filled @ table[group] + 1e-9 * filled.sum(axis=1))
        filled[fold_of[group]] += table[group]
    return fold_of[index]


def tuning_folds(
    labels: Ints, groups: NDArray[np.generic] | None, n_folds: int = 5
) -> list[NDArray[np.bool_]]:
    """Masks of the spectra that each fold holds out. No fold takes all of a class.

    Whole groups are held out where that tests most spectra. Otherwise each class is cut into
    consecutive runs, since spectra measured one after the other tend to be alike.
    """
    if groups is not None:
        masks = held_out_masks(labels, group_folds(labels, groups, n_folds))
        if np.sum(masks) >= 0.8 * len(labels):
            return masks
    folds = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        folds[members] = (np.arange(len(members)) * n_folds // len(members) + label) % n_folds
    return held_out_masks(labels, folds)


def held_out_masks(labels: Ints, folds: Ints) -> list[NDArray[np.bool_]]:
    """What each fold can test: its spectra of the classes that other folds have too."""
    masks = [(folds == fold) & np.isin(labels, labels[folds != fold]) for fold in np.unique(folds)]
    return [mask for mask in masks if mask.any()]


def at_most_per_class(labels: Ints, limit: int) -> NDArray[np.intp]:
    """Rising indices of at most ``limit`` spectra of each class, evenly spread."""
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    picks = [m[np.linspace(0, len(m) - 1, min(limit, len(m))).astype(int)] for m in members]
    return np.sort(np.concatenate(picks))

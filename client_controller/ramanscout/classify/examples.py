"""Checking and preprocessing a training set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramanscout.classify.folds import Ints, at_most_per_class, tuning_folds
from ramanscout.classify.heads import Folds
from ramanscout.classify.model import UNKNOWN_NAME, as_exposures
from ramanscout.errors import InputError
from ramanscout.labels import UNKNOWN
from ramanscout.spectra.axes import Axis, as_axis
from ramanscout.spectra.chunks import gather
from ramanscout.spectra.cleaner import Cleaned, Cleaner
from ramanscout.spectra.components import Doubles
from ramanscout.spectra.preprocessing import Pipeline, Preprocessing, Processed
from ramanscout.spectra.quality import as_numbers, measured_bands, usable

MAX_CLASSES = 100
_EMPTY = ("None", "nan", "<NA>")


@dataclass(frozen=True, eq=False)
class Examples:
    """The usable, labelled spectra of a training set, preprocessed."""

    rows: NDArray[np.intp]
    """Where they were in the training set."""
    classes: NDArray[Any]
    labels: Ints
    groups: NDArray[Any] | None
    axis: Axis
    cleaner: Cleaner
    pipeline: Pipeline
    cleaned: Cleaned
    processed: Processed
    exposure_s: float | None
    brightness: Doubles

    @cached_property
    def folds(self) -> Folds:
        return tuning_folds(self.labels, self.groups)


def prepare(
    spectra: ArrayLike,
    y: ArrayLike,
    preprocessing: Preprocessing,
    *,
    axis: ArrayLike | None = None,
    exposure_s: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    saturation: float | None = None,
) -> Examples:
    """Check and preprocess a training set. Spectra labelled -1 have no label and are left out."""
    raw = as_numbers(spectra)
    if raw.ndim > 2 and np.shape(y) == raw.shape[:-1]:  # a cube and its label image
        raw, y = raw.reshape(-1, raw.shape[-1]), np.ravel(y)
        groups = None if groups is None else np.ravel(groups)
    y = _as_labels(y)
    if raw.ndim != 2 or len(raw) != len(y) or (groups is not None and np.shape(groups) != y.shape):
        raise InputError(
            f"Give one spectrum per row, and one label (and group) for each; "
            f"the spectra have shape {raw.shape} and there are {len(y)} labels."
        )
    if axis is None and (preprocessing.crop or preprocessing.masks):
        raise InputError("Cropping and masking need the spectral axis. Pass axis=.")
    axis = as_axis(np.arange(raw.shape[1]) if axis is None else axis, raw.shape[1])
    exposures = np.ones(len(y)) if exposure_s is None else as_exposures(exposure_s, len(y))
    rows = np.flatnonzero(_is_labelled(y))
    raw = raw if len(rows) == len(y) else raw[rows]
    labels = _encode(y[rows])[1]

    sample = at_most_per_class(labels, 200)
    bands = measured_bands(raw[sample], preprocessing.bands(axis))
    cleaner = Cleaner.learn(raw[sample], bands, preprocessing.despike, labels[sample], saturation)
    cleaned = Cleaned(*gather(len(raw), raw.shape[1], lambda run: cleaner(raw[run])))
    if not (good := usable(cleaned.flags)).all():
        _require_every_class(y[rows], good)
        rows, cleaned = rows[good], cleaned.take(good)
    classes, labels = _encode(y[rows])
    pipeline, reference = Pipeline(preprocessing, len(bands)), float(np.median(exposures[rows]))
    processed = gather(len(rows), len(bands), lambda run: pipeline(cleaned.take(run)))
    return Examples(
        rows, classes, labels, None if groups is None else np.asarray(groups)[rows],
        axis, cleaner, pipeline, cleaned, Processed(*processed),
        None if exposure_s is None else reference, reference / exposures[rows],
    )  # fmt: skip


def _as_labels(y: ArrayLike) -> NDArray[Any]:
    # In a list of names, numpy would turn NaN into the name "nan".
    labels = np.asarray(y, object if isinstance(y, list | tuple) else None)
    labels = labels[:, 0] if labels.ndim == 2 and labels.shape[1] == 1 else labels
    labels = _from_objects(labels) if labels.dtype.kind == "O" and labels.ndim == 1 else labels
    labels = labels.astype(str) if labels.dtype.kind == "S" else labels
    fractional = labels.dtype.kind == "f" and (labels > np.floor(labels)).any()
    if labels.ndim != 1 or labels.dtype.kind not in "iufbU" or fractional:
        raise InputError(
            "Labels must be one whole number or name for each spectrum, not continuous."
        )
    return labels


def _from_objects(labels: NDArray[np.object_]) -> NDArray[Any]:
    """A table's empty cells come as None, NaN or pandas' NA, and are no class of their own."""
    named = any(isinstance(label, str | bytes) for label in labels)
    blank = UNKNOWN_NAME if named else UNKNOWN
    empty = (not isinstance(label, str | bytes) and str(label) in _EMPTY for label in labels)
    return np.array([blank if gap else label for label, gap in zip(labels, empty, strict=True)])


def _is_labelled(y: NDArray[Any]) -> NDArray[np.bool_]:
    if y.dtype.kind == "U":
        return (y != UNKNOWN_NAME) & (np.char.strip(y) != "")
    return (y != UNKNOWN) & np.isfinite(y)


def _encode(y: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    classes, labels = np.unique(y, return_inverse=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"Training needs 2 to {MAX_CLASSES} classes; the labels have {len(classes)} class(es). "
            f"The labels -1 and {UNKNOWN_NAME!r} mean that a spectrum has none."
        )
    return classes, labels.astype(np.int64)


def _require_every_class(y: NDArray[Any], good: NDArray[np.bool_]) -> None:
    if len(lost := np.setdiff1d(y, y[good])):
        raise InputError(
            f"Every spectrum of class {lost[0]} is saturated, empty or not finite. "
            "Label others, crop the bands at fault, or leave that class out."
        )

"""From labelled raw spectra to a Model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramanscout.classify.discriminant import Discriminant
from ramanscout.classify.folds import Ints, at_most_per_class, tuning_folds
from ramanscout.classify.heads import Folds, Head, PcaLdaHead, held_out_labels
from ramanscout.classify.lda import Lda, Moments
from ramanscout.classify.mixture_fit import fit_mixture
from ramanscout.classify.model import UNKNOWN_NAME, Model, as_exposures
from ramanscout.errors import InputError
from ramanscout.labels import UNKNOWN
from ramanscout.spectra.axes import Axis, as_axis
from ramanscout.spectra.components import Doubles, principal_axes
from ramanscout.spectra.dataset import AxisUnit
from ramanscout.spectra.preprocessing import Cleaned, Cleaner, Pipeline, Preprocessing, Processed
from ramanscout.spectra.quality import as_numbers, usable

MAX_CLASSES = 200
MIXTURE_EXAMPLES, PLOT_EXAMPLES = 500, 300
"""Per class."""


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


@dataclass(frozen=True, eq=False)
class Features:
    """Principal component scores, then perhaps the scaled log of the integrated intensity."""

    points: Doubles
    axes: Doubles
    centre: Doubles
    intensity_scale: float = 0.0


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
    raw, y = as_numbers(spectra), _as_labels(y)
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
    bands = preprocessing.bands(axis)
    measured = np.isfinite(raw[sample]).any(axis=0)[bands]  # a dead band must not cost every row
    bands = bands[measured] if measured.any() else bands
    cleaner = Cleaner.learn(raw[sample], bands, preprocessing.despike, labels[sample], saturation)
    cleaned = cleaner(raw)
    if not (good := usable(cleaned.flags)).all():
        _require_every_class(y[rows], good)
        rows, cleaned = rows[good], Cleaned(*(column[good] for column in cleaned))
    classes, labels = _encode(y[rows])
    pipeline, reference = Pipeline(preprocessing, len(bands)), float(np.median(exposures[rows]))
    return Examples(
        rows, classes, labels, None if groups is None else np.asarray(groups)[rows],
        axis, cleaner, pipeline, cleaned, pipeline(cleaned),
        None if exposure_s is None else reference, reference / exposures[rows],
    )  # fmt: skip


def choose_features(examples: Examples, head: Head, rank: int) -> tuple[Features, Head, float]:
    """Tune the head. Returns its features, itself and its cross-validated error.

    Integrated intensity is used only if it clearly helps, since focus and laser power change it.
    """
    spectra, labels, folds = examples.processed.spectra, examples.labels, examples.folds
    centre = spectra.mean(axis=0, dtype=np.float64)
    centred = spectra - centre.astype(np.float32)
    axes = principal_axes(centred, rank)
    features = Features((centred @ axes.T.astype(np.float32)).astype(np.float64), axes, centre)
    plain = head.tuned(features.points, labels, folds)
    errors, n_tested = _errors(plain, features.points, labels, folds), int(np.sum(folds))
    if errors >= 4:
        logs = np.log(examples.processed.integrated_intensity * examples.brightness)
        scale = float(features.points[:, 0].std() / max(logs.std(), 1e-6))
        points = np.column_stack([features.points, scale * logs])
        rich = replace(head, n_extra=1) if isinstance(head, PcaLdaHead) else head
        rich = rich.tuned(points, labels, folds)
        rich_errors = _errors(rich, points, labels, folds)
        if rich_errors < min(errors - 2 * np.sqrt(errors) + 1, errors - 0.01 * n_tested):
            return Features(points, axes, centre, scale), rich, rich_errors / n_tested
    return features, plain, errors / n_tested if n_tested else float("nan")


def fit_model(
    kind: str,
    examples: Examples,
    head: Head,
    rank: int,
    *,
    preprocessing: Preprocessing,
    axis_unit: AxisUnit,
    class_names: Sequence[str] | None,
    detect_unknown: bool,
    unmix: bool,
) -> Model:
    labels, cleaned, n_classes = examples.labels, examples.cleaned, len(examples.classes)
    features, head, error = choose_features(examples, head, rank)
    lda = head.lda(Moments.of(features.points, labels, n_classes))
    some = at_most_per_class(labels, MIXTURE_EXAMPLES)
    mixture, mixture_error = fit_mixture(
        cleaned.counts[some], cleaned.noise[some], examples.brightness[some], labels[some],
        [out[some] for out in examples.folds if out[some].any()], error,
    )  # fmt: skip
    mixture = replace(mixture, gives_shares=mixture.gives_shares and unmix)
    averaging = (labels == np.arange(n_classes)[:, None]) / lda.counts[:, None]
    shown, protected = at_most_per_class(labels, PLOT_EXAMPLES), examples.cleaner.protected
    return Model(
        kind=kind,
        classes=examples.classes,
        class_names=_names(examples.classes, class_names),
        axis=examples.axis,
        axis_unit=axis_unit,
        exposure_s=examples.exposure_s,
        preprocessing=preprocessing,
        bands=examples.cleaner.bands.astype(np.int64),
        protected=np.zeros(cleaned.counts.shape[1], bool) if protected is None else protected,
        discriminant=_discriminant(examples, features, head, lda),
        mixture=mixture,
        detect_unknown=bool(detect_unknown),
        class_counts=(averaging * examples.brightness).astype(np.float32) @ cleaned.counts,
        class_spectra=averaging.astype(np.float32) @ examples.processed.spectra,
        example_scores=lda.scores(features.points[shown]),
        example_labels=labels[shown],
        n_training=len(labels),
        error=mixture_error if mixture.gives_shares else error,
        parameters={**asdict(head), "uses_intensity": bool(features.intensity_scale)},  # type: ignore[call-overload]
    )


def _discriminant(examples: Examples, features: Features, head: Head, lda: Lda) -> Discriminant:
    """Fold the projection on components and the LDA into one linear map."""
    rank = len(features.axes)
    loadings = lda.axes[:rank].T @ features.axes
    loadings32 = np.ascontiguousarray(loadings, dtype=np.float32)
    noise_response = examples.pipeline.smooth(loadings32).astype(np.float64)
    gaps = lda.means[:, None] - lda.means
    gains = np.einsum(
        "abi,ij,abj->ab", gaps, noise_response @ noise_response.T, gaps, optimize=True
    )
    return Discriminant(
        loadings=loadings32,
        intensity_loadings=lda.axes[rank:].sum(axis=0) * features.intensity_scale,
        offsets=-loadings32 @ features.centre - lda.centre @ lda.axes,
        boundaries=head.boundaries(lda, features.points, examples.labels),
        training_noise=float(np.mean(examples.processed.noise.astype(float) ** 2)),
        noise_gains=gains / np.maximum((gaps**2).sum(axis=2), 1e-300),
    )


def _errors(head: Head, points: Doubles, labels: Ints, folds: Folds) -> int:
    found = held_out_labels(head, points, labels, folds)
    return sum(int(np.sum(f != labels[out])) for f, out in zip(found, folds, strict=True))


def _as_labels(y: ArrayLike) -> NDArray[Any]:
    labels = np.asarray(y)
    labels = labels[:, 0] if labels.ndim == 2 and labels.shape[1] == 1 else labels
    labels = np.array(labels.tolist()) if labels.dtype.kind == "O" else labels
    labels = labels.astype(str) if labels.dtype.kind == "S" else labels
    fractional = labels.dtype.kind == "f" and (labels % 1 > 0).any()
    if labels.ndim != 1 or labels.dtype.kind not in "iufbU" or fractional:
        raise InputError("Labels must be one whole number or one name for each spectrum.")
    return labels


def _is_labelled(y: NDArray[Any]) -> NDArray[np.bool_]:
    return y != UNKNOWN_NAME if y.dtype.kind == "U" else (y != UNKNOWN) & np.isfinite(y)


def _encode(y: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    classes, labels = np.unique(y, return_inverse=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"Training needs labelled spectra of 2 to {MAX_CLASSES} classes, not of {len(classes)}. "
            f"The labels -1 and {UNKNOWN_NAME!r} mean that a spectrum has none."
        )
    return classes, labels.astype(np.int64)


def _require_every_class(y: NDArray[Any], good: NDArray[np.bool_]) -> None:
    if len(lost := np.setdiff1d(y, y[good])):
        raise InputError(
            f"Every spectrum of class {lost[0]} is saturated, empty or not finite. "
            "Label others, crop the bands at fault, or leave that class out."
        )


def _names(classes: NDArray[Any], names: Sequence[str] | None) -> tuple[str, ...]:
    """Integer classes index the names where they can, so that a fold may lack a class."""
    if names is None or len(names) == 0:
        return tuple(map(str, classes))
    if classes.dtype.kind in "iu" and classes.min() >= 0 and classes.max() < len(names):
        return tuple(str(names[label]) for label in classes)
    if len(names) != len(classes):
        raise InputError(f"There are {len(names)} class names for {len(classes)} classes.")
    return tuple(map(str, names))

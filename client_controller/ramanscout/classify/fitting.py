"""From a preprocessed training set to a Model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.classify.discriminant import Discriminant
from ramanscout.classify.examples import Examples
from ramanscout.classify.folds import Ints, at_most_per_class
from ramanscout.classify.heads import Folds, Head, PcaLdaHead, hold_out
from ramanscout.classify.lda import Lda, Moments
from ramanscout.classify.mixture_fit import fit_mixture
from ramanscout.classify.model import Model
from ramanscout.classify.recipe import Recipe
from ramanscout.errors import InputError
from ramanscout.spectra.chunks import one_blas_thread
from ramanscout.spectra.components import EXACT_SIZES, Doubles, principal_axes
from ramanscout.spectra.dataset import AxisUnit

MIXTURE_EXAMPLES, PLOT_EXAMPLES = 500, 300
"""Per class."""
SPARE_COMPONENTS = 6


@dataclass(frozen=True, eq=False)
class Features:
    """Principal component scores, then perhaps the scaled log of the integrated intensity."""

    points: Doubles
    axes: Doubles
    centre: Doubles
    intensity_scale: float = 0.0


@dataclass(frozen=True, eq=False)
class Trial:
    """The outcome of a cross-validation."""

    n_wrong: int
    odds: Doubles
    """[n_tested, n_classes] log-odds of each spectrum's label against every class."""

    @property
    def error(self) -> float:
        return self.n_wrong / len(self.odds) if len(self.odds) else float("nan")

    def sharpness(self) -> float:
        """The factor on log-odds, at most 1, with which confidence expects the errors seen."""
        for factor in 0.8 ** np.arange(40):
            confidence = 1 / np.exp(np.minimum(-factor * self.odds, 50)).sum(axis=1)
            if np.sum(1 - confidence) >= self.n_wrong - np.sqrt(self.n_wrong):
                break
        return float(factor)


def choose_features(examples: Examples, head: Head, rank: int) -> tuple[Features, Head, Trial]:
    """Tune the head. Returns its features, itself and its cross-validation.

    Integrated intensity is used only if it clearly helps, since focus and laser power change it.
    """
    spectra, labels, folds = examples.processed.spectra, examples.labels, examples.folds
    centre = spectra.mean(axis=0, dtype=np.float64)
    centred = spectra - centre.astype(np.float32)
    axes = principal_axes(centred, rank)
    features = Features((centred @ axes.T.astype(np.float32)).astype(np.float64), axes, centre)
    plain = head.tuned(features.points, labels, folds)
    trial = _cross_validate(plain, features.points, labels, folds)
    if trial.n_wrong >= 4:
        logs = np.log(examples.processed.integrated_intensity * examples.brightness)
        scale = float(features.points[:, 0].std() / max(logs.std(), 1e-6))
        points = np.column_stack([features.points, scale * logs])
        rich = replace(head, n_extra=1) if isinstance(head, PcaLdaHead) else head
        rich = rich.tuned(points, labels, folds)
        rich_trial = _cross_validate(rich, points, labels, folds)
        gain = trial.n_wrong - rich_trial.n_wrong
        if gain > max(2 * np.sqrt(trial.n_wrong) - 1, 0.01 * len(trial.odds)):
            return Features(points, axes, centre, scale), rich, rich_trial
    return features, plain, trial


@one_blas_thread()
def fit_model(
    recipe: Recipe, examples: Examples, axis_unit: AxisUnit, class_names: Sequence[str] | None
) -> Model:
    head, rank = recipe.head, recipe.rank
    labels, cleaned, n_classes = examples.labels, examples.cleaned, len(examples.classes)
    if isinstance(head, PcaLdaHead) and len(labels) > EXACT_SIZES[0]:
        # Folds of so many spectra share their leading components, and a few are far quicker.
        rank = min(rank, head.n_components + SPARE_COMPONENTS)
    features, head, trial = choose_features(examples, head, rank)
    lda = head.lda(Moments.of(features.points, labels, n_classes))
    averaging = (labels == np.arange(n_classes)[:, None]) / lda.counts[:, None]
    class_counts = (averaging * examples.brightness).astype(np.float32) @ cleaned.counts
    some = at_most_per_class(labels, MIXTURE_EXAMPLES)
    mixture, mixture_error = fit_mixture(
        cleaned.counts[some], cleaned.noise[some], examples.brightness[some], labels[some],
        class_counts, [out[some] for out in examples.folds if out[some].any()], trial.error,
    )  # fmt: skip
    mixture = replace(mixture, gives_shares=mixture.gives_shares and recipe.unmix)
    shown, protected = at_most_per_class(labels, PLOT_EXAMPLES), examples.cleaner.protected
    return Model(
        kind=recipe.kind,
        classes=examples.classes,
        class_names=_names(examples.classes, class_names),
        axis=examples.axis,
        axis_unit=axis_unit,
        exposure_s=examples.exposure_s,
        preprocessing=recipe.preprocessing,
        bands=examples.cleaner.bands.astype(np.int64),
        protected=np.zeros(cleaned.counts.shape[1], bool) if protected is None else protected,
        discriminant=_discriminant(examples, features, head, lda, trial.sharpness()),
        mixture=mixture,
        detect_unknown=bool(recipe.detect_unknown),
        class_counts=class_counts,
        class_spectra=averaging.astype(np.float32) @ examples.processed.spectra,
        example_scores=lda.scores(features.points[shown]),
        example_labels=labels[shown],
        n_training=len(labels),
        error=mixture_error if mixture.gives_shares else trial.error,
        parameters={**asdict(head), "uses_intensity": bool(features.intensity_scale)},  # type: ignore[call-overload]
    )


def _discriminant(
    examples: Examples, features: Features, head: Head, lda: Lda, sharpness: float
) -> Discriminant:
    """Fold the projection on components and the LDA into one linear map."""
    rank = len(features.axes)
    loadings = lda.axes[:rank].T @ features.axes
    loadings32 = np.ascontiguousarray(loadings, dtype=np.float32)
    noise_response = examples.pipeline.smooth(loadings32).astype(np.float64)
    gaps = lda.means[:, None] - lda.means
    gains = np.einsum(
        "abi,ij,abj->ab", gaps, noise_response @ noise_response.T, gaps, optimize=True
    )
    separations = (gaps**2).sum(axis=2)
    # Noise that rivals the signal also upsets the area, which moves all scores at once.
    mean_level = np.abs(features.centre).mean()
    upset = separations / (8 * mean_level + 1e-30) ** 2
    return Discriminant(
        loadings=loadings32,
        intensity_loadings=lda.axes[rank:].sum(axis=0) * features.intensity_scale,
        offsets=-loadings32 @ features.centre - lda.centre @ lda.axes,
        boundaries=head.boundaries(lda, features.points, examples.labels).scaled(sharpness),
        training_noise=float(np.mean(examples.processed.noise.astype(float) ** 2)),
        noise_gains=gains / np.maximum(separations, 1e-300) + upset,
    )


def _cross_validate(head: Head, points: Doubles, labels: Ints, folds: Folds) -> Trial:
    whole = Moments.of(points, labels, int(labels.max()) + 1)
    n_wrong, odds = 0, [np.empty((0, len(whole.counts)))]
    for out in folds:
        boundaries, scores = hold_out(head, points, labels, whole, out)
        found = boundaries.vote(scores)
        n_wrong += int(np.sum(found != labels[out]))
        odds.append(boundaries.odds_of(scores, found))
    return Trial(n_wrong, np.concatenate(odds))


def _names(classes: NDArray[Any], names: Sequence[str] | None) -> tuple[str, ...]:
    """Integer classes index the names where they can, so that a fold may lack a class."""
    if names is None or len(names) == 0:
        return tuple(map(str, classes))
    if classes.dtype.kind in "iu" and classes.min() >= 0 and classes.max() < len(names):
        return tuple(str(names[label]) for label in classes)
    if len(names) != len(classes):
        raise InputError(f"There are {len(names)} class names for {len(classes)} classes.")
    return tuple(map(str, names))

"""What the two scikit-learn estimators share."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ramanscout.classify.examples import prepare
from ramanscout.classify.fitting import fit_model
from ramanscout.classify.model import Assessment, Model, Reader
from ramanscout.classify.recipe import Recipe
from ramanscout.errors import InputError
from ramanscout.spectra.components import Doubles
from ramanscout.spectra.dataset import AxisUnit
from ramanscout.spectra.preprocessing import Preprocessing


class SpectralClassifier(ClassifierMixin, BaseEstimator):
    """Fits on raw spectra and keeps the result in ``model_``.

    Both estimators take these parameters.

    axis, exposure_s
        Of the training spectra. ``predict`` assumes the same unless it is given others.
    class_names
        One for each class, in the order of the sorted labels.
    preprocessing
        By default ``Preprocessing()``.
    detect_unknown
        Whether to answer unknown for what resembles no class and no mixture of classes.
    unmix
        Whether to label by the largest share of the beam, where the classes prove to unmix.
    """

    axis: ArrayLike | None
    axis_unit: AxisUnit
    exposure_s: ArrayLike | None
    class_names: Sequence[str] | None
    preprocessing: Preprocessing | None
    detect_unknown: bool
    unmix: bool

    def _recipe(self, **options: Any) -> Recipe:
        raise NotImplementedError

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        axis: ArrayLike | None = None,
        exposure_s: ArrayLike | None = None,
        saturation: float | None = None,
    ) -> Self:
        """Train on raw spectra, one per row, or on a cube and its label image.

        Unusable spectra, and those whose label is -1, "unknown" or empty, are left out.
        With ``groups`` (patients, batches), tuning and the limit for unknown hold out whole ones.
        """
        preprocessing, axis = self.preprocessing or Preprocessing(), _either(axis, self.axis)
        recipe = self._recipe(
            preprocessing=preprocessing, detect_unknown=self.detect_unknown, unmix=self.unmix
        )
        examples = prepare(
            X, y, preprocessing, groups=groups, saturation=saturation,
            axis=axis, exposure_s=_either(exposure_s, self.exposure_s),
        )  # fmt: skip
        unit = "pixel" if axis is None else self.axis_unit
        self.model_: Model = fit_model(recipe, examples, unit, self.class_names)
        self.classes_, self.n_features_in_ = self.model_.classes, len(self.model_.axis)
        return self

    def predict(
        self, X: ArrayLike, axis: ArrayLike | None = None, exposure_s: ArrayLike | None = None
    ) -> NDArray[Any]:
        """Labels as given to ``fit``. Unknown and unusable spectra get -1, or "unknown"."""
        return self._fitted().predict(X, self._axis(axis), exposure_s)

    def assess(
        self, X: ArrayLike, axis: ArrayLike | None = None, exposure_s: ArrayLike | None = None
    ) -> Assessment:
        """Class indices with their confidence, shares, intensity and quality flags."""
        return self._fitted().assess(X, self._axis(axis), exposure_s)

    def predict_proba(
        self, X: ArrayLike, axis: ArrayLike | None = None, exposure_s: ArrayLike | None = None
    ) -> Doubles:
        """Probability of each of ``classes_``. Unknown and unusable spectra get equal ones."""
        found, n_classes = self.assess(X, axis, exposure_s), len(self.classes_)
        known = np.flatnonzero(found.labels >= 0)
        labels, rows = found.labels[known], np.arange(len(known))
        # The rivals divide what the label leaves, by their shares or by their odds against it.
        if self.model_.gives_shares:
            rivals = found.shares[known] + 1e-9
        else:
            odds = self.model_.discriminant.boundaries.odds_of(found.scores[known], labels)
            rivals = np.exp(-np.clip(odds, -600, 600))
        rivals[rows, labels] = 0
        rivals /= rivals.sum(axis=1, keepdims=True)
        lead = rivals.max(axis=1, initial=0)
        confidence = np.maximum(found.confidence[known], lead / (1 + lead) + 1e-9)
        probabilities = np.full((len(found.labels), n_classes), 1 / n_classes)
        probabilities[known] = rivals * (1 - confidence[:, None])
        probabilities[known, labels] = confidence
        return probabilities

    def reader(self, axis: ArrayLike | None = None, **options: Any) -> Reader:
        """See ``Model.reader``."""
        return self._fitted().reader(self._axis(axis), **options)

    def _fitted(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _axis(self, axis: ArrayLike | None) -> ArrayLike | None:
        if axis is not None and self.model_.axis_unit == "pixel" != self.axis_unit:
            raise InputError("This classifier was fitted without an axis. Pass axis= to fit too.")
        return axis

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _either(given: ArrayLike | None, default: ArrayLike | None) -> ArrayLike | None:
    return default if given is None else given

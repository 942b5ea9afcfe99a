"""Regularised LDA followed by one-against-one Gaussian SVMs, as in the sparse-sampling paper."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ramanscout.classify.estimator import SpectralClassifier
from ramanscout.classify.recipe import Recipe
from ramanscout.spectra.dataset import AxisUnit
from ramanscout.spectra.preprocessing import Preprocessing


class LdaSvm(SpectralClassifier):
    """Preprocess, project by shrinkage LDA, then let an SVM for each pair of classes vote.

    A tied vote goes to the class with the largest sum of margins. Of ``shrinkage`` (in mean
    variances within a class), the SVMs' ``penalty`` (C) and ``width`` (gamma, times the variance
    of the LDA scores), those left None are tuned by five-fold cross-validation.
    ``SpectralClassifier`` describes the other parameters.
    """

    def __init__(
        self,
        *,
        shrinkage: float | None = None,
        penalty: float | None = None,
        width: float | None = None,
        axis: ArrayLike | None = None,
        axis_unit: AxisUnit = "cm-1",
        exposure_s: ArrayLike | None = None,
        class_names: Sequence[str] | None = None,
        preprocessing: Preprocessing | None = None,
        detect_unknown: bool = True,
        unmix: bool = True,
    ) -> None:
        self.shrinkage, self.penalty, self.width = shrinkage, penalty, width
        self.axis, self.axis_unit, self.exposure_s = axis, axis_unit, exposure_s
        self.class_names, self.preprocessing = class_names, preprocessing
        self.detect_unknown, self.unmix = detect_unknown, unmix

    def _recipe(self, **options: Any) -> Recipe:
        return Recipe.lda_svm((self.shrinkage, self.penalty, self.width), **options)

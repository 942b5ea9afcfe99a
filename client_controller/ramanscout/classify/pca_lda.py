"""PCA-fed linear discriminant analysis, as in the tissue-mapping paper."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from ramanscout.classify.estimator import SpectralClassifier
from ramanscout.classify.recipe import Recipe
from ramanscout.spectra.dataset import AxisUnit
from ramanscout.spectra.preprocessing import Preprocessing


class PcaLda(SpectralClassifier):
    """Preprocess, mean-centre, keep ``n_components`` principal components, then LDA.

    ``SpectralClassifier`` describes the other parameters.
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        axis: ArrayLike | None = None,
        axis_unit: AxisUnit = "cm-1",
        exposure_s: ArrayLike | None = None,
        class_names: Sequence[str] | None = None,
        preprocessing: Preprocessing | None = None,
        detect_unknown: bool = True,
        unmix: bool = True,
    ) -> None:
        self.n_components = n_components
        self.axis, self.axis_unit, self.exposure_s = axis, axis_unit, exposure_s
        self.class_names, self.preprocessing = class_names, preprocessing
        self.detect_unknown, self.unmix = detect_unknown, unmix

    def _recipe(self, **options: Any) -> Recipe:
        return Recipe.pca_lda(self.n_components, **options)

"""How a classifier is to be trained. It needs no scikit-learn, which is slow to load."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self

from ramanscout.classify.heads import Head, LdaSvmHead, PcaLdaHead
from ramanscout.errors import InputError
from ramanscout.spectra.preprocessing import Preprocessing

_SPARE_COMPONENTS = 54
"""They let each fold of a cross-validation find its own leading components."""
_LDA_SVM_RANK = 200
"""Up to that many spectra, nothing is lost."""


@dataclass(frozen=True)
class Recipe:
    kind: str
    head: Head
    """What is fitted to the principal component scores."""
    rank: int
    """How many of them it is given."""
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    detect_unknown: bool = True
    unmix: bool = True

    @classmethod
    def pca_lda(cls, n_components: int = 10, **options: Any) -> Self:
        if not isinstance(n_components, Integral) or n_components < 1:
            raise InputError(f"The number of components must be 1 or more, not {n_components}.")
        count = int(n_components)
        return cls("pca-lda", PcaLdaHead(count), count + _SPARE_COMPONENTS, **options)

    @classmethod
    def lda_svm(cls, settings: Sequence[float | None] = (), **options: Any) -> Self:
        """``settings`` are the fields of ``LdaSvmHead``."""
        if any(value is not None and not value > 0 for value in settings):
            raise InputError("shrinkage, penalty and width must be positive, or None to tune them.")
        return cls("lda-svm", LdaSvmHead(*settings), _LDA_SVM_RANK, **options)

    @classmethod
    def named(cls, kind: str, n_components: int | None = None, **options: Any) -> Self:
        if kind == "pca-lda":
            return cls.pca_lda(10 if n_components is None else n_components, **options)
        if kind != "lda-svm":
            raise InputError(f"{kind!r} is no classifier. Choose pca-lda or lda-svm.")
        if n_components is not None:
            raise InputError("--components is for pca-lda. Drop it, or choose that classifier.")
        return cls.lda_svm(**options)

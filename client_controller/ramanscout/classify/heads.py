"""The two ways to get from principal component scores to class boundaries."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ramanscout.classify.discriminant import Boundaries
from ramanscout.classify.folds import Ints
from ramanscout.classify.lda import Lda, Moments
from ramanscout.spectra.components import Doubles, leading_eigenvectors

Folds = list[NDArray[np.bool_]]

SHRINKAGES = (10.0, 3.0, 1.0, 0.3, 0.1, 0.01)
PENALTIES = (1.0, 10.0, 100.0)
WIDTHS = (0.1, 0.5, 2.5)
"""The kernel's gamma, times the variance of the LDA scores."""
MARGIN_ODDS = 4.0
"""Log-odds given to a point on an SVM's margin."""
MAX_TUNING, MAX_SVM = 600, 4000


class Head(Protocol):
    """Settings that turn labelled points, and their moments, into a discriminant."""

    def lda(self, moments: Moments) -> Lda: ...

    def boundaries(self, lda: Lda, points: Doubles, labels: Ints) -> Boundaries: ...

    def tuned(self, points: Doubles, labels: Ints, folds: Folds) -> "Head": ...


@dataclass(frozen=True)
class PcaLdaHead:
    n_components: int
    n_extra: int = 0
    """Trailing features that are no component scores, and go straight to the LDA."""

    def lda(self, moments: Moments) -> Lda:
        size = len(moments.squares) - self.n_extra
        # LDA needs scatter within the classes in every direction.
        freedom = max(int(moments.counts.sum()) - len(moments.counts) - 1, len(moments.counts) - 1)
        count = min(self.n_components, size, freedom)
        axes = np.zeros((size + self.n_extra, count + self.n_extra))
        axes[:size, :count] = leading_eigenvectors(moments.scatter[:size, :size], count)[1]
        axes[size:, count:] = np.eye(self.n_extra)
        lda = Lda.fit(moments.along(axes))
        return replace(lda, axes=axes @ lda.axes, centre=moments.centre)

    def boundaries(self, lda: Lda, points: Doubles, labels: Ints) -> Boundaries:
        return lda.boundaries()

    def tuned(self, points: Doubles, labels: Ints, folds: Folds) -> "PcaLdaHead":
        return self


@dataclass(frozen=True)
class LdaSvmHead:
    """What is None is tuned by cross-validation. Ties go to the smoother model."""

    shrinkage: float | None = None
    penalty: float | None = None
    width: float | None = None

    def lda(self, moments: Moments) -> Lda:
        return Lda.fit(moments, 1.0 if self.shrinkage is None else self.shrinkage)

    def boundaries(self, lda: Lda, points: Doubles, labels: Ints) -> Boundaries:
        rows = _thinned(labels, MAX_SVM)
        return self._svm(lda.scores(points[rows]), labels[rows], len(lda.counts))

    def tuned(self, points: Doubles, labels: Ints, folds: Folds) -> "LdaSvmHead":
        n_classes = int(labels.max()) + 1
        whole = Moments.of(points, labels, n_classes)
        kept = [whole - Moments.of(points[out], labels[out], n_classes) for out in folds]

        def lda_errors(shrinkage: float) -> int:
            ldas = [Lda.fit(moments, shrinkage) for moments in kept]
            return sum(
                np.count_nonzero(lda.boundaries().vote(lda.scores(points[out])) != labels[out])
                for lda, out in zip(ldas, folds, strict=True)
            )

        shrinkage = min(SHRINKAGES, key=lda_errors) if self.shrinkage is None else self.shrinkage
        scores = [Lda.fit(moments, shrinkage).scores(points) for moments in kept]

        def svm_errors(head: LdaSvmHead) -> int:
            errors = 0
            for fold_scores, out in zip(scores, folds, strict=True):
                rows = np.flatnonzero(~out)[_thinned(labels[~out], MAX_TUNING)]
                svm = head._svm(fold_scores[rows], labels[rows], n_classes)
                errors += np.count_nonzero(svm.vote(fold_scores[out]) != labels[out])
            return errors

        widths = WIDTHS if self.width is None else [self.width]
        penalties = PENALTIES if self.penalty is None else [self.penalty]
        heads = [
            LdaSvmHead(shrinkage, penalty, width) for penalty, width in product(penalties, widths)
        ]
        return min(heads, key=svm_errors)

    def _svm(self, scores: Doubles, labels: Ints, n_classes: int) -> Boundaries:
        from sklearn.svm import SVC

        gamma = (self.width or WIDTHS[1]) / max(scores.var(axis=0).mean(), 1e-12)
        return svm_boundaries(
            SVC(C=self.penalty or 1.0, gamma=gamma).fit(scores, labels), n_classes
        )


def svm_boundaries(svc: Any, n_classes: int) -> Boundaries:
    """Unpack libsvm's one-against-one layout. Classes that it never saw lose every vote."""
    present, size = svc.classes_, len(svc.classes_)
    scale = MARGIN_ODDS * (-1 if size == 2 else 1)  # scikit-learn flips the sign for two classes
    own = np.repeat(np.arange(size), svc.n_support_)
    weights = np.zeros((len(own), n_classes))
    for slot, coefficients in enumerate(svc.dual_coef_):
        other = slot + (slot >= own)
        weights[np.arange(len(own)), present[other]] = scale * coefficients * np.sign(other - own)
    seen = np.isin(np.arange(n_classes), present)
    intercepts = 1e30 * np.subtract.outer(seen.astype(float), seen)
    first, second = np.triu_indices(size, 1)
    intercepts[present[first], present[second]] = scale * svc.intercept_
    intercepts = intercepts[np.triu_indices(n_classes, 1)]
    return Boundaries(
        slopes=np.zeros((len(intercepts), svc.support_vectors_.shape[1])),
        intercepts=intercepts,
        support=np.ascontiguousarray(svc.support_vectors_),
        support_classes=present[own].astype(np.int64),
        support_weights=weights,
        gamma=float(svc.gamma),
    )


def held_out_labels(
    head: Head, points: Doubles, labels: Ints, folds: Folds, whole: Moments | None = None
) -> list[Ints]:
    """For each fold, what a head fitted without it makes of it."""
    n_classes = int(labels.max()) + 1
    whole = whole or Moments.of(points, labels, n_classes)
    found = []
    for out in folds:
        held = points[out]
        lda = head.lda(whole - Moments.of(held, labels[out], n_classes))
        found.append(head.boundaries(lda, points[~out], labels[~out]).vote(lda.scores(held)))
    return found


def _thinned(labels: Ints, limit: int) -> NDArray[np.intp]:
    """About ``limit`` rows, with the classes in proportion but none lost."""
    order = np.argsort(labels, kind="stable")
    firsts = order[np.unique(labels[order], return_index=True)[1]]
    return np.union1d(
        order[np.linspace(0, len(order) - 1, min(limit, len(order))).astype(int)], firsts
    )

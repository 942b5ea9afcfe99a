"""The two ways to get from principal component scores to class boundaries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ramanscout.classify.discriminant import Boundaries
from ramanscout.classify.folds import Ints
from ramanscout.classify.lda import Lda, Moments
from ramanscout.spectra.components import Doubles, leading_eigenvectors

Folds = list[NDArray[np.bool_]]
Choice = TypeVar("Choice")

SHRINKAGES = (10.0, 3.0, 1.0, 0.3, 0.1, 0.01)
PENALTIES = (1.0, 10.0, 100.0)
WIDTHS = (0.1, 0.5, 2.5)
"""The kernel's gamma, times the variance of the LDA scores."""
LEAST_MARGIN_ODDS = 3.0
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
        return self._svm(lda, lda.scores(points[rows]), labels[rows])

    def tuned(self, points: Doubles, labels: Ints, folds: Folds) -> "LdaSvmHead":
        n_classes = int(labels.max()) + 1
        whole = Moments.of(points, labels, n_classes)
        kept = [whole - Moments.of(points[out], labels[out], n_classes) for out in folds]

        def lda_errors(shrinkage: float) -> int:
            ldas = [Lda.fit(moments, shrinkage) for moments in kept]
            return sum(
                int(np.sum(lda.boundaries().vote(lda.scores(points[out])) != labels[out]))
                for lda, out in zip(ldas, folds, strict=True)
            )

        shrinkage = self.shrinkage or _first_best(SHRINKAGES, lda_errors)
        ldas = [Lda.fit(moments, shrinkage) for moments in kept]
        scores = [lda.scores(points) for lda in ldas]

        def svm_errors(head: LdaSvmHead) -> int:
            errors = 0
            for lda, fold_scores, out in zip(ldas, scores, folds, strict=True):
                rows = np.flatnonzero(~out)[_thinned(labels[~out], MAX_TUNING)]
                svm = head._svm(lda, fold_scores[rows], labels[rows])
                errors += int(np.sum(svm.vote(fold_scores[out]) != labels[out]))
            return errors

        widths = WIDTHS if self.width is None else [self.width]
        penalties = PENALTIES if self.penalty is None else [self.penalty]
        heads = [
            LdaSvmHead(shrinkage, penalty, width) for penalty, width in product(penalties, widths)
        ]
        return _first_best(heads, svm_errors)

    def _svm(self, lda: Lda, scores: Doubles, labels: Ints) -> Boundaries:
        from sklearn.svm import SVC

        if labels.min() == labels.max():  # a small fold may leave nothing to separate
            return lda.boundaries()
        gamma = (self.width or WIDTHS[1]) / max(scores.var(axis=0).mean(), 1e-12)
        svc = SVC(C=self.penalty or 1.0, gamma=gamma).fit(scores, labels)
        # A point on the margin gets the odds that LDA gives to the class mean.
        odds = ((lda.means[:, None] - lda.means) ** 2).sum(axis=2) / 2
        return svm_boundaries(svc, np.clip(odds, LEAST_MARGIN_ODDS, 1e6))


def svm_boundaries(svc: Any, margin_odds: Doubles) -> Boundaries:
    """Unpack libsvm's one-against-one layout. Classes that it never saw lose every vote."""
    present, size, n_classes = svc.classes_, len(svc.classes_), len(margin_odds)
    scale = margin_odds * (-1 if size == 2 else 1)  # scikit-learn flips the sign for two classes
    own = np.repeat(np.arange(size), svc.n_support_)
    weights = np.zeros((len(own), n_classes))
    for slot, coefficients in enumerate(svc.dual_coef_):
        other = slot + (slot >= own)
        weights[np.arange(len(own)), present[other]] = coefficients * np.sign(other - own)
    seen = np.isin(np.arange(n_classes), present)
    intercepts = 1e30 * np.subtract.outer(seen.astype(float), seen) / scale
    first, second = np.triu_indices(size, 1)
    intercepts[present[first], present[second]] = svc.intercept_
    intercepts = (scale * intercepts)[np.triu_indices(n_classes, 1)]
    return Boundaries(
        slopes=np.zeros((len(intercepts), svc.support_vectors_.shape[1])),
        intercepts=intercepts,
        support=np.ascontiguousarray(svc.support_vectors_),
        support_classes=present[own].astype(np.int64),
        support_weights=weights * scale[present[own]],
        gamma=float(svc.gamma),
    )


def hold_out(
    head: Head, points: Doubles, labels: Ints, whole: Moments, out: NDArray[np.bool_]
) -> tuple[Boundaries, Doubles]:
    """The boundaries fitted without some points, and those points' scores."""
    held = points[out]
    lda = head.lda(whole - Moments.of(held, labels[out], len(whole.counts)))
    return head.boundaries(lda, points[~out], labels[~out]), lda.scores(held)


def _first_best(choices: Sequence[Choice], errors: Callable[[Choice], int]) -> Choice:
    counts = []
    for choice in choices:
        counts.append(errors(choice))
        if counts[-1] == 0:
            break
    return choices[int(np.argmin(counts))]


def _thinned(labels: Ints, limit: int) -> NDArray[np.intp]:
    """About ``limit`` rows, with the classes in proportion but none lost."""
    order = np.argsort(labels, kind="stable")
    firsts = order[np.unique(labels[order], return_index=True)[1]]
    return np.union1d(
        order[np.linspace(0, len(order) - 1, min(limit, len(order))).astype(int)], firsts
    )

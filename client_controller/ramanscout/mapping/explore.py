"""Looking at a map before it has labels: principal components and suggested clusters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.mapping.cleaning import MapCleaner
from ramanscout.spectra.axes import Axis
from ramanscout.spectra.chunks import gather, one_blas_thread
from ramanscout.spectra.cleaner import Cleaner
from ramanscout.spectra.components import Doubles, principal_axes
from ramanscout.spectra.cosmic_rays import spread_rows
from ramanscout.spectra.dataset import AxisUnit, Spectra
from ramanscout.spectra.noise import MIN_BANDS, Floats
from ramanscout.spectra.preprocessing import Pipeline, Preprocessing, Processed
from ramanscout.spectra.quality import Flag, measured_bands, usable

MAX_COMPONENTS = 50
THOROUGH_FIT = 16_000_000
"""Values to fit on, where a few more seconds do not matter."""
_MAX_REFITS = 8


@dataclass(frozen=True, eq=False)
class Exploration:
    axis: Axis
    axis_unit: AxisUnit
    mean: Doubles
    """Of the preprocessed spectra."""
    loadings: Doubles
    """[n_components, n_bands]."""
    explained: Doubles
    """Each component's share of the variance."""
    scores: Floats
    """[n_spectra, n_components], NaN for unusable and blanked spectra."""
    flags: NDArray[np.uint8]
    blanked: NDArray[np.intp]
    """Spectra left out because a ray in them made a component of its own."""


@dataclass(frozen=True, eq=False)
class Clusters:
    labels: NDArray[np.int64]
    """For each spectrum, from 0 by falling size; -1 where it has no scores."""
    typical: NDArray[np.bool_]
    """Whether it lies well inside its cluster, and so is fit for training."""
    examples: list[NDArray[np.intp]]
    """The typical spectra of each cluster, nearest its centre first."""


def explore(
    data: Spectra,
    n_components: int = 5,
    preprocessing: Preprocessing | None = None,
    max_fit: int = 4000,
) -> Exploration:
    """PCA fitted on up to ``max_fit`` spectra, with scores for all, streamed."""
    if not 1 <= n_components <= MAX_COMPONENTS:
        raise InputError(f"Ask for 1 to {MAX_COMPONENTS} components, not {n_components}.")
    settings, rows = preprocessing or Preprocessing(), spread_rows(len(data), max_fit)
    bands = measured_bands(data.block[rows[:: len(rows) // 200 + 1]], settings.bands(data.axis))
    cleaner = MapCleaner(
        data, Cleaner(bands, np.zeros(len(bands), bool) if settings.despike else None)
    )
    pipeline = Pipeline(settings, len(bands))
    sample = Processed(*gather(len(rows), len(bands), lambda run: pipeline(cleaner(rows[run]))))
    good = usable(sample.flags)
    if good.sum() < 3:
        raise InputError(
            f"{data.source or 'The data'} has under 3 usable spectra: too few for PCA."
        )
    mean, loadings, explained, blanked = _fit(sample.spectra[good], n_components)
    centre, weights = mean.astype(np.float32), loadings.T.astype(np.float32)

    def score(run: slice) -> tuple[Floats, NDArray[np.uint8]]:
        if len(rows) == len(data):
            return (sample.spectra[run] - centre) @ weights, sample.flags[run]
        processed = pipeline(cleaner(np.arange(run.start, run.stop)))
        return (processed.spectra - centre) @ weights, processed.flags

    scores, flags = gather(len(data), len(bands), score)
    blanked = rows[good][blanked]
    flags[blanked] |= np.uint8(Flag.COSMIC_RAY)
    scores[blanked], scores[~usable(flags)] = np.nan, np.nan
    return Exploration(
        data.axis[bands], data.axis_unit, mean, loadings, explained, scores, flags, blanked
    )


@one_blas_thread()
def _fit(spectra: Floats, count: int) -> tuple[Doubles, Doubles, Doubles, NDArray[np.intp]]:
    """Fit, blank the rays that still show, and fit again, as in the tissue paper."""
    kept = np.arange(len(spectra))
    for refits_left in range(_MAX_REFITS, -1, -1):
        centred = spectra[kept]
        mean = centred.mean(axis=0, dtype=np.float64)
        centred -= mean.astype(np.float32)
        axes = principal_axes(centred, count + 5)
        energy = (centred @ axes.T.astype(np.float32)).astype(np.float64) ** 2
        # A ray's component is a narrow spike in the loading and one spot in the image.
        narrow = np.sort(axes**2, axis=1)[:, -MIN_BANDS:].sum(axis=1) > 0.6
        lonely = energy.max(axis=0) > 0.4 * energy.sum(axis=0)
        rays = narrow & lonely & (min(centred.shape) > 2 * MIN_BANDS)
        if not rays.any() or not refits_left:
            break
        kept = np.delete(kept, energy.argmax(axis=0)[rays])
    total = np.einsum("ij,ij->", centred, centred, dtype=np.float64)
    explained = energy.sum(axis=0) / max(total, 1e-300)
    return mean, axes[:count], explained[:count], np.setdiff1d(np.arange(len(spectra)), kept)


def suggest_clusters(exploration: Exploration, n_clusters: int) -> Clusters:
    """k-means on the scores. The result is model-labelled: a start for a person to correct."""
    from sklearn.cluster import KMeans

    rows = np.flatnonzero(np.isfinite(exploration.scores[:, 0]))
    points = exploration.scores[rows].astype(np.float64)
    sample = points[spread_rows(len(points), 5000)]
    if not 1 <= n_clusters <= (most := min(len(np.unique(sample, axis=0)), 50)):
        raise InputError(f"These spectra allow 1 to {most} clusters, not {n_clusters}.")
    distances = KMeans(n_clusters, n_init=4, random_state=0).fit(sample).transform(points)
    sizes = np.bincount(distances.argmin(axis=1), minlength=n_clusters)
    distances = distances[:, np.argsort(-sizes, kind="stable")]
    labels, typical = np.full(len(exploration.scores), -1), np.zeros(len(exploration.scores), bool)
    labels[rows], ranked = distances.argmin(axis=1), np.sort(distances, axis=1)
    rival = ranked[:, 1] if n_clusters > 1 else np.inf
    doubt, examples = ranked[:, 0] / (rival + 1e-300), []
    for cluster in range(n_clusters):
        members = np.flatnonzero(labels[rows] == cluster)
        members = members[np.argsort(ranked[members, 0], kind="stable")]
        members = members[: int(np.ceil(0.9 * len(members)))]
        examples.append(rows[members[doubt[members] <= max(0.6, doubt[members].min(initial=1))]])
        typical[examples[-1]] = True
    return Clusters(labels, typical, examples)

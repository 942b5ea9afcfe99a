"""Gathering labelled spectra from one or many files, and training on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.classify.examples import Examples, prepare
from ramanscout.classify.fitting import fit_model
from ramanscout.classify.folds import Ints, group_folds, held_out_masks
from ramanscout.classify.model import UNKNOWN_NAME, Model
from ramanscout.classify.recipe import Recipe
from ramanscout.errors import InputError
from ramanscout.formats.grids import to_image
from ramanscout.formats.regions import Regions
from ramanscout.mapping.joining import join_maps
from ramanscout.spectra.cosmic_rays import spread_rows
from ramanscout.spectra.dataset import Spectra

MAX_VALUES = 24_000_000
"""Of all training spectra together. Beyond it the largest classes are thinned."""


@dataclass(frozen=True, eq=False)
class LabelledSet:
    data: Spectra
    """The labelled spectra alone, on one axis."""
    labels: Ints
    class_names: tuple[str, ...]
    sources: Ints
    """The file of each spectrum, by its place in the list."""
    rows: Ints
    """Its row in that file."""
    units: dict[str, Ints]
    """Ways to group the spectra for holding out, the strictest first."""
    notes: tuple[str, ...]

    def tuning_groups(self, rows: NDArray[Any] | slice = slice(None)) -> Ints | None:
        """The strictest grouping with which most of these spectra can be tested."""
        labels = self.labels[rows]
        for groups in self.units.values():
            masks = held_out_masks(labels, group_folds(labels, groups[rows], 5))
            if np.sum(masks) >= 0.8 * len(labels):
                return groups[rows]
        return None


@dataclass(frozen=True, eq=False)
class LabelledPart:
    """The labelled spectra of one file."""

    data: Spectra
    rows: Ints
    labels: Ints
    regions: Ints | None
    n_labelled: int
    """Before any thinning."""


def labelled_part(data: Spectra, regions: Regions | None, limit: int = MAX_VALUES) -> LabelledPart:
    """Load what ``regions``, or else the file itself, labels: at most ``limit`` values."""
    labels, region_ids, names = labels_of(data, regions)
    labels = np.where(
        np.isin(labels, [i for i, n in enumerate(names) if n == UNKNOWN_NAME]), -1, labels
    )
    if not (labels >= 0).any():
        raise InputError(f"No spectrum of {data.source or 'the map'} is labelled. Label some.")
    rows = _thinned(labels, limit // len(data.axis))
    exposure_s = exposures_of(data, rows)
    picked = Spectra(
        data.block[rows], data.axis, data.axis_unit, pixel_size_um=data.pixel_size_um,
        exposure_s=exposure_s, saturation=data.saturation, class_names=names, source=data.source,
        groups=None if data.groups is None else data.groups[rows],
    )  # fmt: skip
    n_labelled = int(np.count_nonzero(labels >= 0))
    if region_ids is None or data.pixels is None:
        return LabelledPart(picked, rows, labels[rows], None, n_labelled)
    region_ids = _cut_dominant_regions(region_ids[rows], labels[rows], data.pixels[rows])
    return LabelledPart(picked, rows, labels[rows], region_ids, n_labelled)


def labelled_set(
    sources: Sequence[tuple[Spectra, Regions | None]],
    patients: Sequence[str] | None = None,
    resample: bool = False,
) -> LabelledSet:
    """Gather maps with their regions. Classes of the same name are the same class."""
    limit = MAX_VALUES // len(sources)
    return join_parts([labelled_part(*source, limit) for source in sources], patients, resample)


def join_parts(
    parts: Sequence[LabelledPart], patients: Sequence[str] | None = None, resample: bool = False
) -> LabelledSet:
    if patients and len(patients) != len(parts):
        raise InputError(
            f"There are {len(parts)} maps but {len(patients)} patients. Name one each."
        )
    data = join_maps([part.data for part in parts], resample)
    names: dict[str, str] = {}  # FCT in one file is fct in another
    for part in parts:
        for label in np.unique(part.labels):
            names.setdefault(part.data.class_names[label].casefold(), part.data.class_names[label])
    index = {key: label for label, key in enumerate(names)}
    tables = [np.array([index.get(n.casefold(), -1) for n in p.data.class_names]) for p in parts]
    labels = np.concatenate([table[p.labels] for table, p in zip(tables, parts, strict=True)])
    sources = np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])
    notes = list(data.metadata.get("notes", ()))
    if (n_labelled := sum(part.n_labelled for part in parts)) > len(labels):
        notes.append(f"Thinned the largest classes: using {len(labels)} of {n_labelled} spectra.")
    return LabelledSet(
        data=replace(data, block=data.block[:]),
        labels=labels,
        class_names=tuple(names.values()),
        sources=sources,
        rows=np.concatenate([part.rows for part in parts]),
        units=_units(parts, sources, patients),
        notes=tuple(notes),
    )


def examples_of(
    labelled: LabelledSet, recipe: Recipe, rows: NDArray[Any] | slice = slice(None)
) -> Examples:
    data = labelled.data
    return prepare(
        data.intensity[rows], labelled.labels[rows], recipe.preprocessing, axis=data.axis,
        exposure_s=exposures_of(data, rows), groups=labelled.tuning_groups(rows),
        saturation=data.saturation,
    )  # fmt: skip


def train(labelled: LabelledSet, recipe: Recipe, rows: NDArray[Any] | slice = slice(None)) -> Model:
    """Fit a classifier on the labelled spectra, or on some ``rows`` of them."""
    examples = examples_of(labelled, recipe, rows)
    return fit_model(recipe, examples, labelled.data.axis_unit, labelled.class_names)


def exposures_of(data: Spectra, rows: NDArray[Any] | slice) -> NDArray[np.float64] | None:
    """The exposure of each row, or None unless the file gives credible ones."""
    if data.exposure_s is None:
        return None
    exposures = np.broadcast_to(np.asarray(data.exposure_s, float), len(data))[rows]
    return exposures if (np.isfinite(exposures) & (exposures > 0)).all() else None


def labels_of(data: Spectra, regions: Regions | None) -> tuple[Ints, Ints | None, tuple[str, ...]]:
    """Class and region of each spectrum, and the class names."""
    if regions is not None:
        if regions.labels.ndim == 1 or data.pixels is None:
            return regions.labels, None, regions.class_names
        places = tuple(data.pixels.T)
        return regions.labels[places], regions.region_ids[places], regions.class_names
    if data.labels is None:
        raise InputError(f"{data.source or 'The map'} holds no labels. Give them with --labels.")
    names = data.class_names or tuple(f"class {label}" for label in range(data.labels.max() + 1))
    if data.shape is None or data.pixels is None:
        return data.labels, None, names
    from skimage.measure import label as connected

    patches = connected(to_image(data, data.labels, -1), background=-1)
    return data.labels, patches[tuple(data.pixels.T)], names


def _thinned(labels: Ints, limit: int) -> Ints:
    """The labelled rows, with the largest classes cut to one size if there are too many."""
    members = [np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])]
    sizes = np.sort([len(rows) for rows in members])
    most = int(((limit - np.cumsum(sizes) + sizes) / np.arange(len(sizes), 0, -1)).max())
    return np.sort(
        np.concatenate([rows[spread_rows(len(rows), max(most, 10))] for rows in members])
    )


def _cut_dominant_regions(regions: Ints, labels: Ints, pixels: Ints) -> Ints:
    """A region that is nearly all of its class cannot be held out, so cut it into three strips."""
    regions = 3 * regions
    for label in np.unique(labels):
        ids, sizes = np.unique(regions[labels == label], return_counts=True)
        if sizes.max() > 0.8 * sizes.sum():
            members = np.flatnonzero(regions == ids[sizes.argmax()])
            along = pixels[members, np.ptp(pixels[members], axis=0).argmax()]
            regions[members[np.argsort(along, kind="stable")]] += (
                np.arange(len(members)) * 3 // len(members)
            )
    return regions


def _units(
    parts: Sequence[LabelledPart], sources: Ints, patients: Sequence[str] | None
) -> dict[str, Ints]:
    def within_files(ids: Sequence[Any]) -> Ints:
        return np.unique(np.concatenate(ids) * len(parts) + sources, return_inverse=True)[1]

    units = {}
    if patients:
        units["patients"] = np.unique(patients, return_inverse=True)[1][sources]
    if len(parts) > 1:
        units["maps"] = sources
    if all(part.data.groups is not None for part in parts):
        units["groups"] = within_files([part.data.groups for part in parts])
    if all(part.regions is not None for part in parts):
        units["regions"] = within_files([part.regions for part in parts])
    units["single spectra"] = np.arange(len(sources))
    return units

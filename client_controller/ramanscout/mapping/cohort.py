"""Training from, and classifying, many files: here, or on the workers of a dask cluster.

Workers read the files themselves, so they must see the same paths.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ramanscout.classify.model import Model
from ramanscout.errors import InputError
from ramanscout.formats.reading import read, to_raman_shift
from ramanscout.formats.regions import Regions, read_regions
from ramanscout.mapping.classification import ClassMap, classify_map
from ramanscout.mapping.parallel import for_each_map
from ramanscout.mapping.training import (
    MAX_VALUES,
    LabelledPart,
    LabelledSet,
    join_parts,
    labelled_part,
)
from ramanscout.spectra.dataset import Spectra


@dataclass(frozen=True)
class MapFile:
    """A file of spectra, with what must be said about it."""

    path: Path
    labels: Path | None = None
    labels_shape: tuple[int, int] | None = None
    """Of the image on which GeoJSON labels were drawn."""
    laser_nm: float | None = None
    item: int | None = None
    exposure_s: float | None = None
    """Overrides the file's."""

    def read(self) -> Spectra:
        """The spectra, in Raman shift where the laser line is known."""
        data = read(self.path, laser_nm=self.laser_nm, item=self.item)
        data = to_raman_shift(data) if data.axis_unit == "nm" and data.laser_nm else data
        return data if self.exposure_s is None else replace(data, exposure_s=self.exposure_s)

    def regions(self, data: Spectra) -> Regions | None:
        if self.labels is None:
            return None
        shape = data.shape or (len(data),)
        return read_regions(self.labels, shape, pixels=data.pixels, image_shape=self.labels_shape)

    def absolute(self) -> "MapFile":
        return replace(self, path=self.path.resolve(), labels=self.labels and self.labels.resolve())


def map_files(
    paths: Sequence[Path],
    labels: Sequence[Path] | None = None,
    labels_shapes: Sequence[tuple[int, int]] = (),
    laser_nm: float | None = None,
    item: int | None = None,
    exposure_s: float | None = None,
) -> list[MapFile]:
    """Pair each file with its labels."""
    count = len(paths)
    if len({path.resolve() for path in paths}) < count:
        raise InputError("A file is named twice. Name each once.")
    if labels and len(labels) != count:
        raise InputError(f"There are {count} files but {len(labels)} --labels. Give one for each.")
    if len(labels_shapes) not in (0, 1, count):
        raise InputError("Give --labels-size once for all files, or once for each.")
    if exposure_s is not None and not 0 < exposure_s < np.inf:
        raise InputError(f"The exposure must be a positive number of seconds, not {exposure_s}.")
    return [
        MapFile(
            path, labels[index] if labels else None,
            labels_shapes[index % len(labels_shapes)] if labels_shapes else None,
            laser_nm, item, exposure_s,
        )
        for index, path in enumerate(paths)
    ]  # fmt: skip


def read_labelled(
    files: Sequence[MapFile],
    patients: Sequence[str] | None = None,
    resample: bool = False,
    scheduler: str | None = None,
) -> LabelledSet:
    work = partial(_labelled_part, MAX_VALUES // len(files))
    parts = list(for_each_map(work, _for_workers(files, scheduler), scheduler))
    return join_parts(parts, patients, resample)


def classify_files(
    model: Model, files: Sequence[MapFile], scheduler: str | None = None, **options: bool
) -> Iterator[tuple[Spectra, ClassMap] | InputError]:
    """For each file in turn its layout, without the spectra, and its result; or why it failed."""
    work = partial(_classify_file, model, options)
    return for_each_map(work, _for_workers(files, scheduler), scheduler)


def _for_workers(files: Sequence[MapFile], scheduler: str | None) -> Sequence[MapFile]:
    return [file.absolute() for file in files] if scheduler else files


def _labelled_part(limit: int, file: MapFile) -> LabelledPart:
    data = file.read()
    return labelled_part(data, file.regions(data), limit)


def _classify_file(
    model: Model, options: dict[str, bool], file: MapFile
) -> tuple[Spectra, ClassMap] | InputError:
    try:
        data = file.read()
        return replace(data, block=np.empty((len(data), 0))), classify_map(model, data, **options)
    except InputError as error:
        return error

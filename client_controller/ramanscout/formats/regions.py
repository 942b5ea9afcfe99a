"""Which pixels belong to which class, from whatever a user marked them in."""

import json
import math
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.faults import reading_file
from ramanscout.formats.identify import WORKBOOK_REMEDY, identify
from ramanscout.formats.images import read_image
from ramanscout.formats.labels_file import stored_labels
from ramanscout.formats.limits import MAX_CLASSES, MAX_TABLE_BYTES, check_file_size, check_limit
from ramanscout.formats.outlines import Outline, geojson_outlines, listed_outlines
from ramanscout.formats.outputs import StrPath
from ramanscout.formats.tables import number_names, read_columns
from ramanscout.labels import UNLABELLED

_COLUMNS = {
    **dict.fromkeys(["row", "y"], "row"),
    **dict.fromkeys(["col", "column", "x"], "col"),
    **dict.fromkeys(["index", "spectrum"], "index"),
    **dict.fromkeys(["class", "label", "classname"], "class"),
}
_WHOLE = re.compile(r"\+?(\d+)([.,]0{0,2}|(\.0*)?[eE]\+?0+)?")
_Painted = tuple[NDArray[np.int64], tuple[str, ...]]


@dataclass(frozen=True)
class Regions:
    labels: NDArray[np.int64]
    """Index into ``class_names``; -1 where unlabelled."""
    region_ids: NDArray[np.int64]
    """From 0, one for each drawn shape or connected patch of a class; -1 where unlabelled."""
    class_names: tuple[str, ...]


def read_regions(
    path: StrPath,
    shape: tuple[int, ...],
    *,
    pixels: NDArray[np.int64] | None = None,
    image_shape: tuple[int, int] | None = None,
) -> Regions:
    """Read labels for a grid of ``shape``, or for ``(n_spectra,)`` without a grid.

    ``pixels`` places the spectra that a table names by index (row by row if absent).
    ``image_shape`` is that of the image on which GeoJSON was drawn, if it covers the
    same area as the map at another resolution.
    """
    path, shape = Path(path), tuple(shape)
    with reading_file(path):
        kind = identify(path)
        if kind == "workbook":
            raise InputError(WORKBOOK_REMEDY)
        if kind in ("image", "npy", "npz") or path.suffix.lower() == ".bmp":
            return _with_patches(*_from_mask(path, shape, is_array=kind in ("npy", "npz")))
        if path.suffix.lower() not in (".json", ".geojson", ".toml"):
            return _with_patches(*_from_table(path, shape, pixels))
        check_file_size(path, MAX_TABLE_BYTES)
        document = _parse(path)
        if isinstance(document, dict) and "format" in document:
            return _with_patches(*stored_labels(document, shape, path))
        if len(shape) != 2:
            raise InputError("shapes need a map, and these spectra have no grid. Label by index.")
        outlines = geojson_outlines(document, shape, image_shape) or listed_outlines(document)
        return _from_outlines(outlines, shape)


def _parse(path: Path) -> Any:
    text = path.read_text(encoding="utf-8-sig")
    try:
        return tomllib.loads(text) if path.suffix.lower() == ".toml" else json.loads(text)
    except ValueError as error:
        raise InputError(f"it is not valid {path.suffix[1:].upper()}. Mend it: {error}") from None


def _with_patches(labels: NDArray[np.int64], names: tuple[str, ...]) -> Regions:
    from skimage.measure import label as connected

    if labels.ndim == 1:  # Without a grid no spectrum touches another.
        return Regions(labels, np.where(labels >= 0, np.cumsum(labels >= 0) - 1, -1), names)
    return Regions(labels, connected(labels, background=UNLABELLED).astype(np.int64) - 1, names)


def _from_mask(path: Path, shape: tuple[int, ...], is_array: bool) -> _Painted:
    image = read_image(path, key="labels", alpha=True)
    if image.shape[:2] != shape:
        raise InputError(f"the mask is {image.shape[:2]} pixels but the map is {shape}. Resize it.")
    if image.ndim == 3:
        rgb = image[..., :3].astype(np.int64) @ np.array([1 << 16, 1 << 8, 1])
        clear = image[..., 3] == 0 if image.shape[2] == 4 else False
        values = np.where(clear | (rgb == 0) | (rgb == 0xFFFFFF), UNLABELLED, rgb)
    else:
        values = np.nan_to_num(image, nan=UNLABELLED).astype(np.int64)
        # Arrays count classes from 0, as does a signed TIFF; pictures leave 0 unpainted.
        from_zero = image.dtype.kind == "i" or (is_array and image.dtype != bool)
        values[values == (255 if from_zero else 0)] = UNLABELLED
    found = np.unique(values[values >= 0])
    if not 0 < len(found) <= MAX_CLASSES:
        raise InputError(f"the mask has {len(found)} colours. Paint each class in one flat colour.")
    pattern = "#{:06X}" if image.ndim == 3 else "class {}"
    labels = np.where(values >= 0, np.searchsorted(found, values), UNLABELLED)
    return labels, tuple(pattern.format(value) for value in found)


def _from_table(path: Path, shape: tuple[int, ...], pixels: NDArray[np.int64] | None) -> _Painted:
    lines, columns = read_columns(path, _COLUMNS, [("row", "col", "class"), ("index", "class")])
    kept = np.flatnonzero(list(map(bool, columns["class"]))).tolist()
    indices, names = _classes([columns["class"][row] for row in kept])

    def whole(field: str, limit: int) -> NDArray[np.int64]:
        cells = [columns[field][row] for row in kept]
        found = {cell: _WHOLE.fullmatch(cell) for cell in set(cells)}
        values = {
            cell: min(int(match[1]), limit) if match else limit for cell, match in found.items()
        }
        numbers = np.array([values[cell] for cell in cells])
        if numbers[bad := numbers.argmax()] == limit:
            raise InputError(
                f"line {lines[kept[bad]]} has {field} {cells[bad]!r}. "
                f"Give a whole number from 0 to {limit - 1}."
            )
        return numbers

    if "row" in columns and "col" in columns and len(shape) == 2:
        places = whole("row", shape[0]) * shape[1] + whole("col", shape[1])
    elif "index" not in columns:
        raise InputError("it names rows and columns, but the spectra have no grid. Use 'index'.")
    elif pixels is not None and len(shape) == 2:
        places = pixels[whole("index", len(pixels))] @ (shape[1], 1)
    else:
        places = whole("index", math.prod(shape))
    labels, firsts = np.full(shape, UNLABELLED), np.unique(places, return_index=True)[1]
    labels.flat[places[firsts]] = indices[firsts]
    if (clashes := labels.flat[places] != indices).any():
        line = lines[kept[clashes.argmax()]]
        raise InputError(f"line {line} gives a second class to one spectrum. Keep one.")
    return labels, names


def _classes(written: list[str]) -> _Painted:
    indices, names = number_names(written)
    if not names:
        raise InputError("it labels nothing. Give at least one pixel or shape a class.")
    check_limit(len(names), MAX_CLASSES, "classes")
    return indices, names


def _from_outlines(outlines: list[Outline], shape: tuple[int, ...]) -> Regions:
    """Where shapes nest or overlap, the smaller wins: it is the more deliberate mark."""
    indices, names = _classes([outline.class_name for outline in outlines])
    sizes = [np.count_nonzero(outline.pixels(shape)[1]) for outline in outlines]
    region_ids = np.full(shape, UNLABELLED)
    for region in sorted(range(len(outlines)), key=lambda region: -sizes[region]):
        window, inside = outlines[region].pixels(shape)
        region_ids[window][inside] = region
    labels = np.append(indices, UNLABELLED)[region_ids]
    if len(lost := np.setdiff1d(np.arange(len(names)), labels)):
        raise InputError(f"class {names[lost[0]]!r} holds no pixel's centre. Enlarge its shapes.")
    return Regions(labels, region_ids, names)

"""Write spectra in another format, chosen by the suffix."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.class_images import write_class_image
from ramanscout.formats.grids import overview_on_grid
from ramanscout.formats.images import write_ome_tiff, write_png
from ramanscout.formats.nexus import write_nexus
from ramanscout.formats.numpy_files import write_npz
from ramanscout.formats.outputs import StrPath, atomic_write, check_output
from ramanscout.formats.reading import READERS
from ramanscout.formats.tables import csv_lines
from ramanscout.labels import NO_DATA
from ramanscout.spectra.dataset import Spectra

IMAGE_SUFFIXES = (".png", ".tif", ".tiff")
_PASS_BYTES = 256_000_000
"""Of band images gathered in one pass over the spectra."""


def export(path: StrPath, data: Spectra, *, band: tuple[float, float] | None = None) -> None:
    """Write ``.nxs``, ``.npz``, ``.csv``, ``.ome.tif`` or ``.png``.

    ``band`` makes an image of the counts summed between two points of the axis.
    """
    path = check_output(path, [data.source] if data.source else [])
    suffix = path.suffix.lower()
    if not len(data):
        raise InputError(f"{data.source} holds no spectra yet, so there is nothing to export.")
    if band and suffix not in IMAGE_SUFFIXES:
        raise InputError("A band is exported as an image. Name a .png or .ome.tif file.")
    match suffix:
        case ".nxs" | ".nx" | ".nexus" | ".h5":
            write_nexus(path, data)
        case ".npz":
            write_npz(path, data)
        case ".csv":
            _write_csv(path, data)
        case ".tif" | ".tiff" if band:
            name = f"{band[0]:g} to {band[1]:g} {data.axis_unit}"
            write_ome_tiff(path, [band_image(data, band)], [name], data.pixel_size_um)
        case ".tif" | ".tiff":
            names = [f"{value:.7g} {data.axis_unit}" for value in data.axis]
            write_ome_tiff(path, _planes(data), names, data.pixel_size_um)
        case ".png":
            write_png(path, _picture(data, band))
        case _:
            raise InputError(f"{path}: end the name in .nxs, .ome.tif, .csv, .png or .npz.")


def is_scan(data: Spectra) -> bool:
    return data.metadata.get("format") == READERS["scan"][0]


def corrected(data: Spectra) -> Spectra:
    """A scan's spectra with the calibration stored in its file applied."""
    from ramanscout.formats.scan_file import open_scan

    if not is_scan(data):
        raise InputError(f"{data.source} is no scan, so it holds no calibration to apply.")
    return replace(data, block=open_scan(data.source).corrected_spectra().block, saturation=None)


def export_classes(path: StrPath, data: Spectra) -> None:
    """A scan's reconstructed map, or the labels that another map carries."""
    if is_scan(data) and data.class_names:
        from ramanscout.formats.scan_file import open_scan

        labels = open_scan(data.source).outcome.reconstruction
    elif data.labels is not None and data.shape and data.pixels is not None:
        labels = np.full(data.shape, NO_DATA)
        labels[tuple(data.pixels.T)] = np.where(data.labels < 0, NO_DATA, data.labels)
    else:
        raise InputError(f"{data.source} holds no map of classes. Make one with classify.")
    write_class_image(path, labels, data.class_names, data.pixel_size_um)


def export_overview(path: StrPath, data: Spectra) -> None:
    """The white-light image: cut to the map where the file says how, and else whole."""
    if data.overview is None or Path(path).suffix.lower() != ".png":
        missing = f"{data.source} holds no white-light image."
        raise InputError("The white-light image is written as .png." if data.overview else missing)
    cut = overview_on_grid(data, max(1024 // max(data.shape or (1,)), 1))
    write_png(path, data.overview.image if cut is None else cut)


def band_image(data: Spectra, band: tuple[float, float] | None = None) -> NDArray[np.float32]:
    """Counts summed over a band, or over all. NaN where nothing was measured."""
    low, high = sorted(band) if band else (-np.inf, np.inf)
    within = (data.axis >= low) & (data.axis <= high)
    if not within.any():
        raise InputError(
            f"No band lies between {low:g} and {high:g}. "
            f"The axis runs from {data.axis.min():g} to {data.axis.max():g} {data.axis_unit}."
        )
    # A dead band, not finite in any spectrum, would blank the whole image.
    alive = np.isfinite(data.block[:: len(data) // 200 + 1]).any(axis=0)
    within = within & alive if (within & alive).any() else within
    sums = np.concatenate([c.sum(axis=1, dtype=float, where=within) for _, c in data.chunks()])
    return _on_grid(data, sums[None])[0]


def _on_grid(data: Spectra, values: NDArray[Any]) -> NDArray[np.float32]:
    """[n, n_spectra] as n images. Spectra of unequal exposure are scaled to the shortest."""
    if data.shape is None or data.pixels is None:
        raise InputError(f"{data.source} has no grid, so no image. Export it as .nxs or .csv.")
    if isinstance(exposure_s := data.exposure_s, np.ndarray):
        values = values * (exposure_s.min() / exposure_s).astype(np.float32)
    images = np.full((len(values), *data.shape), np.nan, np.float32)
    images[:, data.pixels[:, 0], data.pixels[:, 1]] = values
    return images


def _planes(data: Spectra) -> Iterator[NDArray[np.float32]]:
    n_pixels = max(len(data), int(np.prod(data.shape or 0)))
    step = max(_PASS_BYTES // (8 * n_pixels), 1)
    for first in range(0, len(data.axis), step):
        values = np.empty((len(data.axis[first : first + step]), len(data)), np.float32)
        for rows, counts in data.chunks():
            values[:, rows] = counts[:, first : first + step].T
        yield from _on_grid(data, values)


def _picture(data: Spectra, band: tuple[float, float] | None) -> NDArray[np.uint8]:
    """A map pixel for pixel, fit to draw regions on; other spectra as a plot."""
    from ramanscout.report.canvas import pixels_of
    from ramanscout.report.spectra_figures import false_colour, spectra_plot

    if data.shape or band:
        return false_colour(band_image(data, band))
    return pixels_of(spectra_plot(data))


def _write_csv(path: Path, data: Spectra) -> None:
    """One spectrum in two columns; more as rows, after their places and classes."""
    with atomic_write(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        if data.laser_nm:
            file.write(f"# laser_nm = {data.laser_nm:.7g}\r\n")
        if len(data) == 1:
            name = {"cm-1": "Raman shift (cm-1)", "nm": "Wavelength (nm)", "pixel": "Pixel"}
            pairs = zip(data.axis.tolist(), data.block[:][0], strict=True)
            file.writelines(csv_lines([name[data.axis_unit], "Intensity"], pairs))
            return
        columns = _described(data)
        starts = (
            line.rstrip("\r\n")
            for line in csv_lines(list(columns), zip(*columns.values(), strict=True))
        )
        file.write(f"{next(starts)},{','.join(map(repr, data.axis.tolist()))}\r\n")
        for _, counts in data.chunks(256):
            exact = {"f4": "%.9g", "f2": "%.5g"}.get(counts.dtype.str[1:], "%r")
            pattern = f",{exact}" * len(data.axis) + "\r\n"
            file.writelines(next(starts) + pattern % tuple(row) for row in counts.tolist())


def _described(data: Spectra) -> dict[str, Any]:
    """The columns before the counts. The first one's name carries the axis's unit."""
    columns: dict[str, Any] = {f"spectrum / {data.axis_unit}": range(len(data))}
    if data.pixels is not None:
        columns |= dict(zip(["row", "col"], data.pixels.T.tolist(), strict=True))
    if data.positions_um is not None:
        columns |= dict(zip(["x_um", "y_um", "z_um"], data.positions_um.T.tolist(), strict=False))
    if data.exposure_s is not None:
        columns["exposure_s"] = np.broadcast_to(data.exposure_s, len(data)).tolist()
    if data.labels is not None:
        columns["class"] = np.array([*data.class_names, ""])[data.labels].tolist()
    if data.groups is not None:
        names = data.metadata.get("group_names")
        columns["group"] = (np.array(names)[data.groups] if names else data.groups).tolist()
    return columns

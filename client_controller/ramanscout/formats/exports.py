"""Write spectra in another format, chosen by the suffix."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.band_images import band_image, band_planes
from ramanscout.formats.class_images import write_class_image
from ramanscout.formats.grids import overview_on_grid, to_image
from ramanscout.formats.images import write_ome_tiff, write_png
from ramanscout.formats.nexus import write_nexus
from ramanscout.formats.numpy_files import write_npz
from ramanscout.formats.outputs import StrPath, check_output
from ramanscout.formats.reading import READERS
from ramanscout.formats.spectra_csv import write_spectra_csv
from ramanscout.labels import NO_DATA
from ramanscout.spectra.dataset import Spectra

IMAGE_SUFFIXES = (".png", ".tif", ".tiff")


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
    if not data.shape and suffix in (".tif", ".tiff"):
        raise InputError(f"{data.source} has no grid, so no image. Export it as .nxs or .csv.")
    match suffix:
        case ".nxs" | ".nx" | ".nexus" | ".h5":
            write_nexus(path, data)
        case ".npz":
            write_npz(path, data)
        case ".csv":
            write_spectra_csv(path, data)
        case ".tif" | ".tiff" if band:
            name = f"{band[0]:g} to {band[1]:g} {data.axis_unit}"
            write_ome_tiff(path, [band_image(data, band)], [name], data.pixel_size_um)
        case ".tif" | ".tiff":
            names = [f"{value:.7g} {data.axis_unit}" for value in data.axis]
            write_ome_tiff(path, band_planes(data), names, data.pixel_size_um)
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
    elif data.labels is not None and data.shape:
        labels = to_image(data, np.where(data.labels < 0, NO_DATA, data.labels), NO_DATA)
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


def _picture(data: Spectra, band: tuple[float, float] | None) -> NDArray[np.uint8]:
    """A map pixel for pixel, fit to draw regions on; other spectra as a plot."""
    from ramanscout.report.canvas import pixels_of
    from ramanscout.report.spectra_figures import false_colour, spectra_plot

    if data.shape or band:
        return false_colour(band_image(data, band))
    return pixels_of(spectra_plot(data))

"""Simulated stand-ins for the tissue paper's two samples, with labels."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

import ramanscout as rs
from benchmarks._chem_peers import raster
from ramanscout.formats.grids import raster_pixels
from ramanscout.virtual.tissue import CLASS_NAMES, tissue_specimen

NAMES = (*CLASS_NAMES, "TB")
SUBSTRATE, SQUAMOUS, BASAL, FIBROUS, DYSPLASIA, FLUORESCENT, BORDER = range(len(NAMES))
SHAPE, FINE_UM, BINNING = (128, 128), 2.1, 4


def section(seed: int, lacking: list[int]) -> rs.Spectra:
    """A map whose labels are the truth. Connective tissue stands in for the groups it lacks."""
    specimen = tissue_specimen(SHAPE, seed)
    cells = np.where(np.isin(specimen.cells, lacking), FIBROUS, specimen.cells).astype(np.uint8)
    specimen = replace(specimen, cells=cells, pixel_um=FINE_UM)
    return rs.Spectra(
        raster(specimen, seed), specimen.axis, shape=SHAPE, pixels=raster_pixels(SHAPE),
        pixel_size_um=(FINE_UM, FINE_UM), exposure_s=specimen.exposure_s,
        labels=specimen.labels.ravel(), class_names=CLASS_NAMES,
    )  # fmt: skip


def coarse(data: rs.Spectra) -> rs.Spectra:
    """The same area in larger pixels, binned as a line-focus instrument bins its detector."""
    rows, cols = shape = (SHAPE[0] // BINNING, SHAPE[1] // BINNING)
    cube = rs.despike(data.intensity.reshape(*SHAPE, -1))
    counts = cube.reshape(rows, BINNING, cols, BINNING, -1).mean(axis=(1, 3))
    labels = data.labels.reshape(SHAPE)[BINNING // 2 :: BINNING, BINNING // 2 :: BINNING]
    return replace(
        data, block=counts.reshape(rows * cols, -1), shape=shape, pixels=raster_pixels(shape),
        pixel_size_um=(BINNING * FINE_UM, BINNING * FINE_UM), labels=labels.ravel(),
    )  # fmt: skip


def bulk_labels(data: rs.Spectra) -> np.ndarray:
    """All that is unambiguous, with the tissue's border as a group of its own."""
    truth = data.labels.reshape(data.shape)
    lowest, highest = ndimage.minimum_filter(truth, 3), ndimage.maximum_filter(truth, 3)
    return np.select([lowest == highest, lowest == SUBSTRATE], [truth, BORDER], -1)


def small_regions(data: rs.Spectra, groups: list[int], count: int = 6, reach: int = 5):
    """Up to ``count`` squares for each group, each where it lies deepest inside what is left."""
    truth, labels = data.labels.reshape(data.shape), np.full(data.shape, -1)
    for group in groups:
        inside = np.pad(ndimage.minimum_filter(truth == group, 3), 1)
        for _ in range(count):
            depth = ndimage.distance_transform_cdt(inside)[1:-1, 1:-1]
            if depth.max() < 3:
                break
            row, col = np.unravel_index(depth.argmax(), depth.shape)
            half = min(reach, depth.max() - 1)
            labels[row - half : row + half + 1, col - half : col + half + 1] = group
            inside &= ~ndimage.maximum_filter(np.pad(labels == group, 1), 7)
    return labels

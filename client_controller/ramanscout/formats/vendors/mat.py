"""MATLAB files: WITec's export as a DataSet structure, and plain arrays."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from ramanscout.errors import InputError
from ramanscout.formats.grids import raster_pixels
from ramanscout.formats.limits import MAX_IN_MEMORY_BYTES, check_file_size, check_limit
from ramanscout.formats.vendors.common import choose_item, spectral_axis, um_per
from ramanscout.spectra.dataset import Spectra


def read_mat(path: Path, item: int | None) -> Spectra:
    check_file_size(path, MAX_IN_MEMORY_BYTES)
    try:
        for _, shape, _ in whosmat(path, appendmat=False):  # a small file may unpack to any size
            check_limit(math.prod(shape), MAX_IN_MEMORY_BYTES // 8, "values in one array")
        variables = loadmat(path, simplify_cells=True, appendmat=False)
    except NotImplementedError:
        raise InputError("it is of version 7.3. In MATLAB, save it with -v7.") from None
    except (MatReadError, MemoryError) as error:
        raise InputError(f"it is truncated or is no MAT file ({error}). Save it again.") from None
    sets = {k: v for k, v in variables.items() if isinstance(v, dict) and "axisscale" in v}
    if not sets:
        choose_item(["arrays"], item)
        return _plain({k: v for k, v in variables.items() if isinstance(v, np.ndarray)})
    names = list(sets)
    data = _dataset(sets[names[choose_item(names, item)]])
    if len(names) > 1:
        data.metadata["items"] = names
    return data


def _dataset(fields: dict[str, Any]) -> Spectra:
    values, label = np.asarray(fields["axisscale"], object).reshape(-1, 2)[-1]
    counts = np.asarray(fields["data"])
    block = np.ascontiguousarray(counts.reshape(-1, counts.shape[-1], order="F"))
    if not np.size(values):
        values, label = np.arange(1, block.shape[1] + 1), "pixel"
    data = Spectra(block, *spectral_axis(values, str(label)))
    data.metadata = {"title": str(fields.get("name", ""))}
    size = np.ravel(fields.get("imagesize", counts.shape[:-1])).astype(int).tolist()
    if len(size) != 2 or len(block) == 1:
        return data
    if size[0] * size[1] != len(block):
        raise InputError(f"it has {len(block)} spectra but an image of {size}. Export it again.")
    data.shape = (size[0], size[1])
    data.pixels = raster_pixels(data.shape[::-1])[:, ::-1]  # MATLAB runs down the columns
    scales = np.asarray(fields.get("imageaxisscale", ()), object).reshape(-1, 2)
    if [np.size(along) for along, _ in scales] == size:
        y, x = (np.atleast_1d(along) * um_per(str(unit)) for along, unit in scales)
        data.positions_um = np.column_stack([x[data.pixels[:, 1]], y[data.pixels[:, 0]]])
        down, across = (float(np.ptp(along)) / max(len(along) - 1, 1) for along in (y, x))
        data.pixel_size_um = (down or across, across or down) if down or across else None
    return data


def _plain(arrays: dict[str, np.ndarray]) -> Spectra:
    """One matrix or cube, and one vector as long as its last dimension."""
    numeric = {name: array for name, array in arrays.items() if array.dtype.kind in "iuf"}
    pairs = [
        (counts, name)
        for counts in numeric.values()
        for name, axis in numeric.items()
        if counts.ndim in (2, 3) and axis.shape == counts.shape[-1:]
    ]
    if len(pairs) != 1:
        raise InputError(
            "it holds no WITec export, nor just one array of spectra with one axis as long as "
            "its last dimension. Save those two variables alone."
        )
    counts, name = pairs[0]
    block = np.ascontiguousarray(counts).reshape(-1, counts.shape[-1])
    data = Spectra(block, *spectral_axis(numeric[name], name))
    if counts.ndim == 3:
        data.shape = (counts.shape[0], counts.shape[1])
        data.pixels = raster_pixels(data.shape)
    return data

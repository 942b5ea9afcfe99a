"""Open any supported file of spectra."""

import importlib
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from ramanscout.errors import InputError
from ramanscout.formats.faults import reading_file
from ramanscout.formats.identify import WORKBOOK_REMEDY, identify
from ramanscout.formats.limits import MAX_BANDS, MAX_PIXELS, check_limit
from ramanscout.formats.outputs import StrPath
from ramanscout.spectra.axes import raman_shift
from ramanscout.spectra.dataset import AxisUnit, Spectra

READERS = {
    "npz": ("NumPy NPZ", "numpy_files", "read_npz"),
    "npy": ("NumPy NPY", "numpy_files", "read_npy"),
    "scan": ("RamanScout scan", "scan_file", "read_scan"),
    "hdf5": ("NeXus NXraman", "nexus", "read_nexus"),
    "text": ("text table", "text_spectra", "read_text"),
    "wdf": ("Renishaw WDF", "vendors.wdf", "read_wdf"),
    "spe": ("Princeton Instruments SPE", "vendors.spe", "read_spe"),
    "spc": ("Galactic SPC", "vendors.spc", "read_spc"),
    "jcamp": ("JCAMP-DX", "vendors.jcamp", "read_jcamp"),
    "horiba_xml": ("Horiba LabSpec XML", "vendors.horiba_xml", "read_horiba_xml"),
    "wip": ("WITec project", "vendors.wip", "read_wip"),
    "mat": ("MATLAB", "vendors.mat", "read_mat"),
}
"""Title, module and function. Modules load on use, as some import large libraries."""
_WITH_ITEMS = ("wip", "mat", "spe", "jcamp")


def read(path: StrPath, *, laser_nm: float | None = None, item: int | None = None) -> Spectra:
    """Read spectra as measured: in acquisition order, on the file's own axis.

    ``laser_nm`` states the laser line, or overrides the file's, and converts an axis in nm
    to Raman shift. ``item`` picks, from 0, among the data sets of a file that holds
    several; ``metadata["items"]`` lists them.
    """
    path = Path(path)
    with reading_file(path):
        kind = identify(path)
        if kind == "workbook":
            raise InputError(WORKBOOK_REMEDY)
        if kind not in READERS:
            titles = ", ".join(title for title, _, _ in READERS.values())
            raise InputError(f"it is no file of spectra in a known format. Those are: {titles}.")
        if item and kind not in _WITH_ITEMS:
            raise InputError(f"it holds one data set, so there is no item {item}.")
        title, module, function = READERS[kind]
        reader = getattr(importlib.import_module(f"ramanscout.formats.{module}"), function)
        data = reader(path, item) if kind in _WITH_ITEMS else reader(path)
        _check(data)
        data.source = str(path)
        data.metadata.setdefault("format", title)
        return data if laser_nm is None else to_raman_shift(data, laser_nm)


def to_raman_shift(data: Spectra, laser_nm: float | None = None) -> Spectra:
    """The same spectra on an axis in cm-1. The laser line defaults to the file's."""
    laser_nm = data.laser_nm if laser_nm is None else laser_nm
    if laser_nm is not None and not 100 < laser_nm < 3000:
        raise InputError(f"a laser line of {laser_nm:g} nm is not credible. Give it in nm: 785.")
    if data.axis_unit == "cm-1":
        return replace(data, laser_nm=laser_nm)
    if data.axis_unit == "pixel":
        raise InputError("its axis is in detector pixels, with no wavelengths. Calibrate it first.")
    if laser_nm is None:
        raise InputError("its axis is in nm and it names no laser line. Give --laser-nm.")
    return replace(data, axis=raman_shift(data.axis, laser_nm), axis_unit="cm-1", laser_nm=laser_nm)


def _check(data: Spectra) -> None:
    """What every reader's result must satisfy."""
    n_spectra, n_bands = data.block.shape
    check_limit(n_bands, MAX_BANDS, "bands")
    if data.axis.shape != (n_bands,):
        raise InputError(
            f"its axis has {data.axis.size} values but its spectra have {n_bands} bands. "
            "Bands must be the last dimension."
        )
    if not np.isfinite(data.axis).all():
        raise InputError("its axis has values that are missing or not finite. Save it again.")
    if data.axis_unit not in get_args(AxisUnit):
        raise InputError(f"its axis unit is {data.axis_unit!r}. Use cm-1, nm or pixel.")
    for name in ("pixels", "positions_um", "labels", "groups", "exposure_s"):
        values = getattr(data, name)
        if np.ndim(values) and len(values) != n_spectra:
            raise InputError(f"it has {n_spectra} spectra but {len(values)} {name}. Give one each.")
    if data.shape is not None and data.pixels is not None:
        check_limit(data.shape[0] * data.shape[1], MAX_PIXELS, "pixels")
        if ((data.pixels < 0) | (data.pixels >= data.shape)).any():
            raise InputError(f"some of its pixels lie off its grid of {data.shape}. Save it again.")

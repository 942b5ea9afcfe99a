"""Write spectra as CSV that ``read`` opens again."""

from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ramanscout.formats.outputs import atomic_write
from ramanscout.formats.tables import csv_lines
from ramanscout.spectra.dataset import Spectra

_AXES = {"cm-1": "Raman shift (cm-1)", "nm": "Wavelength (nm)", "pixel": "Pixel"}


def write_spectra_csv(path: Path, data: Spectra) -> None:
    """One spectrum in two columns; more as rows, after their places and classes."""
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        if data.laser_nm:
            file.write(f"# laser_nm = {data.laser_nm:.7g}\r\n".encode())
        if len(data) == 1:
            pairs = zip(data.axis.tolist(), data.block[:][0], strict=True)
            file.write("".join(csv_lines([_AXES[data.axis_unit], "Intensity"], pairs)).encode())
            return
        columns = _described(data)
        starts = csv_lines(list(columns), zip(*columns.values(), strict=True))
        rows = (row for _, counts in data.chunks(256) for row in counts)
        for start, numbers in zip(starts, chain([data.axis], rows), strict=True):
            file.write(b"%b,%b\r\n" % (start.rstrip("\r\n").encode(), _joined(numbers)))


def _joined(numbers: NDArray[Any]) -> bytes:
    """The shortest decimals that give the same numbers. orjson finds them far the quickest."""
    native = np.ascontiguousarray(numbers, numbers.dtype.newbyteorder("="))
    return orjson.dumps(native, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].replace(b"null", b"nan")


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

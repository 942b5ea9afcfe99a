"""Renishaw WiRE's WDF: a chain of named blocks after a 512-byte header."""

import io
import re
import struct
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ramanscout.errors import InputError
from ramanscout.formats.blocks import file_rows
from ramanscout.formats.faults import require_bytes
from ramanscout.formats.grids import grid_by_position, raster_pixels
from ramanscout.formats.images import decode_image
from ramanscout.formats.vendors.common import credible_laser, spectral_axis
from ramanscout.spectra.dataset import Overview, Spectra

_AXIS_UNITS = {1: "1/cm", 2: "1/cm", 3: "nm", 4: "eV", 5: "um"}
_UM_PER_UNIT = {3: 1e-3, 5: 1.0, 8: 1e3, 9: 1e6}
_X, _Y, _Z = 3, 4, 5
_SCATTERED, _LINE = 1, 128  # flags of a map
_CORNER_TAG, _FIELD_TAG, _MAGNIFICATION_TAG = 0xFEA0, 0xFEA1, 0xFEA2


@dataclass
class _Blocks:
    file: BinaryIO
    spans: dict[bytes, tuple[int, int]]

    def body(self, name: bytes) -> bytes:
        start, size = self.spans.get(name, (0, 0))
        self.file.seek(start)
        return self.file.read(size)


def read_wdf(path: Path) -> Spectra:
    with path.open("rb") as file:
        header = file.read(512)
        if not header.startswith(b"WDF1"):
            raise InputError("it does not start as a Renishaw WDF file does. Check its format.")
        require_bytes(path, 512, "a WDF header")
        n_bands, n_planned, n_done, n_summed = struct.unpack_from("<IQQI", header, 60)
        blocks = _Blocks(file, _find_blocks(file, path))
        start, size = blocks.spans[b"DATA"]
        if n_done * n_bands * 4 > size:
            raise InputError(
                f"its header claims {n_done:,} spectra of {n_bands:,} bands, more than its "
                f"{size:,} bytes of data hold. Save or copy it again."
            )
        # Space is reserved for every planned spectrum; only the completed ones are real.
        block = file_rows(path, start, (n_done, n_bands), "<f4")
        listing = blocks.body(b"XLST")
        unit = _AXIS_UNITS.get(int.from_bytes(listing[4:8], "little"), "")
        data = Spectra(
            block, *spectral_axis(np.frombuffer(listing, "<f4", n_bands, 8), unit, "pixel")
        )
        data.positions_um = _positions(blocks.body(b"ORGN"), n_planned, n_done)
        data.overview = _overview(blocks.body(b"WHTL"))
        data.exposure_s = _exposure_s(blocks.body(b"WXDM"), n_summed)
        (laser_per_cm,) = struct.unpack_from("<f", header, 156)
        data.laser_nm = credible_laser(1e7 / laser_per_cm if laser_per_cm else None)
        title = header[240:400].split(b"\0")[0].decode(errors="replace")
        data.metadata = {"title": title, "accumulations": n_summed, "planned_spectra": n_planned}
        return _gridded(data, blocks.body(b"WMAP"), n_planned)


def _find_blocks(file: BinaryIO, path: Path) -> dict[bytes, tuple[int, int]]:
    spans: dict[bytes, tuple[int, int]] = {}
    offset = 512
    while head := file.read(16):
        if not head.strip(b"\0"):
            break
        require_bytes(path, offset + 16, "another block")
        name, size = struct.unpack("<4s4xQ", head)
        require_bytes(path, offset + size if size >= 16 else -1, f"a block named {name!r}")
        spans.setdefault(name, (offset + 16, size - 16))
        offset = file.seek(offset + size)
    if not {b"DATA", b"XLST"} <= spans.keys():
        raise InputError("it is truncated: its spectra or their axis are missing. Copy it again.")
    return spans


def _positions(origins: bytes, n_planned: int, n_done: int) -> NDArray[np.float64] | None:
    found = {}
    n_lists = int.from_bytes(origins[:4], "little")
    for index in range(n_lists):
        offset = 4 + index * (24 + 8 * n_planned)
        kind, unit = struct.unpack_from("<II", origins, offset)
        if (kind := kind & 0x7FFFFFFF) in (_X, _Y, _Z):
            values = np.frombuffer(origins, "<f8", n_done, offset + 24)
            found[kind] = values * _UM_PER_UNIT.get(unit, 1.0)
    if not found:
        return None
    kinds = (_X, _Y, _Z) if _Z in found else (_X, _Y)
    return np.column_stack([found.get(kind, np.zeros(n_done)) for kind in kinds])


def _gridded(data: Spectra, area: bytes, n_planned: int) -> Spectra:
    """Place spectra on the planned grid by their stage positions."""
    if not area or data.positions_um is None:
        return grid_by_position(data)
    flags, x0, y0, _, dx, dy, _, nx, ny, nz = struct.unpack_from("<I4x6f3I", area)
    if flags & _LINE and not flags & _SCATTERED and (step := float(np.hypot(dx, dy))):
        pixels = raster_pixels((1, len(data)))
        return replace(data, shape=(1, n_planned), pixels=pixels, pixel_size_um=(step, step))
    if flags & _SCATTERED or nz > 1 or nx * ny < 2:
        return grid_by_position(data)
    counts, steps = np.array([ny, nx]), np.array([dy or dx or 1, dx or dy or 1])
    exact = (data.positions_um[:, 1::-1] - (y0, x0)) / steps
    pixels = np.rint(np.nan_to_num(exact, nan=-1)).clip(-1, counts).astype(np.int64)
    on_plan = ((pixels >= 0) & (pixels < counts)).all()
    if not on_plan or len(np.unique(pixels[:, 0] * nx + pixels[:, 1])) < len(data):
        return grid_by_position(data)
    pixels = np.where(steps < 0, counts - 1 - pixels, pixels)
    down, across = (float(f"{abs(step):.6g}") for step in steps)
    return replace(data, shape=(ny, nx), pixels=pixels, pixel_size_um=(down, across))


def _overview(jpeg: bytes) -> Overview | None:
    """The image's corner is in stage coordinates, but its field is before magnification."""
    try:
        image = decode_image(io.BytesIO(jpeg))
    except OSError:
        return None  # absent or damaged, which is no reason to withhold the spectra
    tags = Image.open(io.BytesIO(jpeg)).getexif()
    if not all(tags.get(tag) for tag in (_CORNER_TAG, _FIELD_TAG, _MAGNIFICATION_TAG)):
        return Overview(image)
    left, top = map(float, tags[_CORNER_TAG])
    width, height = (float(side) / float(tags[_MAGNIFICATION_TAG]) for side in tags[_FIELD_TAG])
    return Overview(image, (left, left + width, top, top + height))


def _exposure_s(properties: bytes, n_summed: int) -> float | None:
    """A property's name is bound to a two-byte key, and an earlier item gives it in ms."""
    name_at = properties.rfind(b"\x0d\0\0\0Exposure Time")
    if name_at < 4:
        return None
    item = b"i\0" + properties[name_at - 2 : name_at]
    values = re.findall(re.escape(item) + b"(.{4})", properties[:name_at][-20_000:], re.DOTALL)
    return int.from_bytes(values[-1], "little") / 1000 * max(n_summed, 1) if values else None

"""Galactic's SPC (GRAMS), in its new format of either byte order and its old one."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.blocks import file_rows, scattered_rows
from ramanscout.formats.faults import require_bytes
from ramanscout.formats.grids import raster_pixels
from ramanscout.formats.vendors.common import laser_in, number_in, settings, spectral_axis
from ramanscout.spectra.dataset import Block, Spectra

_SHORT, _MANY, _LABELLED, _OWN_AXES, _LISTED_AXIS = 0x01, 0x04, 0x20, 0x40, 0x80
_LITTLE, _BIG, _OLD = 0x4B, 0x4C, 0x4D
_FLOATING = -128
"""The exponent that stands for IEEE floats."""
_SUBHEADER = 32
_UNITS = {1: "1/cm", 2: "um", 3: "nm", 13: "1/cm", 14: "eV"}


@dataclass(frozen=True)
class _Header:
    order: str
    flags: int
    exponent: int
    n_bands: int
    first: float
    last: float
    n_spectra: int
    unit: str
    start: int
    old: bool = False
    log_at: int = 0
    n_planes: int = 0

    @property
    def item_bytes(self) -> int:
        return 2 if self.flags & _SHORT and self.exponent != _FLOATING else 4


def read_spc(path: Path) -> Spectra:
    header = _header(path)
    read_spectra = _with_own_axes if header.flags & _OWN_AXES else _on_one_axis
    block, axis = read_spectra(path, header)
    log = _log(path, header)
    data = Spectra(block, *spectral_axis(axis, header.unit, "pixel"), laser_nm=laser_in(log))
    exposure_ms = number_in(log, "exposure_(time|length)")
    data.exposure_s = exposure_ms / 1000 if exposure_ms else number_in(log, r"acq\. time \(s\)")
    data.metadata = {"settings": log}
    if 1 < header.n_planes < len(data) and not len(data) % header.n_planes:
        data.shape = (header.n_planes, len(data) // header.n_planes)
        data.pixels = raster_pixels(data.shape)
    return data


def _header(path: Path) -> _Header:
    with path.open("rb") as file:
        raw = file.read(512)
    if len(raw) < 2 or raw[1] not in (_LITTLE, _BIG, _OLD):
        raise InputError(
            "it is not a Galactic (GRAMS) SPC file; other makers use the same suffix. "
            "Export it as GRAMS SPC or as text."
        )
    require_bytes(path, 256 if raw[1] == _OLD else 512, "to be SPC")
    if raw[1] == _OLD:
        flags, exponent, n_bands, first, last, unit = struct.unpack_from("<BxhfffB", raw)
        each = _SUBHEADER + int(n_bands) * (2 if flags & _SHORT else 4)
        n_spectra = max((path.stat().st_size - 224) // each, 1) if flags & _MANY else 1
        label = _UNITS.get(unit, "")
        return _Header("<", flags, exponent, int(n_bands), first, last, n_spectra, label, 224, True)
    order = "<" if raw[1] == _LITTLE else ">"
    flags, exponent, n_bands, first, last, n_spectra, unit = struct.unpack_from(
        f"{order}B2xbIddIB", raw
    )
    label = raw[218:248].split(b"\0")[0].decode("cp1252", "replace") if flags & _LABELLED else ""
    log_at, n_planes = struct.unpack_from(f"{order}I64xI", raw, 248)
    return _Header(
        order, flags, exponent, n_bands, first, last, max(n_spectra, 1),
        _UNITS.get(unit, label), 512, False, log_at, n_planes,
    )  # fmt: skip


def _on_one_axis(path: Path, header: _Header) -> tuple[Block, NDArray[Any]]:
    listed = bool(header.flags & _LISTED_AXIS)
    start = header.start + 4 * header.n_bands * listed
    stride = _SUBHEADER + header.n_bands * header.item_bytes
    shape = (header.n_spectra, header.n_bands)
    require_bytes(path, start + shape[0] * stride, f"{shape[0]:,} spectra of {shape[1]:,} bands")
    if header.exponent == _FLOATING:
        block = file_rows(path, start + _SUBHEADER, shape, f"{header.order}f4", stride)
    else:
        exponents = file_rows(path, start + 1, (shape[0], 1), "i1", stride)[:]
        stored = f"{header.order}i{header.item_bytes}"
        block = _scaled(
            file_rows(path, start + _SUBHEADER, shape, stored, stride)[:], exponents, header
        )
    if listed:
        return block, np.fromfile(path, f"{header.order}f4", header.n_bands, offset=header.start)
    return block, np.linspace(header.first, header.last, header.n_bands)


def _scaled(stored: NDArray[Any], exponents: NDArray[Any], header: _Header) -> NDArray[Any]:
    """Fixed-point counts. Each spectrum of a multiple file has its own exponent."""
    if header.old and stored.itemsize == 4:  # the more significant word comes first
        stored = np.ascontiguousarray(stored.view("<u2").reshape(-1, 2)[:, ::-1]).view("<i4")
        stored = stored.reshape(len(exponents), -1)
    powers = exponents.astype(float) if header.flags & _MANY else np.full((1, 1), header.exponent)
    counts = stored * 2.0 ** (powers - 8 * stored.itemsize)
    if stored.itemsize == 4 and (powers == _FLOATING).any():
        return np.where(powers == _FLOATING, stored.view(np.float32), counts)
    return counts


def _with_own_axes(path: Path, header: _Header) -> tuple[Block, NDArray[Any]]:
    """Each spectrum carries an axis. They can form one set only if all are the same."""
    require_bytes(path, 512 + _SUBHEADER, "a spectrum")
    n_bands = int(np.fromfile(path, f"{header.order}u4", 1, offset=512 + 16)[0])
    stride = _SUBHEADER + n_bands * (4 + header.item_bytes)
    starts = 512 + stride * np.arange(min(header.n_spectra, path.stat().st_size // stride))
    differ = "its spectra have different axes, or it is truncated. Export each as its own file."
    if len(starts) < header.n_spectra or starts[-1] + stride > path.stat().st_size or not n_bands:
        raise InputError(differ)
    axes = scattered_rows(path, starts + _SUBHEADER, n_bands, f"{header.order}f4")[:]
    if (axes != axes[0]).any():
        raise InputError(differ)
    floating = header.exponent == _FLOATING
    dtype = header.order + ("f4" if floating else f"i{header.item_bytes}")
    first = 512 + _SUBHEADER + 4 * n_bands
    stored = file_rows(path, first, (header.n_spectra, n_bands), dtype, stride)
    if floating:
        return stored, axes[0]
    exponents = file_rows(path, 513, (header.n_spectra, 1), "i1", stride)[:]
    return _scaled(stored[:], exponents, header), axes[0]


def _log(path: Path, header: _Header) -> dict[str, str]:
    if not 0 < header.log_at <= path.stat().st_size - 64:
        return {}
    with path.open("rb") as file:
        file.seek(header.log_at)
        file.seek(header.log_at + struct.unpack(f"{header.order}8xI", file.read(12))[0])
        return settings(file.read(100_000).decode("cp1252", "replace").splitlines())

"""WITec's project (WIP) and data (WID) files.

witio interprets the calibrations. It would load every array of a project on trust, so the
tree of tags is walked here, with bounds checked and large arrays left on disk.
"""

import io
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import witio
from numpy.typing import NDArray
from PIL import Image
from witio import tag as tags

from ramanscout.errors import InputError
from ramanscout.formats.blocks import scattered_rows
from ramanscout.formats.faults import require_within
from ramanscout.formats.grids import raster_pixels, warp
from ramanscout.formats.images import decode_image
from ramanscout.formats.limits import MAX_SPECTRA, check_limit
from ramanscout.formats.vendors.common import choose_item, credible_laser, spectral_axis
from ramanscout.spectra.dataset import AxisUnit, Overview, Spectra

_TYPES = {1: "<i8", 2: "<i4", 3: "<i2", 4: "i1", 5: "<u4", 6: "<u2", 7: "u1", 9: "<f4", 10: "<f8"}
_TAG_TYPES = {2: "<f8", 3: "<f4", 4: "<i8", 5: "<i4", 6: "<u2", 8: "?"}
_RELATIVE_WAVENUMBER = "rel. 1/cm"
_Entry = Any
"""A ``witio.WitData``. Its tags are untyped, and a missing one is reported as damage."""


@dataclass(frozen=True)
class _Span:
    """Stands in a tag for the bytes of an array."""

    start: int
    size: int


def read_wip(path: Path, item: int | None) -> Spectra:
    with path.open("rb") as file:
        magic = file.read(8)
        if magic not in tags.MAGIC_STRINGS:
            raise InputError("it does not start as a WITec project does. Check its format.")
        project = witio.WitProject(magic, _read_tag(file, path.stat().st_size))
    graphs = project.find(class_name="TDGraph")
    graphs = [graph for graph in graphs if _is_spectral(graph)] or graphs
    names = [str(graph.caption) for graph in graphs]
    graph = graphs[choose_item(names, item)]
    data = _spectra(path, graph)
    data.metadata = {"title": graph.caption} | ({"items": names} if len(names) > 1 else {})
    data.exposure_s = graph.measurement_metadata.get("integration_time_s")
    if interpretation := _linked(graph, "XInterpretationID"):
        line = interpretation.payload and interpretation.payload.find("ExcitationWaveLength")
        data.laser_nm = credible_laser(line.scalar() if line else None)
    if data.positions_um is not None:
        data.overview = _overview(path, project, data.positions_um.mean(axis=0))
    return data


def _read_tag(file: BinaryIO, size: int) -> witio.WitTag:
    (n_letters,) = struct.unpack("<I", file.read(4))
    require_within(size, file.tell() + n_letters + 20, "another tag")
    name = file.read(n_letters).decode("cp1252", "replace")
    kind, start, end = struct.unpack("<IQQ", file.read(20))
    require_within(size, end if file.tell() == start <= end else -1, f"a tag named {name[:40]!r}")
    if kind == tags.TYPE_TREE:
        children = []
        while file.tell() < end:
            children.append(_read_tag(file, size))
        return witio.WitTag(name, kind, children=children)
    if name in ("Data", "StreamData"):
        file.seek(end)
        return witio.WitTag(name, kind, _Span(start, end - start))
    raw = file.read(end - start)
    if kind == tags.TYPE_STRING:
        first = raw[4 : 4 + int.from_bytes(raw[:4], "little")]
        return witio.WitTag(name, kind, first.decode("cp1252", "replace"))
    return witio.WitTag(name, kind, np.frombuffer(raw, _TAG_TYPES.get(kind, "u1")))


def _linked(entry: _Entry, name: str) -> _Entry:
    link = entry.payload.find(name)
    return entry.project.find_by_id(link.scalar()) if link else None


def _is_spectral(graph: _Entry) -> bool:
    """Histograms and cross-sections are graphs too."""
    links = (_linked(graph, name) for name in ("XTransformationID", "XInterpretationID"))
    return any(link and link.class_name.startswith("TDSpectral") for link in links)


def _spectra(path: Path, graph: _Entry) -> Spectra:
    payload = graph.payload
    cols, rows, n_bands = (payload[name].scalar() for name in ("SizeX", "SizeY", "SizeGraph"))
    dtype = np.dtype(_TYPES[payload["GraphData"]["DataType"].scalar()])
    span, row_bytes = payload["GraphData"]["Data"].data, n_bands * dtype.itemsize
    if min(rows, cols, n_bands) < 1 or rows * cols * row_bytes > span.size:
        raise InputError(
            f"its header claims {rows} x {cols} spectra of {n_bands} bands, which its "
            f"{span.size:,} bytes of data do not hold. Save it again."
        )
    check_limit(rows * cols, MAX_SPECTRA, "spectra")
    pixels = raster_pixels((rows, cols))
    # The lines that an interrupted scan never reached are stored as zeros.
    if (valid := payload.find("LineValid")) and len(valid.data) == rows and valid.data.any():
        pixels = pixels[valid.data[pixels[:, 0]].astype(bool)]
    by_row = (inverted := payload.find("DataFieldInverted")) and inverted.scalar()
    stored = pixels @ ((cols, 1) if by_row else (1, rows))
    data = Spectra(
        scattered_rows(path, span.start + stored * row_bytes, n_bands, dtype), *_axis(graph)
    )
    to_stage = _to_stage(graph)
    if to_stage is not None:
        data.positions_um = (pixels[:, ::-1] + 0.5) @ to_stage[:, :2].T + to_stage[:, 2]
        across, down = np.hypot(*to_stage[:, :2]).round(9).tolist()
        data.pixel_size_um = (down if rows > 1 and down else across, across) if across else None
    if rows > 1 or (cols > 1 and data.pixel_size_um):
        data.shape, data.pixels = (rows, cols), pixels
    return data


def _axis(graph: _Entry) -> tuple[NDArray[np.float64], AxisUnit]:
    try:
        values, unit = graph.x_axis()
        if unit != _RELATIVE_WAVENUMBER and _is_spectral(graph):
            values, unit = graph.x_axis("nm")
    except NotImplementedError as error:
        raise InputError(
            f"its calibration is of a new kind ({error}). Export it as text."
        ) from None
    return spectral_axis(values, unit, "pixel")


def _to_stage(entry: _Entry) -> NDArray[np.float64] | None:
    """[2, 3] from x, y in pixels, counted from the first one's corner, to micrometres."""
    space = _linked(entry, "SpaceTransformationID")
    if not space or space.class_name != "TDSpaceTransformation":
        return None
    x, y, corner = space.apply_space_transform(np.diag([1.0, 1.0, 0.0]))[0][:, :2]
    return np.column_stack([x - corner, y - corner, corner])


def _overview(
    path: Path, project: witio.WitProject, centre: NDArray[np.float64]
) -> Overview | None:
    """The most detailed camera image that shows the map, turned square to the stage."""
    showing: list[tuple[float, int, _Entry, NDArray[np.float64]]] = []
    for bitmap in project.find(class_name="TDBitmap"):
        to_stage = _to_stage(bitmap)
        if to_stage is not None and (area := abs(np.linalg.det(to_stage[:, :2]))):
            showing.append((area, len(showing), bitmap, to_stage))
    for _, _, bitmap, to_stage in sorted(showing):
        image = _bitmap(path, bitmap)
        to_image = np.linalg.inv(to_stage[:, :2])
        size, spot = np.array(image.size), to_image @ (centre - to_stage[:, 2])
        if ((spot >= 0) & (spot <= size)).all():
            step = np.copysign(np.hypot(*to_stage[:, :2]), to_stage.diagonal())
            corner = to_stage @ (*size / 2, 1) - step * size / 2
            affine = np.column_stack([to_image * step, to_image @ (corner - to_stage[:, 2])])
            (left, top), (right, bottom) = corner.tolist(), (corner + step * size).tolist()
            return Overview(
                warp(image, image.size, affine, smooth=False), (left, right, top, bottom)
            )
    return None


def _bitmap(path: Path, bitmap: _Entry) -> Image.Image:
    """Newer projects store rows of R, G, B and a spare byte; older ones embed a BMP file."""
    rows = bitmap.payload.path("BitmapData", "Data")
    span = (rows or bitmap.tag["TDStream"]["StreamData"]).data
    stored = np.fromfile(path, "u1", span.size, offset=span.start).tobytes()
    if rows is None:
        return Image.fromarray(decode_image(io.BytesIO(stored)))
    size = bitmap.payload["SizeX"].scalar(), bitmap.payload["SizeY"].scalar()
    check_limit(size[0] * size[1], span.size // 4, "pixels in its camera image")
    return Image.frombytes("RGB", size, stored, "raw", "RGBX")

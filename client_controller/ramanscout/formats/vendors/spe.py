"""Princeton Instruments' SPE: version 2 from WinSpec, and 3, with XML, from LightField.

Each row of each frame is one spectrum.
"""

import struct
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.blocks import file_rows, scattered_rows
from ramanscout.formats.faults import require_bytes
from ramanscout.formats.limits import MAX_SPECTRA, check_limit
from ramanscout.formats.vendors.common import choose_item, credible_laser, parse_xml
from ramanscout.spectra.dataset import AxisUnit, Spectra

_HEADER_BYTES = 4100
_TYPES = {0: "<f4", 1: "<i4", 2: "<i2", 3: "<u2", 5: "<f8", 6: "u1", 8: "<u4"}
_PIXEL_FORMATS = {
    "MonochromeUnsigned16": "<u2",
    "MonochromeUnsigned32": "<u4",
    "MonochromeFloating32": "<f4",
}


def read_spe(path: Path, item: int | None) -> Spectra:
    require_bytes(path, _HEADER_BYTES, "to be SPE")
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
        if not 3 <= _field(header, "f", 1992) < 4:
            return _version_2(path, header, item)
        footer_at = _field(header, "Q", 678)
        require_bytes(path, footer_at + 1, "an XML footer")
        if footer_at < _HEADER_BYTES:
            return _without_footer(path, header, item)
        file.seek(footer_at)
        return _version_3(path, parse_xml(file.read()), footer_at, item)


def _field(header: bytes, kind: str, offset: int) -> Any:
    return struct.unpack_from(f"<{kind}", header, offset)[0]


def _version_2(path: Path, header: bytes, item: int | None) -> Spectra:
    width, height = _field(header, "H", 42), _field(header, "H", 656)
    n_frames, dtype = _field(header, "i", 1446), _TYPES.get(_field(header, "h", 108))
    if dtype is None:
        raise InputError("its header names no data type of SPE. Check that it is an SPE file.")
    block = file_rows(path, _HEADER_BYTES, (n_frames * height, width), dtype)
    n_summed = max(_field(header, "I", 1422) or _field(header, "i", 668), 1)
    exposure_s = _field(header, "f", 10) * n_summed
    terms, order = struct.unpack_from("<6d", header, 3263), header[3101]
    readings = {"axis from all stored terms": terms}
    metadata: dict[str, Any] = {"frames": n_frames, "rows_per_frame": height}
    if order and any(terms[order + 1 :]):
        readings[f"axis from the terms up to order {order}"] = terms[: order + 1]
        metadata["items"] = list(readings)
        metadata["notice"] = (
            f"The header states a calibration of order {order} but stores higher terms, which "
            "may be left from an earlier one. Check both items' axes against a known band."
        )
    terms = list(readings.values())[choose_item(list(readings), item)]
    return Spectra(
        block,
        *_polynomial_axis(terms if header[3098] else (0, 1), width),
        exposure_s=float(f"{exposure_s:.6g}") if 0 < exposure_s < np.inf else None,
        laser_nm=credible_laser(_field(header, "d", 3311)),
        saturation=65535 if dtype == "<u2" else None,
        metadata=metadata,
    )


def _without_footer(path: Path, header: bytes, item: int | None) -> Spectra:
    """Version 3 keeps the older header's sizes, but only its footer tells of padding."""
    data = _version_2(path, header, item)
    if _HEADER_BYTES + len(data) * data.block[:1].nbytes != path.stat().st_size:
        raise InputError(
            "its XML footer is missing, so its frames cannot be placed. Save it again."
        )
    return data


def _polynomial_axis(terms: tuple[float, ...], width: int) -> tuple[NDArray[np.float64], AxisUnit]:
    pixels = np.arange(1.0, width + 1)  # WinSpec counts from 1
    axis = np.polynomial.polynomial.polyval(pixels, terms)
    if not any(terms[1:]) or np.array_equal(axis, pixels):
        return pixels, "pixel"
    return axis, "nm"


def _version_3(path: Path, root: Element, footer_at: int, item: int | None) -> Spectra:
    frame = root.find("{*}DataFormat//{*}DataBlock[@type='Frame']")
    if frame is None or frame.get("pixelFormat") not in _PIXEL_FORMATS:
        raise InputError("its XML footer describes no frames of a known pixel format.")
    dtype = np.dtype(_PIXEL_FORMATS[frame.attrib["pixelFormat"]])
    n_frames, stride = int(frame.attrib["count"]), int(frame.attrib["stride"])
    regions = frame.findall("{*}DataBlock[@type='Region']")
    sizes = [(int(region.attrib["height"]), int(region.attrib["width"])) for region in regions]
    names = [f"region of {height} x {width}" for height, width in sizes]
    chosen = choose_item(names, item)
    starts = np.cumsum([0] + [int(region.attrib["stride"]) for region in regions]).tolist()
    ends = [at + h * w * dtype.itemsize for at, (h, w) in zip(starts, sizes, strict=False)]
    last_byte = _HEADER_BYTES + (n_frames - 1) * stride + max(ends)
    if min(n_frames, *np.ravel(sizes)) < 1 or max(ends) > stride or last_byte > footer_at:
        raise InputError(f"it claims {n_frames:,} frames that its data do not hold. Save it again.")
    axes = [
        _region_axis(root, region, size[1]) for region, size in zip(regions, sizes, strict=True)
    ]
    # Regions on one axis are fibres of one exposure, so they are read together unless one is named.
    together = item is None and all(np.array_equal(axis, axes[0][0]) for axis, _ in axes)
    width = sizes[chosen][1]
    within = np.concatenate([
        starts[index] + np.arange(sizes[index][0]) * width * dtype.itemsize
        for index in (range(len(regions)) if together else [chosen])
    ])  # fmt: skip
    check_limit(n_frames * len(within), MAX_SPECTRA, "spectra")
    if len(within) == 1:
        block = file_rows(path, _HEADER_BYTES + int(within[0]), (n_frames, width), dtype, stride)
    else:  # Metadata after each frame makes the stride exceed its size.
        offsets = _HEADER_BYTES + np.add.outer(np.arange(n_frames) * stride, within).ravel()
        block = scattered_rows(path, offsets, width, dtype)
    data = Spectra(block, *axes[chosen], exposure_s=_exposure_s(root), laser_nm=_laser_nm(root))
    data.saturation = 65535 if dtype == np.uint16 else None
    data.metadata = {"frames": n_frames, "rows_per_frame": len(within)}
    if not together and len(names) > 1:
        data.metadata["items"] = names
    return data


def _region_axis(
    root: Element, region: Element, width: int
) -> tuple[NDArray[np.float64], AxisUnit]:
    listed = root.find("{*}Calibrations/{*}WavelengthMapping/{*}Wavelength")
    paired = root.find("{*}Calibrations/{*}WavelengthMapping/{*}WavelengthError")
    if listed is not None and listed.text:
        axis = np.array(listed.text.split(","), float)
    elif paired is not None and paired.text:
        axis = np.array([pair.split(",")[0] for pair in paired.text.split()], float)
    else:
        return np.arange(1.0, width + 1), "pixel"
    if len(axis) == width:
        return axis, "nm"
    for mapping in root.iterfind("{*}Calibrations/{*}SensorMapping"):
        if mapping.get("id") in region.get("calibrations", mapping.get("id", "")).split(","):
            first, binning = int(mapping.get("x", 0)), int(mapping.get("xBinning", 1))
            return axis[first : first + width * binning].reshape(width, binning).mean(axis=1), "nm"
    raise InputError(f"it lists {len(axis)} wavelengths for {width} columns. Save it again.")


def _exposure_s(root: Element) -> float | None:
    exposure_ms = root.findtext(".//{*}ShutterTiming/{*}ExposureTime")
    if not exposure_ms:
        return None
    summed = root.findtext(".//{*}FrameCombination/{*}Method") == "Sum"
    n_summed = int(root.findtext(".//{*}FramesCombined") or 1) if summed else 1
    return round(float(exposure_ms) / 1000 * n_summed, 9)


def _laser_nm(root: Element) -> float | None:
    """A setting marked irrelevant is LightField's default, not the laser that was used."""
    mapping = root.find("{*}Calibrations/{*}WavelengthMapping[@laserLine]")
    if mapping is not None:
        return credible_laser(float(mapping.attrib["laserLine"]))
    line = root.find(".//{*}WavelengthLaserLine")
    in_use = line is not None and line.get("relevance") != "False"
    return credible_laser(float(line.text or 0)) if line is not None and in_use else None

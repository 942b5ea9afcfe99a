"""Small files in the makers' formats, written from the formats' layouts."""

import io
import struct

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import IFDRational
from witio import WitTag
from witio.tag import write_bytes


def wdf(path, counts, xy=None, *, area=None, planned=None, axis=None, picture=None):
    """``area`` is flags, x0, y0, dx, dy, nx, ny. ``picture`` is image, corner, size in µm."""
    n_done, n_bands = counts.shape
    planned = planned or n_done
    axis = np.linspace(1800, 400, n_bands) if axis is None else axis
    header = bytearray(512)
    struct.pack_into("<4sIQ", header, 0, b"WDF1", 1, 512)
    struct.pack_into("<IQQ4I", header, 60, n_bands, planned, n_done, 1, 1, n_bands, 2)
    struct.pack_into("<f", header, 156, 1e7 / 785)
    blocks = {
        b"DATA": counts.astype("<f4").tobytes().ljust(4 * planned * n_bands, b"\0"),
        b"YLST": struct.pack("<IIf", 4, 16, 0),
        b"XLST": struct.pack("<II", 1, 1) + axis.astype("<f4").tobytes(),
    }
    if xy is not None:
        blocks[b"ORGN"] = struct.pack("<I", 2) + b"".join(
            struct.pack("<II16s", 0x80000003 + index, 5, b"")
            + np.asarray(xy, "<f8")[:, index].tobytes().ljust(8 * planned, b"\0")
            for index in range(2)
        )
    if area:
        flags, x0, y0, dx, dy, nx, ny = area
        blocks[b"WMAP"] = struct.pack("<II6f4I", flags, 0, x0, y0, 0, dx, dy, 1, nx, ny, 1, 0)
    if picture:
        blocks[b"WHTL"] = _jpeg(*picture)
    chain = (struct.pack("<4sIQ", name, 0, len(body) + 16) + body for name, body in blocks.items())
    path.write_bytes(header + b"".join(chain))
    return path


def _jpeg(image, corner_um, size_um, magnification=20):
    tags = Image.Exif()
    tags[0xFEA0] = tuple(map(IFDRational, corner_um))
    tags[0xFEA1] = tuple(IFDRational(side * magnification) for side in size_um)
    tags[0xFEA2] = IFDRational(magnification)
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "JPEG", exif=tags, quality=95)
    return buffer.getvalue()


def spe2(path, frames, terms=(800, 0.2), order=None):
    """``frames`` is uint16 [frames, rows, columns]."""
    header = bytearray(4100)
    order = len(terms) - 1 if order is None else order
    fields = [
        ("f", 10, 0.5), ("H", 42, frames.shape[2]), ("H", 656, frames.shape[1]), ("h", 108, 3),
        ("i", 1446, len(frames)), ("f", 1992, 2.5), ("B", 3098, 1), ("B", 3101, order),
    ]  # fmt: skip
    for kind, offset, value in fields:
        struct.pack_into(f"<{kind}", header, offset, value)
    struct.pack_into(f"<{len(terms)}d", header, 3263, *terms)
    path.write_bytes(header + frames.astype("<u2").tobytes())
    return path


def spe3(path, regions, wavelengths, *, padding=0, with_errors=False):
    """Each region is uint16 [frames, rows, columns], its first sensor column and its binning."""
    n_frames = len(regions[0][0])
    body = b"".join(
        b"".join(counts[frame].astype("<u2").tobytes() for counts, _, _ in regions)
        + b"\xff" * padding
        for frame in range(n_frames)
    )
    blocks = mappings = ""
    for index, (counts, first, binning) in enumerate(regions, 2):
        _, height, width = counts.shape
        blocks += (
            f'<DataBlock type="Region" calibrations="{index}" width="{width}" height="{height}" '
            f'stride="{2 * height * width}"/>'
        )
        mappings += f'<SensorMapping id="{index}" x="{first}" xBinning="{binning}"/>'
    listed = f"<Wavelength>{','.join(map(str, wavelengths))}</Wavelength>"
    if with_errors:
        listed = f"<WavelengthError>{' '.join(f'{w},0.1' for w in wavelengths)}</WavelengthError>"
    footer = (
        '<SpeFormat xmlns="http://www.princetoninstruments.com/spe/2009"><DataFormat>'
        f'<DataBlock type="Frame" count="{n_frames}" stride="{len(body) // n_frames}" '
        f'pixelFormat="MonochromeUnsigned16">{blocks}</DataBlock></DataFormat><Calibrations>'
        f'<WavelengthMapping id="1">{listed}</WavelengthMapping>{mappings}'
        "</Calibrations></SpeFormat>"
    )
    header = bytearray(4100)
    struct.pack_into("<Q", header, 678, 4100 + len(body))
    struct.pack_into("<f", header, 1992, 3.0)
    path.write_bytes(header + body + footer.encode())
    return path


def spc(path, counts, *, stored="f4", order="<", exponent=20, axes=None):
    """On an axis from 100 to 200: ``axes`` is None for even steps, "listed" or "own"."""
    n_spectra, n_bands = counts.shape
    flags = 4 * (n_spectra > 1) | (stored == "i2") | {None: 0, "listed": 0x80, "own": 0xC0}[axes]
    exponent = -128 if stored == "f4" else exponent
    version = 0x4B if order == "<" else 0x4C
    fields = flags, version, exponent, n_bands * (axes != "own"), 100, 200, n_spectra, 13
    content = struct.pack(f"{order}BBxbIddIB", *fields).ljust(512, b"\0")
    axis = np.linspace(100, 200, n_bands).astype(f"{order}f4").tobytes()
    scale = 1 if stored == "f4" else 2.0 ** (8 * int(stored[1]) - exponent)
    subheader = struct.pack(f"{order}xb14xI12x", exponent, n_bands) + axis * (axes == "own")
    spectra = (subheader + (row * scale).astype(order + stored).tobytes() for row in counts)
    path.write_bytes(content + axis * (axes == "listed") + b"".join(spectra))
    return path


def old_spc(path, counts, exponent=20):
    header = struct.pack("<BBhfffB", 0, 0x4D, exponent, len(counts), 100, 200, 13).ljust(256, b"\0")
    words = (counts * 2.0 ** (32 - exponent)).astype("<i4").view("<u2").reshape(-1, 2)
    path.write_bytes(header + words[:, ::-1].tobytes())
    return path


def wip(path, *cubes, n_valid=None, by_row=False):
    """Each cube is a graph of [rows, cols, bands], with pixels 2 µm wide and 3 µm high."""
    view = {
        "ModelOrigin": np.zeros(3), "WorldOrigin": np.array([10.0, 20, 0]),
        "Scale": np.diag([2.0, -3, 1]).ravel(), "Rotation": np.eye(3).ravel(),
    }  # fmt: skip
    entries = [
        ("TDSpaceTransformation", {"ViewPort3D": view}),
        (
            "TDSpectralTransformation",
            {"SpectralTransformationType": 0, "Polynom": np.array([800.0, 1])},
        ),
    ]
    for cube in cubes:
        rows, cols, n_bands = cube.shape
        stored = (cube if by_row else cube.transpose(1, 0, 2)).astype("<f4").tobytes()
        graph = {
            "SizeX": cols, "SizeY": rows, "SizeGraph": n_bands, "SpaceTransformationID": 1,
            "XTransformationID": 2, "DataFieldInverted": np.array([by_row]),
            "LineValid": np.arange(rows) < (n_valid or rows),
            "GraphData": {"DataType": 9, "Data": np.frombuffer(stored, "u1")},
        }  # fmt: skip
        entries.append(("TDGraph", graph))
    data = {"NumberOfData": len(entries)}
    for index, (kind, fields) in enumerate(entries):
        data[f"DataClassName {index}"] = kind
        data[f"Data {index}"] = {
            "TData": {"ID": index + 1, "Caption": f"no. {index}"},
            kind: fields,
        }
    path.write_bytes(write_bytes(b"WIT_PR06", _tag("WITec Project", {"Version": 7, "Data": data})))
    return path


def _tag(name, value):
    if isinstance(value, dict):
        return WitTag(name, 0, children=[_tag(*item) for item in value.items()])
    if isinstance(value, str):
        return WitTag(name, 9, value)
    value = np.atleast_1d(value)
    return WitTag(name, {"f": 2, "i": 5, "u": 7, "b": 8}[value.dtype.kind], value)

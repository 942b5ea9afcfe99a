"""Read micrographs and masks; write class images."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from ramanscout.errors import InputError
from ramanscout.formats.faults import reading_file
from ramanscout.formats.identify import identify
from ramanscout.formats.limits import MAX_PIXELS, check_limit
from ramanscout.formats.numpy_files import load_array
from ramanscout.formats.outputs import SOFTWARE, StrPath, atomic_write

_TIFF_STARTS = (b"II", b"MM")
_CLASSIC_TIFF_BYTES = 2**32 - 2**25


def read_image(path: StrPath, *, key: str = "image", alpha: bool = False) -> NDArray[Any]:
    """[height, width] or [height, width, 3] from PNG, JPEG, BMP, TIFF, NPY or NPZ.

    ``key`` names the array wanted from an NPZ file. ``alpha`` keeps a fourth channel.
    """
    path = Path(path)
    with reading_file(path):
        if identify(path) in ("npy", "npz"):
            image = load_array(path, (key, "image", "guide", "mask", "labels"))
        else:
            image = _read_tiff(path) if _is_tiff(path) else decode_image(path, alpha=alpha)
        if image.ndim == 3 and image.shape[0] == 1 and image.shape[2] not in (3, 4):
            image = image[0]
        in_colour = image.ndim == 3 and image.shape[2] in (3, 4)
        if not (image.ndim == 2 or in_colour) or image.dtype.kind not in "biuf" or not image.size:
            raise InputError(f"it holds {image.dtype} of {image.shape}. Give a grey or RGB image.")
    return image[..., :3] if in_colour and not alpha else image


def read_grey(path: StrPath, key: str) -> NDArray[np.float64]:
    return np.atleast_3d(read_image(path, key=key)).mean(axis=2)


def as_bytes(image: NDArray[Any]) -> NDArray[np.uint8]:
    """An image to show. Any other type of number is stretched over 0 to 255."""
    if image.dtype == np.uint8:
        return image
    from skimage.exposure import rescale_intensity

    return rescale_intensity(np.nan_to_num(image.astype(np.float32)), out_range=np.uint8)


def decode_image(source: Any, *, alpha: bool = False) -> NDArray[Any]:
    """The pixels of a path or binary stream that Pillow can open."""
    try:
        opened = Image.open(source)
    except Image.DecompressionBombError as error:
        raise InputError(f"the image is too large. Export it smaller. {error}") from None
    with opened as image:
        check_limit(image.width * image.height, MAX_PIXELS, "pixels")
        grey = len(image.getbands()) == 1 and image.mode != "P"
        return np.array(image if grey else image.convert("RGBA" if alpha else "RGB"))


def image_software(path: Path) -> str:
    """The program that an image names as its writer; empty if none."""
    try:
        if _is_tiff(path):
            with tifffile.TiffFile(path) as tiff:
                return str(tiff.pages.first.software)
        with Image.open(path) as image:
            return str(image.info.get("Software") or image.info.get("comment", b"").decode())
    except (OSError, ValueError, IndexError, Image.DecompressionBombError):
        return ""


def write_png(path: StrPath, image: NDArray[np.uint8]) -> None:
    """One image pixel for each array element, so that the file stays usable as data."""
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Software", SOFTWARE)
    with atomic_write(path) as temporary:
        Image.fromarray(image).save(temporary, "PNG", pnginfo=notes)


def write_ome_tiff(
    path: StrPath,
    planes: Iterable[NDArray[Any]],
    channel_names: Sequence[str],
    pixel_size_um: tuple[float, float] | None,
    *,
    description: str = "",
) -> None:
    """Write one image for each channel, with the steps between rows and between columns."""
    metadata: dict[str, Any] = {"axes": "CYX", "Channel": {"Name": list(channel_names)}}
    if description:
        metadata["Description"] = description
    if pixel_size_um:
        metadata |= {"PhysicalSizeY": pixel_size_um[0], "PhysicalSizeX": pixel_size_um[1]}
        metadata |= {"PhysicalSizeYUnit": "µm", "PhysicalSizeXUnit": "µm"}
    rest = iter(planes)
    first = next(rest)
    big = first.nbytes * len(channel_names) > _CLASSIC_TIFF_BYTES
    with (
        atomic_write(path) as temporary,
        tifffile.TiffWriter(temporary, bigtiff=big, ome=True) as tiff,
    ):
        tiff.write(
            itertools.chain([first], rest), shape=(len(channel_names), *first.shape),
            dtype=first.dtype, photometric="minisblack", metadata=metadata, software=SOFTWARE,
        )  # fmt: skip


def _is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) in _TIFF_STARTS


def _read_tiff(path: Path) -> NDArray[Any]:
    with tifffile.TiffFile(path) as tiff:
        page, series = tiff.pages.first, tiff.series[0]
        check_limit(series.size // page.samplesperpixel, MAX_PIXELS, "pixels")
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            return decode_image(path)  # Pillow has the LZW and JPEG codecs that tifffile lacks.
        image = series.asarray()
    planar = series.axes in ("SYX", "CYX") and len(image) in (3, 4)
    return np.moveaxis(image, 0, -1) if planar else image

"""What all figures share. They are made without pyplot, so they need no display and never leak."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from PIL import Image

from ramanscout.formats.class_images import label_names
from ramanscout.formats.images import write_png
from ramanscout.formats.outputs import StrPath
from ramanscout.report.style import class_colour

PixelSize = tuple[float, float] | None
AXIS_LABELS = {"cm-1": "Raman shift (cm⁻¹)", "nm": "Wavelength (nm)", "pixel": "Detector pixel"}
DPI = 160
_MOST_ELONGATED = 8
"""A longer and thinner map is stretched, or it would be a hairline."""


class NotebookFigure(Figure):
    """Shows itself in a notebook, whether or not pyplot is in use."""

    def _repr_png_(self) -> bytes:
        return png_bytes(self)


def new_figure(width_in: float = 4.2, height_in: float = 3.9) -> tuple[Figure, Axes]:
    """Margins are fixed: a layout engine would draw everything twice."""
    figure = NotebookFigure(figsize=(width_in, height_in))
    left, bottom, right, top = 0.72, 0.52, 0.15, 0.12
    box = left / width_in, bottom / height_in
    size = 1 - (left + right) / width_in, 1 - (bottom + top) / height_in
    axes = figure.add_axes((*box, *size))
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def map_figure(
    shape: tuple[int, ...], pixel_size_um: PixelSize, headroom_in: float = 0
) -> tuple[Figure, Axes]:
    """A figure with the proportions of the map: half a page wide, or whole for a long map."""
    down, across = pixel_size_um or (1, 1)
    tallness = float(np.clip(shape[0] * down / (shape[1] * across), 1 / _MOST_ELONGATED, 1.3))
    width_in = 8.4 if tallness < 0.4 else 4.2
    return new_figure(width_in, 0.64 + (width_in - 0.87) * tallness + headroom_in)


def literal(text: str) -> str:
    """Keep matplotlib from reading a user's name as mathematics, or hiding it from a legend."""
    return "\u200b" * text.startswith("_") + text.replace("$", r"\$")


def show_map(
    axes: Axes, image: NDArray[Any], pixel_size_um: PixelSize, zoom: int = 1, **style: Any
) -> AxesImage:
    """Draw an image that has ``zoom`` pixels to each of the map's, on axes in micrometres."""
    down, across = pixel_size_um or (1, 1)
    height, width = image.shape[0] * down / zoom, image.shape[1] * across / zoom
    slender = max(height / width, width / height) > _MOST_ELONGATED
    if image.dtype == np.uint8 and image.ndim == 3:  # matplotlib would take 70 bytes a pixel
        room = np.multiply(axes.bbox.size, DPI / axes.figure.dpi)
        fewer_cols, fewer_rows = np.maximum(image.shape[1::-1] // room, 1).astype(int).tolist()
        image = np.asarray(Image.fromarray(image).reduce((fewer_cols, fewer_rows)))
    shown = axes.imshow(
        image, extent=(0, width, height, 0), aspect="auto" if slender else "equal",
        interpolation="nearest" if max(image.shape[:2]) < 600 else "antialiased", **style,
    )  # fmt: skip
    axes.set_xlabel("x (µm)" if pixel_size_um else "Column")
    axes.set_ylabel("y (µm)" if pixel_size_um else "Row")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=not pixel_size_um))
    axes.spines[:].set_visible(True)
    return shown


def class_key(labels: NDArray[np.integer], class_names: Sequence[str]) -> list[tuple[str, str]]:
    """Name and colour of every class, and of unknown and no data if they occur."""
    names = label_names(class_names).items()
    return [(name, class_colour(k)) for k, name in names if k >= 0 or (labels == k).any()]


def add_key(axes: Axes, key: Iterable[tuple[str, str]]) -> None:
    """A legend above the axes, for which the figure grows."""
    patches = [
        Patch(fc=colour, ec="0.3", lw=0.5, label=literal(_short(name))) for name, colour in key
    ]
    widths_in = [0.36 + 0.068 * len(str(patch.get_label())) for patch in patches]
    figure = axes.get_figure(root=True)
    assert figure is not None
    width, height = figure.get_size_inches()
    # Columns are as wide as their entries, so allow for the widest ones all side by side.
    n_columns = max(int((np.cumsum(sorted(widths_in, reverse=True)) < width - 0.1).sum()), 1)
    grown = height + 0.2 * -(-len(patches) // n_columns) + 0.05
    for other in figure.axes:
        box = other.get_position(original=True)
        other.set_position(
            (box.x0, box.y0 * height / grown, box.width, box.height * height / grown)
        )
    figure.set_size_inches(width, grown)
    figure.legend(
        handles=patches, loc="upper center", ncols=n_columns, frameon=False, fontsize=9,
        handlelength=1, handletextpad=0.4, columnspacing=1, borderaxespad=0, labelspacing=0.4,
    )  # fmt: skip


def pixels_of(figure: Figure) -> NDArray[np.uint8]:
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def png_bytes(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels_of(figure)).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def save_figure(path: StrPath, figure: Figure) -> None:
    write_png(path, pixels_of(figure))


def _short(name: str) -> str:
    return name if len(name) <= 40 else f"{name[:39]}…"

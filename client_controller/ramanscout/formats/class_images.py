"""Export an image of classes as PNG, OME-TIFF or CSV."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.images import write_ome_tiff, write_png
from ramanscout.formats.outputs import StrPath
from ramanscout.formats.tables import write_csv
from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.report.style import colourise


def label_names(class_names: Sequence[str]) -> dict[int, str]:
    """The name of every value that a label image can hold."""
    return dict(enumerate(class_names)) | {UNKNOWN: "unknown", NO_DATA: "no data"}


def write_class_image(
    path: StrPath,
    labels: NDArray[np.integer],
    class_names: Sequence[str],
    pixel_size_um: tuple[float, float] | None = None,
) -> None:
    """The suffix chooses: colours in PNG, label values in TIFF, a row per pixel in CSV."""
    suffix, names = Path(path).suffix.lower(), label_names(class_names)
    if suffix == ".png":
        write_png(path, colourise(labels))
    elif suffix in (".tif", ".tiff"):
        legend = json.dumps(names, ensure_ascii=False)
        planes = labels[None].astype(np.int16)
        write_ome_tiff(path, planes, ["class"], pixel_size_um, description=legend)
    elif suffix == ".csv":
        rows = (
            (row, col, label, names[label])
            for row, line in enumerate(labels.tolist())
            for col, label in enumerate(line)
        )
        write_csv(path, ["row", "col", "class_index", "class"], rows)
    else:
        raise InputError(f"{path}: a class image is written as .png, .ome.tif or .csv.")

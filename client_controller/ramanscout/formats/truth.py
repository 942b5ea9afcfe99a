"""Known images, to rehearse and train samplers on."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.faults import reading_file
from ramanscout.formats.grids import to_image
from ramanscout.formats.identify import identify
from ramanscout.formats.images import read_image
from ramanscout.formats.numpy_files import load_array
from ramanscout.labels import NO_DATA
from ramanscout.sampling.readings import MAX_CLASSES


def read_truth(path: Path, continuous: bool = False, model: Path | None = None) -> NDArray[Any]:
    """Labels numbered from 0 with ``NO_DATA`` where there are none, or float values.

    With a ``model`` the file is a Raman map, and its classes are the truth.
    """
    if model is not None:
        return _numbered(_classified(path, model), path)
    with reading_file(path):
        is_array = identify(path) in ("npy", "npz")
        image = load_array(path, ("labels", "image")) if is_array else None
    image = read_image(path) if image is None else image
    if image.ndim not in (2, 3) or not image.size or not np.isfinite(image).all():
        raise InputError(f"{path} is not an image of finite numbers. Give [rows, cols] labels.")
    if continuous:
        return image.astype(np.float32)
    if image.ndim == 3 and image.shape[2] == 3 and image.dtype == np.uint8:
        image = image @ np.array([1 << 16, 1 << 8, 1])
    return _numbered(image, path)


def read_shares(path: Path, truth: NDArray[np.integer]) -> NDArray[np.float32]:
    """The ``abundance`` array that lies beside the labels in an NPZ file."""
    with reading_file(path):
        shares = load_array(path, ("abundance",)).astype(np.float32)
        if shares.ndim != 3 or shares.shape[:2] != truth.shape:
            raise InputError("it has no abundance [rows, cols, classes]. Leave out --share-noise.")
        present = np.unique(load_array(path, ("labels",))[truth != NO_DATA])
        return shares[..., present.clip(0, shares.shape[2] - 1)]


def _numbered(image: NDArray[Any], path: Path) -> NDArray[np.int64]:
    values = np.unique(image[image != NO_DATA])
    if image.ndim != 2 or not 0 < len(values) <= MAX_CLASSES or (values % 1).any():
        raise InputError(
            f"{path} is not an image of up to {MAX_CLASSES} whole-numbered classes. "
            "Add --continuous for an image of values, or --model for a Raman map."
        )
    return np.where(image == NO_DATA, NO_DATA, np.searchsorted(values, image))


def _classified(path: Path, model: Path) -> NDArray[np.int16]:
    from ramanscout.formats.model_file import load_model
    from ramanscout.formats.reading import read
    from ramanscout.mapping.classification import classify_map

    data = read(path)
    return to_image(data, classify_map(load_model(model), data).labels, NO_DATA)

"""Our own file of labels: JSON, with runs of start, length and class."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.identify import identify
from ramanscout.formats.outputs import StrPath, atomic_write
from ramanscout.formats.stamps import check_format
from ramanscout.labels import UNLABELLED

FORMAT, VERSION = "ramanscout-labels", 1


def write_labels(
    path: StrPath,
    labels: NDArray[np.integer],
    class_names: Sequence[str],
    *,
    model_labelled: bool = False,
) -> None:
    """Save labels, -1 for none. A model's suggestions never replace what a person has marked."""
    if model_labelled and Path(path).exists() and not _document(Path(path)).get("model_labelled"):
        raise InputError(
            f"{path} may hold labels that you have corrected, and is never overwritten. "
            "Choose another --out, or delete it."
        )
    flat = labels.reshape(-1)
    starts = np.r_[0, np.flatnonzero(np.diff(flat)) + 1]
    runs = np.column_stack([starts, np.diff(np.r_[starts, flat.size]), flat[starts]])
    document = {
        "format": FORMAT,
        "format_version": VERSION,
        "shape": labels.shape,
        "class_names": list(class_names),
        "model_labelled": model_labelled,
        "runs": runs[runs[:, 2] >= 0].tolist(),
    }
    with atomic_write(path) as temporary:
        temporary.write_text(json.dumps(document), encoding="utf-8")


def stored_labels(
    document: dict[str, Any], shape: tuple[int, ...], path: Path
) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    check_format(document, FORMAT, VERSION, path)
    if tuple(document["shape"]) != shape:
        raise InputError(f"it labels a map of {document['shape']}, not this one of {list(shape)}.")
    names = tuple(map(str, document["class_names"]))
    flat = np.full(math.prod(shape), UNLABELLED)
    for start, length, label in document["runs"]:
        if not (0 <= label < len(names) and 0 <= start < start + length <= flat.size):
            raise InputError(f"its run {[start, length, label]} is off the map or of no class.")
        flat[start : start + length] = label
    return flat.reshape(shape), names


def is_labels_file(path: Path) -> bool:
    return _document(path).get("format") == FORMAT


def _document(path: Path) -> dict[str, Any]:
    """Empty unless the file is a JSON object."""
    try:
        return json.loads(path.read_bytes()) if identify(path) == "document" else {}
    except ValueError:
        return {}

"""Laying an image on a map by pairs of points, and the file that keeps the pairs.

A pair is x, y in the image, then x, y in the map, in pixels from the top left corner.
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.faults import reading_file
from ramanscout.formats.outputs import atomic_write
from ramanscout.formats.stamps import check_format

FORMAT, VERSION = "ramanscout-alignment", 1
Doubles = NDArray[np.float64]
_THINNEST = 0.05
"""Points in a strip thinner than this share of its length say too little about shear."""


def fit_affine(pairs: Doubles, start: Doubles, aspect: float = 1.0) -> Doubles:
    """[2, 3] from image to map. ``aspect`` is a map pixel's height over its width.

    One pair moves ``start``. Two, or more in a line, turn and scale the image. More also shear
    or mirror it, by least squares.
    """
    source, target = pairs[:, :2], pairs[:, 2:]
    if not len(pairs):
        return start
    from_centre, to_centre = source - source.mean(axis=0), target - target.mean(axis=0)
    linear = start[:, :2]
    if len(pairs) > 1:
        long, short = np.linalg.svd(from_centre, compute_uv=False)
        if short > _THINNEST * long:
            linear = np.linalg.lstsq(from_centre, to_centre)[0].T
        else:
            before, after = from_centre @ (1, 1j), to_centre @ (1, aspect * 1j)
            turn = np.vdot(before, after) / (np.vdot(before, before) or 1)
            linear = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]]) / [[1], [aspect]]
        if np.linalg.cond(linear) > 1e3:
            raise InputError("Those points would flatten the image. Pick ones further apart.")
    return np.column_stack([linear, target.mean(axis=0) - linear @ source.mean(axis=0)])


def misfit(pairs: Doubles, affine: Doubles) -> float:
    """Root mean square distance, in map pixels, between where points land and where they should."""
    misses = pairs[:, :2] @ affine[:, :2].T + affine[:, 2] - pairs[:, 2:]
    return float(np.sqrt((misses**2).sum(axis=1).mean()))


def read_alignments(path: Path) -> dict[str, Doubles]:
    """The pairs of each image that was ever aligned, by the digest of its pixels."""
    if not path.exists():
        return {}
    with reading_file(path):
        stored = json.loads(path.read_bytes())
        check_format(stored, FORMAT, VERSION, path)
        return {key: np.array(it, float).reshape(-1, 4) for key, it in stored["pairs"].items()}


def write_alignments(path: Path, alignments: dict[str, Doubles]) -> None:
    pairs = {digest: points.tolist() for digest, points in alignments.items()}
    with atomic_write(path) as temporary:
        document = {"format": FORMAT, "format_version": VERSION, "pairs": pairs}
        temporary.write_text(json.dumps(document), encoding="utf-8")

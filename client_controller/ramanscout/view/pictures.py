"""Images as the page takes them: a byte for each pixel, and what the bytes mean."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.formats.class_images import label_names
from ramanscout.labels import NO_DATA
from ramanscout.report.style import class_colour

Json = dict[str, Any]


def packed(image: NDArray[Any]) -> str:
    return base64.b64encode(image.astype(np.uint8).tobytes()).decode()


def class_picture(
    labels: NDArray[np.integer],
    names: Sequence[str],
    colour: Callable[[int], str] = class_colour,
    inferred: bool = False,
) -> Json:
    """``inferred`` makes the page mark the measured pixels. No data is left clear."""
    codes = labels - NO_DATA
    counts = np.bincount(codes.ravel(), minlength=len(names) - NO_DATA)
    key = [
        {"code": label - NO_DATA, "name": name, "colour": colour(label)}
        for label, name in label_names(names).items()
        if label >= 0 or (label != NO_DATA and counts[label - NO_DATA])
    ]
    return {"codes": packed(codes), "key": key, "inferred": inferred}


def value_picture(
    values: NDArray[np.floating],
    title: str,
    limits: tuple[float, float] | None = None,
    inferred: bool = False,
) -> Json:
    """Codes 1 to 255 span ``limits``, which by default ignore the extreme hundredths. 0 is NaN."""
    known = np.isfinite(values)
    low, high = limits or (np.percentile(values[known], (1, 99)) if known.any() else (0, 1))
    scaled = (np.where(known, values, low) - low) / (high - low or 1)
    codes = known * (1.5 + 254 * scaled.clip(0, 1))
    scale = {"title": title, "low": float(low), "high": float(high)}
    return {"codes": packed(codes), "scale": scale, "inferred": inferred}

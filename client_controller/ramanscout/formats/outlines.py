"""Rectangles and polygons, as typed in TOML or JSON or drawn in QuPath."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError

_MOST_OVERHANG = 0.1
"""A hand may stray this share of the map past its edge; more means another image's pixels."""


@dataclass(frozen=True)
class Outline:
    class_name: str
    rings: list[NDArray[np.float64]]
    """Each [n, 2] row and column, pixel centres being whole. A ring within a ring is a hole."""

    def pixels(self, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], NDArray[np.bool_]]:
        """A window of the map, and the pixels in it whose centres lie inside."""
        corners, size = np.concatenate(self.rings), np.array(shape)
        low, high = corners.min(axis=0), corners.max(axis=0)
        slack = 0.5 + _MOST_OVERHANG * size
        if not ((low >= -slack) & (high <= size - 1 + slack)).all():
            raise InputError(
                f"a shape of class {self.class_name!r} spans rows {low[0]:g} to {high[0]:g} and "
                f"columns {low[1]:g} to {high[1]:g}, off the map of {shape[0]} x {shape[1]}. "
                "If it was drawn on a finer image of the same area, give --labels-size."
            )
        (top, left), (bottom, right) = np.clip(np.ceil([low, high]), 0, size).astype(int).tolist()
        ends = np.concatenate([np.roll(ring, -1, axis=0) for ring in self.rings])
        # Each edge, in each row that it crosses, turns over every pixel to its right.
        first, last = np.sort(np.ceil([corners[:, 0], ends[:, 0]]).clip(top, bottom), axis=0)
        counts = (last - first).astype(int)
        edge = np.repeat(np.arange(len(counts)), counts)
        rows = np.arange(len(edge)) + (first.astype(int) + counts - counts.cumsum())[edge]
        (r0, c0), (r1, c1) = corners[edge].T, ends[edge].T
        cols = np.ceil(c0 + (rows - r0) * (c1 - c0) / (r1 - r0)).clip(left, right).astype(int)
        turns = np.zeros((bottom - top, right - left + 1), bool)
        np.logical_xor.at(turns, (rows - top, cols - left), True)
        return np.s_[top:bottom, left:right], np.logical_xor.accumulate(turns, axis=1)[:, :-1]


def listed_outlines(document: Any) -> list[Outline]:
    """From a list of ``class`` with ``rows`` and ``cols`` (first and last) or ``polygon``."""
    if isinstance(document, dict):
        lowered = {key.lower(): value for key, value in document.items()}
        document = lowered.get("region", lowered.get("regions"))
    if not isinstance(document, list):
        raise InputError("it has no list named 'region', and is not GeoJSON with classes.")
    return [_listed(entry, number) for number, entry in enumerate(document, 1)]


def _listed(entry: Any, number: int) -> Outline:
    try:
        entry = {key.lower(): value for key, value in entry.items()}
        if "polygon" in entry:
            ring = _ring(entry["polygon"])
        else:
            (top, bottom), (left, right) = (
                np.sort(np.array(entry[key], float)) + np.array([-0.5, 0.5])
                for key in ("rows", "cols")
            )
            ring = _ring([[top, left], [top, right], [bottom, right], [bottom, left]])
        if name := str(entry["class"] if entry["class"] is not None else "").strip():
            return Outline(name, [ring])
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise InputError(
        f"region {number} needs a class, and either rows = [first, last] and "
        "cols = [first, last], or polygon = [[row, col], ...] with three corners or more."
    )


def _ring(points: Any) -> NDArray[np.float64]:
    ring = np.array(points, float)
    if ring.ndim != 2 or len(ring) < 3 or ring.shape[1] < 2 or not np.isfinite(ring).all():
        raise ValueError("a polygon needs three finite corners")
    return ring[:, :2]


def geojson_outlines(
    document: Any, shape: tuple[int, ...], image_shape: tuple[int, int] | None
) -> list[Outline]:
    """The classified areas of a GeoJSON document; none if it is something else.

    QuPath gives x and y in image pixels, from the corner of the first pixel.
    """
    features = document.get("features", [document]) if isinstance(document, dict) else document
    drawn = [item for item in features if isinstance(item, dict) and item.get("geometry")]
    scale = np.array(shape) / np.array(image_shape or shape)
    outlines = []
    for feature in drawn:
        name = _class_name(feature.get("properties") or {})
        for polygon in _polygons(feature["geometry"]) if name else ():
            outlines.append(Outline(name, [_ring(r)[:, ::-1] * scale - 0.5 for r in polygon]))
    if drawn and not outlines:
        raise InputError("none of its areas has a class. In QuPath, set each annotation's class.")
    return outlines


def _class_name(properties: dict[str, Any]) -> str:
    """QuPath's ignored classes end in a star."""
    given = properties.get("classification") or properties.get("class") or ""
    if isinstance(given, dict):
        given = given.get("name") or ": ".join(given.get("names", ()))
    return "" if str(given).endswith("*") else str(given).strip()


def _polygons(geometry: dict[str, Any]) -> list[Any]:
    match geometry["type"]:
        case "Polygon":
            return [geometry["coordinates"]]
        case "MultiPolygon":
            return geometry["coordinates"]
        case "GeometryCollection":
            return [polygon for part in geometry["geometries"] for polygon in _polygons(part)]
    return []

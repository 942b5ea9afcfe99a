"""The white-light or stained image beneath a map."""

import base64
import hashlib
import io
import os
import tempfile
import threading
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Base64Bytes, Field

from ramanscout.errors import InputError
from ramanscout.formats.grids import overview_on_grid, warp
from ramanscout.formats.images import as_bytes, read_image, write_png
from ramanscout.spectra.dataset import Spectra
from ramanscout.view.actions import action
from ramanscout.view.alignment import Doubles, fit_affine, misfit, read_alignments, write_alignments
from ramanscout.view.pictures import Json
from ramanscout.view.sidecars import Sidecars

MAX_SIDE = 4096
"""A larger image is shown reduced."""
_ALIGNED_SIDE = 1600
Place = Annotated[float, Field(gt=-1e6, lt=1e6)]


class Underlay:
    """The image at ``path``, or else the one last chosen in the page, or else the file's own."""

    def __init__(self, data: Spectra, sidecars: Sidecars, path: Path | None = None) -> None:
        if path and not data.shape:
            raise InputError(f"{data.source} has no grid for an image to lie under. Drop --image.")
        self._shape, self._sidecars = data.shape or (1, 1), sidecars
        self._zoom = max(_ALIGNED_SIDE // max(self._shape), 1)
        down, across = data.pixel_size_um or (1, 1)
        self._aspect, self._lock = down / across, threading.RLock()
        self._alignments = read_alignments(sidecars.alignment)
        self._image: Image.Image | None = None
        self._digest, self._placed = "", False
        if path or sidecars.underlay.exists():
            self._use(read_image(path or sidecars.underlay))
        elif data.overview and data.shape:
            cut = overview_on_grid(data, self._zoom)
            self._use(data.overview.image if cut is None else cut, placed=cut is not None)

    @action
    def underlay(self) -> Json | None:
        with self._lock:
            if self._image is None:
                return None
            self._image.save(buffer := io.BytesIO(), "JPEG", quality=92)
            url = "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
            return {"url": url} | self._placing()

    @action
    def choose_underlay(self, name: str, content: Base64Bytes) -> Json | None:
        """Keeps a copy, because a browser does not say where a file lies."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "image"
            path.write_bytes(content)
            try:
                image = _for_display(read_image(path))
            except InputError as error:
                raise InputError(str(error).replace(os.fspath(path), name)) from None
        with self._lock:
            write_png(self._sidecars.underlay, np.asarray(image))
            self._use(np.asarray(image))
            return self.underlay()

    @action
    def align(self, pairs: list[tuple[Place, Place, Place, Place]]) -> Json:
        with self._lock:
            points = np.array(pairs, float).reshape(-1, 4)
            self._affine(points)
            alignments = self._alignments | {self._digest: points}
            write_alignments(self._sidecars.alignment, alignments)
            self._alignments = alignments
            return self._placing()

    def write_aligned(self) -> Path | None:
        """The image cut and turned to cover the map exactly. None if there is no image."""
        with self._lock:
            if self._image is None:
                return None
            to_image = np.linalg.inv(np.vstack([self._affine(self._pairs), (0, 0, 1)]))[:2]
            to_image[:, :2] /= self._zoom
            size = self._shape[1] * self._zoom, self._shape[0] * self._zoom
            write_png(self._sidecars.aligned, warp(self._image, size, to_image))
            return self._sidecars.aligned

    @property
    def _pairs(self) -> Doubles:
        return self._alignments.get(self._digest, np.empty((0, 4)))

    def _use(self, pixels: NDArray[Any], placed: bool = False) -> None:
        self._image, self._placed = _for_display(pixels), placed
        self._digest = hashlib.sha256(self._image.tobytes()).hexdigest()[:16]

    def _affine(self, pairs: Doubles) -> Doubles:
        if self._image is None:
            raise InputError("There is no image to align. Choose one first.")
        covering = np.eye(2, 3) * [*np.divide(self._shape[::-1], self._image.size), 0]
        return fit_affine(pairs, covering, self._aspect)

    def _placing(self) -> Json:
        pairs, affine = self._pairs, self._affine(self._pairs)
        return {
            "pairs": pairs,
            "affine": affine,
            "placed_by_file": self._placed,
            "misfit": misfit(pairs, affine) if len(pairs) > 3 else None,
        }


def _for_display(pixels: NDArray[Any]) -> Image.Image:
    image = Image.fromarray(as_bytes(pixels))
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    return image

"""Labels that are on disk as soon as they are made, with undo."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.labels_file import write_labels
from ramanscout.formats.regions import Regions, read_regions
from ramanscout.labels import UNLABELLED

MAX_UNDO = 1000


@dataclass(frozen=True)
class _Change:
    pixels: NDArray[np.intp]
    labels: NDArray[np.int16]
    names: tuple[str, ...]


class LabelStore:
    """Not thread-safe. If another program changes the file, its labels are taken up, not lost."""

    def __init__(self, path: Path, shape: tuple[int, ...], names: tuple[str, ...] = ()) -> None:
        self.path, self._shape = path, shape
        self.labels, self.names = np.full(math.prod(shape), UNLABELLED, np.int16), names
        self.undos: list[_Change] = []
        self.redos: list[_Change] = []
        self.revision = 0
        self._seen: bytes | None = None
        self.refresh()

    def refresh(self) -> None:
        if self.path.exists() and (stored := self.path.read_bytes()) != self._seen:
            regions = self.regions()
            self.labels, self.names = regions.labels.ravel().astype(np.int16), regions.class_names
            self.undos, self.redos, self._seen = [], [], stored
            self.revision += 1

    def regions(self) -> Regions:
        """Read back from the file, exactly as ``train`` would."""
        return read_regions(self.path, self._shape)

    def replace(self, labels: NDArray[np.integer], names: tuple[str, ...]) -> None:
        pixels = np.flatnonzero(labels != self.labels)
        if len(pixels) or names != self.names:
            undo = self._apply(_Change(pixels, labels[pixels].astype(np.int16), names))
            self.undos, self.redos = [*self.undos, undo][-MAX_UNDO:], []

    def undo(self) -> NDArray[np.intp]:
        """Gives the pixels that changed."""
        return self._move(self.undos, self.redos)

    def redo(self) -> NDArray[np.intp]:
        return self._move(self.redos, self.undos)

    def _move(self, source: list[_Change], target: list[_Change]) -> NDArray[np.intp]:
        if not source:
            return np.empty(0, np.intp)
        target.append(self._apply(source[-1]))
        return source.pop().pixels

    def _apply(self, change: _Change) -> _Change:
        """Gives the opposite change. The file comes first, so what is shown is always saved."""
        opposite = _Change(change.pixels, self.labels[change.pixels], self.names)
        labels = self.labels.copy()
        labels[change.pixels] = change.labels
        try:
            write_labels(self.path, labels.reshape(self._shape), change.names)
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be written ({error.strerror}), so that edit was not made. "
                "Make room there, or start the view with --out and another folder."
            ) from None
        self.labels, self.names, self._seen = labels, change.names, self.path.read_bytes()
        self.revision += 1
        return opposite

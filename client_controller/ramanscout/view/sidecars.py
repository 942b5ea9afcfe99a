"""Where the view keeps what is made in it."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path

from ramanscout.mapping.cohort import MapFile


@dataclass(frozen=True)
class Sidecars:
    stem: Path
    """It keeps the file's suffix, so that map.wdf and map.txt do not share their labels."""

    @classmethod
    def of(cls, file: MapFile, folder: Path | None = None) -> "Sidecars":
        """In ``folder``, or else beside the file, or in a new folder if that is read-only."""
        beside = file.path.parent
        if not os.access(beside, os.W_OK):
            # Every patient's folder may hold a map.wdf, so each gets a stand-in of its own.
            place = beside.resolve()
            beside = Path(f"view-{place.name}-{zlib.crc32(os.fsencode(place)):08x}")
        name = file.path.name + (f".item{file.item}" if file.item else "")
        return cls((folder or beside) / name)

    labels = property(lambda self: self._ending(".labels.json"))
    model = property(lambda self: self._ending(".model.h5"))
    underlay = property(lambda self: self._ending(".underlay.png"))
    alignment = property(lambda self: self._ending(".alignment.json"))
    aligned = property(lambda self: self._ending(".aligned.png"))

    def _ending(self, ending: str) -> Path:
        return self.stem.with_name(self.stem.name + ending)

"""A file of spectra as it stood when it was opened, with pixels numbered row by row."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.band_images import band_image
from ramanscout.formats.grids import raster_pixels, to_image
from ramanscout.formats.identify import identify
from ramanscout.mapping.cohort import MapFile
from ramanscout.mapping.explore import Exploration, explore
from ramanscout.mapping.parallel import for_each_chunk
from ramanscout.scan.events import StopReason
from ramanscout.spectra.axes import describe_axis
from ramanscout.spectra.cosmic_rays import spread_rows
from ramanscout.spectra.dataset import Spectra
from ramanscout.spectra.preprocessing import Preprocessing
from ramanscout.spectra.quality import measured_bands

if TYPE_CHECKING:
    from ramanscout.scan.result import ScanResult

MAX_SIDE, MAX_PIXELS = 32_000, 25_000_000
"""What browsers can draw."""


class Document:
    """Without ``preprocessing``, a scan takes its model's, and anything else the default."""

    def __init__(self, file: MapFile, preprocessing: Preprocessing | None = None) -> None:
        self.scan: ScanResult | None = None
        if file.path.is_file() and identify(file.path) == "scan":
            from ramanscout.formats.scan_file import open_scan

            self.scan = open_scan(file.path)
        scan = self.scan
        self.data = scan.spectra if scan and scan.spectra.axis_unit != "nm" else file.read()
        model = scan.model if scan else None
        self.preprocessing = preprocessing or (model.preprocessing if model else Preprocessing())
        sample = self.data.block[spread_rows(len(self.data), 20)]
        self.bands = measured_bands(sample, self.preprocessing.bands(self.data.axis))
        """Those that preprocessing keeps, less any that are dead in every spectrum."""
        self._grid = self.data if self.data.shape else _in_rows(self.data)
        assert self._grid.shape is not None
        self.shape = self._grid.shape
        if max(self.shape) > MAX_SIDE or math.prod(self.shape) > MAX_PIXELS:
            raise InputError(
                f"{file.path} has a grid of {self.shape}, but the view draws at most "
                f"{MAX_SIDE:,} pixels a side and {MAX_PIXELS:,} in all. Split it."
            )
        self.rows = self.image(np.arange(len(self.data)), -1).ravel()
        """The spectrum at each pixel; -1 where there is none."""

    @property
    def growing(self) -> bool:
        return self.scan is not None and self.scan.reason == StopReason.OPEN

    @property
    def label_shape(self) -> tuple[int, ...]:
        return self.data.shape or (len(self.data),)

    def image(self, values: NDArray[Any], fill: float) -> NDArray[Any]:
        return to_image(self._grid, values, fill)

    def pixels_of(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        assert self._grid.pixels is not None
        return self._grid.pixels[rows] @ (self.shape[1], 1)

    @cached_property
    def exploration(self) -> Exploration:
        self._require_spectra()
        return explore(self.data, preprocessing=self.preprocessing)

    @cached_property
    def total_counts(self) -> NDArray[np.float32]:
        return self.counts_in(None)

    def counts_in(self, band: tuple[float, float] | None) -> NDArray[np.float32]:
        self._require_spectra()
        return band_image(self._grid, band)

    def processed_in(self, band: tuple[float, float]) -> NDArray[np.float32]:
        """The mean of the processed spectra over a band: chemistry without the background."""
        self._require_spectra()
        data, means = self.data, np.empty(len(self.data), np.float32)
        axis = data.axis[self.bands]
        within = (axis >= min(band)) & (axis <= max(band))
        if not within.any():
            raise InputError(f"That range holds none of the {describe_axis(axis)}. Widen it.")

        def average(rows: slice) -> None:
            spectra = self.preprocessing(data.block[rows][:, self.bands], axis).spectra
            means[rows] = spectra[:, within].mean(axis=1)

        for_each_chunk(data, average)
        return self.image(means, np.nan)

    def _require_spectra(self) -> None:
        if not len(self.data):
            raise InputError("Nothing has been measured yet, so there is no image.")


def _in_rows(data: Spectra) -> Spectra:
    """Spectra without a grid are laid out like text, so that they too can be picked and painted."""
    n_cols = math.ceil(math.sqrt(2 * len(data)))
    shape = math.ceil(len(data) / n_cols), min(n_cols, len(data))
    return replace(data, shape=shape, pixels=raster_pixels(shape)[: len(data)], pixel_size_um=None)

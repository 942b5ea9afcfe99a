"""A specimen drawn from a recipe: classes in space, each a blend of pure components."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ramanscout.spectra.dataset import Spectra
from ramanscout.virtual.ccd import Ccd
from ramanscout.virtual.specimen import grid_position

FINE = 9
"""Cells along a pixel's side. Odd, so that a pixel's centre is a cell's centre."""
BEAM_FWHM_PIXELS = 1.5
_REACH = 2 * FINE
_PROFILE = 2.0 ** -((2 * np.arange(-_REACH, _REACH + 1) / (BEAM_FWHM_PIXELS * FINE)) ** 2)
_BEAM = np.outer(_PROFILE, _PROFILE).ravel() / _PROFILE.sum() ** 2


@dataclass(eq=False)
class GeneratedSpecimen:
    """Simulated spectra under a Gaussian beam, which mixes classes at their edges."""

    class_names: tuple[str, ...]
    cells: NDArray[np.uint8]
    """Class of each cell, ``FINE`` times finer than the pixels."""
    axis: NDArray[np.float64]
    laser_nm: float
    components: NDArray[np.float64]
    """[n_components, n_bands] counts a second."""
    recipes: NDArray[np.float64]
    """[n_classes, n_components] amount of each component in each class."""
    variation: NDArray[np.float32]
    """[rows, cols, n_components] local factor on those amounts."""
    transmissions: NDArray[np.float64]
    """[n_classes]."""
    pixel_um: float
    exposure_s: float
    """A frame time that suits it."""
    ccd: Ccd = field(default_factory=Ccd)

    def __post_init__(self) -> None:
        self._padded = np.pad(self.cells, _REACH, mode="edge")

    @property
    def saturation(self) -> float:
        return self.ccd.saturation

    @property
    def labels(self) -> NDArray[np.int64]:
        """The truth: the class at each pixel's centre."""
        return self.cells[FINE // 2 :: FINE, FINE // 2 :: FINE].astype(np.int64)

    def expose(
        self, x_um: float, y_um: float, exposure_s: float, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        return self.ccd.read_out(self._rate(*self._cell(x_um, y_um)), exposure_s, rng)

    def dark(self, exposure_s: float, rng: np.random.Generator) -> NDArray[np.float64]:
        return self.ccd.read_out(np.zeros_like(self.axis), exposure_s, rng)

    def transmission(self, x_um: float, y_um: float) -> float:
        return float(self._shares(*self._cell(x_um, y_um)) @ self.transmissions)

    def labelled_spectra(self, n: int, n_frames: int = 1, seed: int = 0) -> Spectra:
        """Up to ``n`` summed exposures of random pixels, with classes equally common.

        Mixed pixels are left out, as a person who labels spectra would skip them.
        """
        rng = np.random.default_rng(seed)
        labels, pixels = self.labels, []
        for label in range(len(self.class_names)):
            wanted = len(range(label, n, len(self.class_names)))
            tried = rng.permutation(np.argwhere(labels == label))[: 4 * wanted]
            pixels += [p for p in tried if self._shares(*_centre(p))[label] > 0.97][:wanted]
        places = rng.permutation(pixels)
        counts = [
            self.ccd.read_out(self._rate(*_centre(pixel)), self.exposure_s, rng, n_frames)
            for pixel in places
        ]
        return Spectra(
            np.array(counts, dtype=np.float32),
            self.axis,
            shape=(labels.shape[0], labels.shape[1]),
            pixels=places,
            exposure_s=self.exposure_s * n_frames,
            laser_nm=self.laser_nm,
            labels=labels[tuple(places.T)],
            class_names=self.class_names,
            source="simulated spectra",
        )

    def _cell(self, x_um: float, y_um: float) -> tuple[int, int]:
        """Beyond the field, the specimen goes on as at its border."""
        step_um = self.pixel_um / FINE
        rows, cols = self.cells.shape
        row, col = grid_position(x_um, y_um, (rows, cols), (step_um, step_um))
        return min(max(row, 0), rows - 1), min(max(col, 0), cols - 1)

    def _shares(self, row: int, col: int) -> NDArray[np.float64]:
        lit = self._padded[row : row + 2 * _REACH + 1, col : col + 2 * _REACH + 1]
        return np.bincount(lit.ravel(), _BEAM, len(self.class_names)).astype(np.float64)

    def _rate(self, row: int, col: int) -> NDArray[np.float64]:
        amounts = self._shares(row, col) @ self.recipes * self.variation[row // FINE, col // FINE]
        return amounts @ self.components


def _centre(pixel: NDArray[np.int64]) -> tuple[int, int]:
    return pixel[0] * FINE + FINE // 2, pixel[1] * FINE + FINE // 2


def smooth_field(
    shape: tuple[int, int], wavelength_pixels: float, rng: np.random.Generator, zoom: int = 1
) -> NDArray[np.float32]:
    """A random field of mean 0 and deviation 1, at ``zoom`` samples along a pixel's side."""
    n_waves = 24
    k_row, k_col = rng.normal(0, 2 * np.pi / wavelength_pixels / zoom / 2**0.5, (2, n_waves))
    down = np.exp(1j * (np.outer(np.arange(shape[0] * zoom), k_row) + rng.uniform(0, 7, n_waves)))
    across = np.exp(1j * np.outer(k_col, np.arange(shape[1] * zoom)))
    waves = down.astype(np.complex64) @ across.astype(np.complex64)
    return waves.real * np.float32((2 / n_waves) ** 0.5)

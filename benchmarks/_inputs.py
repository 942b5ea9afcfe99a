"""Maps of made-up substances, unlike the virtual microscope's, at sizes that grow one way each."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ramanscout.formats.labels_file import write_labels


@dataclass(frozen=True)
class Size:
    side: int = 72
    n_bands: int = 1000
    n_classes: int = 4
    n_maps: int = 1

    @property
    def axis(self) -> np.ndarray:
        return np.linspace(300, 3200, self.n_bands)


USUAL = Size()
SIZES = {
    "20 x 20 x 300": Size(20, 300),
    "72 x 72 x 1000": USUAL,
    "10x pixels": replace(USUAL, side=228),
    "10x bands": replace(USUAL, n_bands=10_000),
    "10x classes": replace(USUAL, n_classes=40),
}


def grains(size: Size, seed: int = 0) -> np.ndarray:
    """A label image in which each class has five grains."""
    centres = np.random.default_rng(seed).random((5 * size.n_classes, 2)) * size.side
    nearest = KDTree(centres).query(np.indices((size.side, size.side)).transpose(1, 2, 0))[1]
    return nearest % size.n_classes


def cube_of(size: Size, seed: int = 0) -> np.ndarray:
    """Counts for ``grains``: Lorentzian bands on fluorescence, noise, and a ray in one in fifty."""
    rng, labels = np.random.default_rng(size.n_classes), grains(size, seed)
    centre, width, height = rng.uniform((300, 12, 50), (3200, 40, 900), (size.n_classes, 15, 3)).T
    pure = (
        height[..., None] / (1 + ((size.axis - centre[..., None]) / width[..., None]) ** 2)
    ).sum(0)
    rng, glow = np.random.default_rng(seed), 600 * np.exp(-size.axis / 2500)
    cube = np.empty((*labels.shape, size.n_bands), np.float32)
    for line, classes in zip(cube, labels, strict=True):
        gains = rng.lognormal(0, 0.2, (2, size.side, 1))
        line[:] = gains[0] * pure[classes] + gains[1] * glow
        line += np.sqrt(line) * rng.standard_normal(line.shape, np.float32)
        struck = np.flatnonzero(rng.random(size.side) < 0.02)
        line[struck, rng.integers(size.n_bands, size=len(struck))] += 3000
    return cube


def marked(size: Size, seed: int = 0) -> np.ndarray:
    """The labels of one pixel in five."""
    chosen = np.random.default_rng(seed).random((size.side, size.side)) < 0.2
    return np.where(chosen, grains(size, seed), -1)


def write_maps(folder: Path, size: Size) -> list[Path]:
    """Each map has its labels beside it, as ``.json`` and for the peers as ``.npy``."""
    paths = [folder / f"map-{number}.npz" for number in range(size.n_maps)]
    names = [f"substance {label}" for label in range(size.n_classes)]
    for seed, path in enumerate(paths):
        np.savez(path, spectra=cube_of(size, seed), axis=size.axis, pixel_size_um=[2.0, 2.0])
        write_labels(path.with_suffix(".json"), marked(size, seed), names)
        np.save(path.with_suffix(".npy"), marked(size, seed))
    return paths

"""Random label images, for training samplers on more kinds of specimen than anyone has.

A layout (particles, cells, blobs or layers) is drawn on a canvas that may be stretched, bent
and roughened. Details (specks, cracks, grain) go on top.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, ndimage
from scipy.spatial import cKDTree

Field = NDArray[np.floating]
Labels = NDArray[np.uint8]
Outline = Callable[[Field, Field], Field]
"""Maps offsets from a particle's centre, in radii, to a value that is 1 on its edge."""


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: Generator, shape: tuple[int, ...], scale: float, rough: float = 0) -> Field:
    """Unit-variance noise with features of ``scale`` pixels, and a ``rough`` share of finer."""
    padded = [fft.next_fast_len(int(side + min(2 * scale, side))) for side in shape]
    k2 = np.add.outer(fft.fftfreq(padded[0]) ** 2, fft.rfftfreq(padded[1]) ** 2)
    k2 = (k2 * (2 * np.pi * scale) ** 2).astype(np.float32)
    gain = np.exp(-np.minimum(k2 / 2, 50)) + rough / (1 + k2)
    gain[0, 0] = 0
    spectrum = fft.rfft2(rng.standard_normal(padded, dtype=np.float32)) * gain
    noise = fft.irfft2(spectrum, padded)[: shape[0], : shape[1]]
    return (noise - noise.mean()) / (noise.std() + 1e-30)


@dataclass
class _Canvas:
    """Labels on a lattice of ``fine`` samples a pixel, with each sample's bent coordinates."""

    rng: Generator
    shape: tuple[int, int]
    n_classes: int
    fine: int

    def __post_init__(self) -> None:
        rng = self.rng
        self.labels = np.zeros([side * self.fine for side in self.shape], dtype=np.uint8)
        self.y, self.x = np.indices(self.labels.shape, dtype=np.float32) / np.float32(self.fine)
        self.slack = 1.0
        if rng.random() < 0.2:
            self._bend(log_uniform(rng, 5, 20), rng.uniform(0.05, 0.25))
        if rng.random() < 0.3:
            self._bend(log_uniform(rng, 0.8, 4), rng.uniform(0.08, 0.45))

    def _bend(self, scale: float, strength: float) -> None:
        for coordinate in (self.y, self.x):
            coordinate += scale * strength * self.noise(scale)
        self.slack += 3 * scale * strength

    def noise(self, scale: float, rough: float = 0) -> Field:
        return smooth_noise(self.rng, self.labels.shape, scale * self.fine, rough)

    def window(self, centre: Field, reach: float) -> tuple[slice, slice]:
        low, high = (np.maximum(centre + side * (reach + self.slack), 0) for side in (-1, 1))
        rows, cols = (
            slice(int(a * self.fine), int(b * self.fine)) for a, b in zip(low, high, strict=True)
        )
        return rows, cols

    def offsets(self, window: tuple[slice, slice], centre: Field) -> tuple[Field, Field]:
        """Coordinates in a window, from ``centre``, turned by a random angle."""
        y, x = self.y[window] - float(centre[0]), self.x[window] - float(centre[1])
        turn = np.exp(2j * np.pi * self.rng.random())
        cos, sin = float(turn.real), float(turn.imag)
        return cos * y + sin * x, cos * x - sin * y

    def anywhere(self, n: int, margin: float = 0) -> Field:
        return self.rng.uniform(-margin, np.add(self.shape, margin), (n, 2))

    def weights(self, n: int) -> Field:
        return self.rng.dirichlet(np.full(n, self.rng.choice([1.5, 10])))


def _outlines(rng: Generator) -> tuple[Callable[[], Outline], float]:
    """A maker of outlines of one habit, and how many radii they can reach."""
    habit = rng.choice(["disc", "oval", "lumpy", "facets", "lath"], p=[0.2, 0.14, 0.38, 0.1, 0.18])
    stretch = {"disc": 1.0, "lath": rng.uniform(1.3, 3.6)}.get(habit, rng.uniform(1.1, 1.6))
    if habit == "lumpy" and rng.random() < 0.7:
        stretch = 1.0
    orders = np.arange(2, rng.integers(4, 13))
    lumps = log_uniform(rng, 0.008, 0.1) * (orders / 2) ** -rng.uniform(0, 1.2)
    corner = rng.choice([3.0, 6.0, 40.0])

    def make() -> Outline:
        long = float(stretch ** rng.uniform(0.5, 1))

        def outline(y: Field, x: Field) -> Field:
            y, x = y * long, x / long
            if habit == "lath":
                return np.maximum(abs(y), abs(x)) * 1.13
            if habit == "facets":
                n = rng.integers(3, 8)
                turns = (np.arange(n) + rng.uniform(-0.25, 0.25, n)) * 2 * np.pi / n
                sides = np.multiply.outer(y, np.sin(turns)) + np.multiply.outer(x, np.cos(turns))
                return np.linalg.norm(np.maximum(sides, 0), corner, axis=-1) * 1.15
            radius = np.hypot(y, x)
            if habit != "lumpy":
                return radius
            turns = np.linspace(-np.pi, np.pi, 129)
            waves = np.cos(np.outer(turns, orders) + rng.uniform(0, 7, len(orders)))
            edge = np.exp(waves @ (lumps * rng.standard_normal(len(orders))))
            return radius / np.interp(np.arctan2(y, x), turns, edge)

        return outline

    return make, 1.6 * stretch


def _particles(canvas: _Canvas) -> None:
    rng = canvas.rng
    typical, spread = log_uniform(rng, 3.5, 20), rng.choice([0.12, 0.25, 0.5])
    cover = rng.uniform(0.08, 0.65) if typical > 5 else rng.uniform(0.03, 0.4)
    count = 1 + int(cover * np.prod(np.add(canvas.shape, typical)) / (np.pi * typical**2))
    radii = typical * np.exp(spread * (rng.standard_normal(count) - spread))
    kinds = 1 + rng.choice(canvas.n_classes - 1, count, p=canvas.weights(canvas.n_classes - 1))
    if canvas.n_classes > 2 and rng.random() < 0.25:
        radii[kinds == 1] *= rng.uniform(0.2, 0.6)
    apart = rng.choice([0, rng.uniform(0.6, 1), rng.uniform(0.9, 1.15)], p=[0.25, 0.35, 0.4])
    make, reach = _outlines(rng)
    apart *= rng.random() < 0.3 or reach < 2.6
    core = rng.uniform(0.3, 0.85) if rng.random() < 0.12 else 0
    placed = np.empty((0, 3))
    for index in np.argsort(-radii) if apart else range(count):
        radius, tries = float(radii[index]), canvas.anywhere(30, typical / 2)
        gaps = np.linalg.norm(tries[:, None] - placed[:, :2], axis=-1)
        free = np.flatnonzero((gaps >= apart * (placed[:, 2] + radius)).all(axis=1))
        if not len(free):
            continue
        centre = tries[free[0]]
        placed = np.vstack([placed, [*centre, radius]])
        window = canvas.window(centre, radius * reach)
        y, x = canvas.offsets(window, centre)
        depth = make()(y / radius, x / radius)
        canvas.labels[window][depth < 1] = kinds[index]
        canvas.labels[window][depth < core] = (kinds[index] + 1) % canvas.n_classes


def _cells(canvas: _Canvas) -> None:
    """Grains that fill the plane, or rounded cells with channels between them."""
    rng, size = canvas.rng, log_uniform(canvas.rng, 14, 50)
    seeds = canvas.anywhere(4 + int(np.prod(np.add(canvas.shape, size)) / size**2), size / 2)
    places = np.stack([canvas.y, canvas.x], axis=-1)
    channels = rng.random() < 0.45
    distance, nearest = cKDTree(seeds).query(places, k=[1, 2] if channels else [1])
    if not channels:
        kinds = rng.choice(canvas.n_classes, len(seeds), p=canvas.weights(canvas.n_classes))
        canvas.labels[:] = kinds[nearest[..., 0]]
        return
    kinds = rng.integers(1, rng.integers(2, canvas.n_classes + 1), len(seeds))
    kinds *= rng.random(len(seeds)) > rng.uniform(0, 0.3)
    width = rng.uniform(1.5, 7) * np.exp(rng.uniform(0, 0.5) * canvas.noise(size / 3))
    inside = (distance[..., 1] - distance[..., 0] > width).astype(np.float32)
    rounded = ndimage.gaussian_filter(inside, rng.uniform(0.5, 3) * canvas.fine)
    canvas.labels[:] = kinds[nearest[..., 0]] * inside * (rounded > rng.uniform(0.5, 0.8))


def _blobs(canvas: _Canvas) -> None:
    """Regions where one random field wins, overlies the others, or lies between two levels."""
    rng, n = canvas.rng, canvas.n_classes
    scale = log_uniform(rng, 4, 24)
    rough = 0 if rng.random() < 0.6 else log_uniform(rng, 0.05, 1.5)
    rule = rng.choice(["wins", "overlies", "levels"], p=[0.4, 0.4, 0.2])
    if rule == "wins":
        fields = [canvas.noise(scale, rough) + rng.normal(0, 0.4) for _ in range(n)]
        canvas.labels[:] = np.argmax(fields, axis=0)
    elif rule == "levels":
        levels = np.sort(rng.normal(0, 0.9, n - 1))
        canvas.labels[:] = np.digitize(canvas.noise(scale * 1.3, rough), levels)
    else:
        for label in range(1, n):
            field = canvas.noise(scale * rng.uniform(0.6, 1.4), rough)
            canvas.labels[field > rng.uniform(0, 0.6) + 0.25 * label] = label


def _layers(canvas: _Canvas) -> None:
    rng = canvas.rng
    across, _ = canvas.offsets((slice(None), slice(None)), np.zeros(2))
    if rng.random() < 0.4:
        across = (canvas.y, canvas.x)[rng.integers(2)]
    levels = np.sort(
        rng.uniform(across.min(), across.max(), canvas.n_classes + rng.integers(-1, 2))
    )
    for index, level in enumerate(levels):
        wave = log_uniform(rng, 0.3, 6) * canvas.noise(log_uniform(rng, 5, 25), rng.uniform(0, 1))
        canvas.labels[across + wave > level] = (index + 1) % canvas.n_classes


def _specks(canvas: _Canvas, label: int) -> None:
    """Tiny particles, scattered or in swarms, anywhere or well inside one class."""
    rng, typical = canvas.rng, log_uniform(canvas.rng, 0.9, 3.5)
    count = rng.poisson(log_uniform(rng, 0.001, 0.04) * np.prod(canvas.shape) / (3 * typical**2))
    odds = np.exp(rng.choice([0, 1.5, 3]) * canvas.noise(log_uniform(rng, 7, 20)), dtype=float)
    if rng.random() < 0.6:
        host = canvas.labels == canvas.labels.flat[rng.integers(canvas.labels.size)]
        room = ndimage.distance_transform_cdt(host).clip(0) / canvas.fine
        odds *= 1e-6 + np.clip(room - typical, 0, 6) ** 2
    make, reach = _outlines(rng)
    for spot in rng.choice(odds.size, count, p=odds.ravel() / odds.sum()):
        centre = np.array([canvas.y.flat[spot], canvas.x.flat[spot]])
        radius = typical * log_uniform(rng, 0.6, 1.5)
        window = canvas.window(centre, radius * reach)
        y, x = canvas.offsets(window, centre)
        canvas.labels[window][make()(y / radius, x / radius) < 1] = label


def _cracks(canvas: _Canvas, label: int) -> None:
    """Thin curves: stretches of a random field's zero line."""
    rng = canvas.rng
    field = canvas.noise(log_uniform(rng, 8, 25), rng.uniform(0, 0.4))
    slope = np.hypot(*np.gradient(field)) * canvas.fine
    line = abs(field) < slope * log_uniform(rng, 0.4, 2)
    canvas.labels[line & (canvas.noise(12) > rng.uniform(-0.5, 1.3))] = label


def _grain(canvas: _Canvas, label: int) -> None:
    """Patches of pixel-sized grain, as where a classifier hesitates."""
    rng = canvas.rng
    patches = rng.uniform(0, 1) * canvas.noise(log_uniform(rng, 3, 15))
    canvas.labels[canvas.noise(log_uniform(rng, 0.3, 1.2)) + patches > rng.uniform(1.8, 3.5)] = (
        label
    )


def random_labels(rng: Generator, shape: tuple[int, int], n_classes: int, fine: int = 1) -> Labels:
    """A label image with ``fine`` samples along each side of a pixel. Classes may be absent."""
    details = [
        d for d, odds in ((_specks, 0.25), (_cracks, 0.07), (_grain, 0.05)) if rng.random() < odds
    ]
    own_class = bool(details) and n_classes > 2 and rng.random() < 0.7
    canvas = _Canvas(rng, shape, n_classes - own_class, fine)
    layouts = (_particles, _cells, _blobs, _layers)
    layouts[rng.choice(4, p=[0.5, 0.2, 0.24, 0.06])](canvas)
    for detail in details:
        detail(canvas, n_classes - 1 if own_class else int(rng.integers(n_classes)))
    return canvas.labels

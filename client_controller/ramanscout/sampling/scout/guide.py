"""A guide image, trusted as far as it predicts measurements that it has not been fitted to."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

_FOLDS = 5
_BLOCK = 12
"""Folds are made of blocks of this side, so that a held-out point has no fitted neighbour."""
_RIDGE = 6.0
_MAX_POINTS = 4000


class Guide:
    """A ridge regression from the image's local texture to class shares."""

    def __init__(self, image: NDArray[np.floating]) -> None:
        self._texture = _texture(np.asarray(image, np.float32))
        self._slopes = np.zeros((self._texture.shape[-1], 0), np.float32)
        self.trust = 0.0
        """From 0, when the image predicts nothing, to 1."""

    def fit(self, pixels: NDArray[np.int64], shares: NDArray[np.float32]) -> None:
        step = 1 + len(pixels) // _MAX_POINTS
        pixels, y = pixels[::step], shares[::step]
        x = self._texture[pixels[:, 0], pixels[:, 1]].astype(np.float32)
        self._centre = x.mean(axis=0)
        x, y = x - self._centre, y - y.mean(axis=0)
        gram, moment = x.T @ x + _RIDGE * np.eye(x.shape[1], dtype=np.float32), x.T @ y
        fold = (pixels // _BLOCK) @ (1, 2) % _FOLDS
        held_out = np.empty_like(y)
        for out in fold == np.arange(_FOLDS)[:, None]:
            held = x[out]
            held_out[out] = held @ np.linalg.solve(gram - held.T @ held, moment - held.T @ y[out])
        agreement = np.vdot(held_out, y) / (np.linalg.norm(held_out) * np.linalg.norm(y) + 1e-6)
        by_chance = 1.5 / np.sqrt(len(y))
        self.trust = float(np.clip(3 * (agreement - by_chance), 0, 1))
        self._slopes = np.linalg.solve(gram, moment)

    def describe(
        self, window: tuple[slice, slice], classes: NDArray[np.int64], out: NDArray[np.float32]
    ) -> None:
        """Write the trust, the image and its prediction into ``out`` [classes, 3, rows, cols]."""
        if not self.trust:
            return
        texture = self._texture[window].astype(np.float32)
        out = out[..., : texture.shape[0], : texture.shape[1]]
        predicted = (texture - self._centre) @ self._slopes[:, classes]
        out[:, 0] = self.trust
        out[:, 1] = self.trust * texture[..., 0]
        out[:, 2] = self.trust * 3 * np.moveaxis(predicted, -1, 0).clip(-1, 1)


def _texture(image: NDArray[np.float32]) -> NDArray[np.float16]:
    """[rows, cols, features]: brightness, its bands of scale, slope and roughness."""
    blurs = [ndimage.gaussian_filter(image, sigma) for sigma in (0.6, 1.2, 2.4, 4.8, 9.6)]
    level = _standard(blurs[1])
    layers = [blurs[0], *(np.abs(level - knot) for knot in (-1, 0, 1))]
    for fine, coarse, sigma in zip(blurs, blurs[1:], (1.5, 1.5, 3, 5), strict=False):
        layers += [fine - coarse, ndimage.gaussian_filter(np.abs(fine - coarse), sigma)]
    for blur in blurs[1:3]:
        down, across = (ndimage.sobel(blur, axis) for axis in (0, 1))
        layers += [down, across, np.hypot(down, across)]
    return np.stack([_standard(layer).astype(np.float16) for layer in layers], axis=-1)


def _standard(layer: NDArray[np.float32]) -> NDArray[np.float32]:
    return ((layer - layer.mean()) / (layer.std() + 1e-20)).clip(-4, 4)

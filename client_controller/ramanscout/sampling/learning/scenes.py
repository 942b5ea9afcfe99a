"""Training scenes: a label image, what an imperfect instrument reads on it, and a guide."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from ramanscout.sampling.learning.shapes import Labels, log_uniform, smooth_noise
from ramanscout.sampling.scout.features import ASSUMED_SHARE_NOISE

FWHM_PER_SIGMA = 2.355


@dataclass(frozen=True)
class Scene:
    labels: Labels
    readings: NDArray[np.float32]
    """[classes, rows, cols] the shares read at each pixel; one-hot where a label is read."""
    is_share: NDArray[np.bool_]
    noise: NDArray[np.float32]
    """What the instrument says of each reading's noise, which need not be true."""


def one_hot(labels: NDArray[np.integer], n_classes: int) -> NDArray[np.float32]:
    return (labels == np.arange(n_classes)[:, None, None]).astype(np.float32)


def centres(image: NDArray[np.generic], fine: int) -> NDArray[np.generic]:
    """The samples of a finely drawn image that lie at the pixels' centres."""
    return np.ascontiguousarray(image[..., fine // 2 :: fine, fine // 2 :: fine])


def labelled_scene(rng: Generator, labels: Labels, n_classes: int) -> Scene:
    """A scene read as labels. Now and then some are wrong, near edges or anywhere."""
    read, noise = labels, np.zeros(labels.shape, np.float32)
    if rng.random() < 0.12:
        blurred = ndimage.gaussian_filter(one_hot(labels, n_classes), (0, 0.6, 0.6))
        read = (blurred + rng.normal(0, rng.uniform(0.02, 0.27), blurred.shape)).argmax(axis=0)
        if rng.random() < 0.7:
            noise = (0.4 * (read != labels) * rng.random(labels.shape)).astype(np.float32)
            noise = np.maximum(noise, rng.permutation(noise.ravel()).reshape(labels.shape) * 2)
    return Scene(labels, one_hot(read, n_classes), np.zeros(labels.shape, bool), noise.clip(0, 0.5))


def mixed_scene(rng: Generator, fine_labels: Labels, n_classes: int, fine: int) -> Scene:
    """A scene read as shares of a beam, with noise, bias, and some readings only labels."""
    labels = centres(fine_labels, fine).astype(np.uint8)
    beam = rng.uniform(1.3, 1.7) if rng.random() < 0.6 else log_uniform(rng, 0.7, 3.5)
    sigma = beam / FWHM_PER_SIGMA * fine
    shares = one_hot(fine_labels, n_classes)
    shares = centres(ndimage.gaussian_filter(shares, (0, sigma, sigma)), fine).astype(np.float32)
    if rng.random() < 0.15:
        shares *= np.exp(rng.normal(0, 0.2, (n_classes, 1, 1)))
        shares /= shares.sum(axis=0)
    level = rng.uniform(0.03, 0.06) if rng.random() < 0.5 else log_uniform(rng, 0.005, 0.2)
    noise = np.full(labels.shape, level, np.float32)
    if rng.random() < 0.3:
        noise /= np.sqrt(rng.integers(1, 5, labels.shape))
    shares += noise * rng.standard_normal(shares.shape, np.float32)
    np.maximum(shares, 1e-6, out=shares)
    shares /= shares.sum(axis=0)
    if rng.random() < 0.4:
        noise *= ASSUMED_SHARE_NOISE / level
    is_share = rng.random(labels.shape) >= (rng.random() < 0.12) * rng.random()
    readings = np.where(is_share, shares, one_hot(shares.argmax(axis=0), n_classes))
    return Scene(labels, readings, is_share, noise * is_share)


def random_guide(rng: Generator, labels: Labels, n_classes: int) -> NDArray[np.floating]:
    """A micrograph of the labels: contrast between classes, rims, relief, clutter and noise."""
    classes = one_hot(labels, n_classes)
    level = rng.standard_normal(n_classes) * (rng.random(n_classes) < 0.8)
    image = np.tensordot(level, classes, 1) * rng.choice([0.15, 0.5, 1.0])
    image *= np.exp(rng.uniform(0, 0.4) * smooth_noise(rng, labels.shape, 6))
    for inside in classes[rng.random(n_classes) < 0.45]:
        blurred = ndimage.gaussian_filter(inside, log_uniform(rng, 0.8, 3))
        rim = 4 * blurred * (1 - blurred) * (inside if rng.random() < 0.7 else 1)
        lit = np.exp(rng.uniform(0, 0.5) * smooth_noise(rng, labels.shape, 8))
        relief = np.tensordot(rng.standard_normal(2), np.gradient(blurred), 1)
        image += rng.normal(0.3, 1) * rim * lit + 2 * relief * (rng.random() < 0.4)
    image = ndimage.gaussian_filter(image, log_uniform(rng, 0.4, 2))
    image = ndimage.shift(image, rng.normal(0, 0.5, 2), order=1, mode="nearest")
    contrast = image.std() + 1e-3
    for scale in (0.3, log_uniform(rng, 1, 4), log_uniform(rng, 6, 30)):
        clutter = log_uniform(rng, 0.05, 0.9) * contrast * smooth_noise(rng, labels.shape, scale)
        image += clutter * (
            np.tensordot(rng.random(n_classes) * 2, classes, 1) if rng.random() < 0.2 else 1
        )
    return image

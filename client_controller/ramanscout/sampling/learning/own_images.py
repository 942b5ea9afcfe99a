"""Users' own label images as a source of training scenes."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from ramanscout.sampling.learning.episodes import LabelSource
from ramanscout.sampling.learning.scenes import one_hot
from ramanscout.sampling.learning.shapes import Labels, random_labels

_OWN_SHARE = 0.6
"""The other scenes are generated, so that a few images do not make the network forget."""


def mixed_with_generated(images: Sequence[NDArray[np.integer]]) -> LabelSource:
    def source(rng: Generator, shape: tuple[int, int], n_classes: int, fine: int) -> Labels:
        if rng.random() > _OWN_SHARE:
            return random_labels(rng, shape, n_classes, fine)
        image = images[int(rng.integers(len(images)))]
        image = np.pad(
            image,
            [(0, max(a - b, 0)) for a, b in zip(shape, image.shape, strict=True)],
            "symmetric",
        )
        top, left = rng.integers(np.subtract(image.shape, shape) + 1)
        _, crop = np.unique(
            image[top : top + shape[0], left : left + shape[1]], return_inverse=True
        )
        labels = rng.permutation(crop.max() + 1)[crop] % n_classes
        if fine > 1:
            classes = one_hot(labels, n_classes)
            labels = ndimage.zoom(classes, (1, fine, fine), order=1, grid_mode=True, mode="nearest")
            labels = labels.argmax(axis=0)
        return labels.astype(np.uint8)

    return source

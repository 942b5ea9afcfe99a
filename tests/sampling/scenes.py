import numpy as np
from scipy import ndimage


def discs(shape=(64, 64), seed=0, n=7, radius=8, n_classes=3):
    rng = np.random.default_rng(seed)
    rows, cols = np.indices(shape)
    labels = np.zeros(shape, int)
    for index, (row, col) in enumerate(rng.uniform(0, shape, (n, 2))):
        labels[np.hypot(rows - row, cols - col) < radius] = 1 + index % (n_classes - 1)
    return labels


def shares_of(labels):
    return ndimage.gaussian_filter(np.eye(labels.max() + 1)[labels], (0.6, 0.6, 0))


def measure(sampler, truth, n):
    pixels = []
    for _ in range(n):
        pixels.append(sampler.ask())
        sampler.tell(pixels[-1], truth[pixels[-1]])
    return pixels

import numpy as np

from ramanscout.spectra.components import EXACT_SIZES, principal_axes


def test_large_sets_give_their_real_components_and_no_others():
    rng, size = np.random.default_rng(0), EXACT_SIZES[0] + 1
    axes = np.linalg.qr(rng.normal(size=(size, 3)))[0].T
    scores = np.linalg.qr(rng.normal(size=(size, 3)))[0] * (9, 3, 1)
    found = principal_axes(np.float32(scores @ axes), 10)
    np.testing.assert_allclose(np.abs(found @ axes.T), np.eye(3), atol=1e-3)

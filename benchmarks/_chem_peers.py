"""The same chemometrics through scipy, scikit-image, pybaselines and scikit-learn.

What only some functions need is imported in them, since ``_peer_commands`` is timed from its start.
"""

import numpy as np
from pybaselines import Baseline
from scipy.ndimage import grey_opening, maximum_filter1d
from scipy.signal import savgol_filter
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

from benchmarks.harness import Skipped


def _ball(spectrum, radius):
    from ramanscout.spectra.preprocessing import BALL_HEIGHT

    treads = 3 * np.arange(-(radius // 3), radius // 3 + 1)
    return BALL_HEIGHT * spectrum.std() * np.repeat(np.sqrt(1 - (treads / radius) ** 2), 3)


def skimage_ball(spectrum, radius):
    """scikit-image's rolling_ball finds where the ball's top can be; an opening takes it twice."""
    from skimage.restoration import rolling_ball

    kernel = _ball(spectrum, radius)
    return -rolling_ball(-rolling_ball(spectrum, kernel=kernel), kernel=kernel)


def scipy_ball(spectrum, radius):
    kernel = _ball(spectrum, radius)
    return grey_opening(spectrum, structure=kernel, mode="nearest")


def same_preprocessing(spectrum, pipeline, ball=skimage_ball):
    """Our default steps, but for despiking, in double precision."""
    spectrum = spectrum.astype(float)
    roughness = np.abs(np.diff(spectrum, 4))
    starts = np.arange(len(spectrum) // 64) * 64
    blocks = np.add.reduceat(roughness, starts) / np.diff(starts, append=len(roughness))
    noise = np.sqrt(np.pi / 140 * np.mean(blocks**2))
    smoothed = savgol_filter(spectrum, 9, 3)
    above = smoothed - ball(smoothed, pipeline.radius)
    depth = pipeline.lift * noise
    above -= min(depth, np.minimum(above, 2 * depth).mean())
    return above / max(above.sum(), np.abs(above).sum() / 4, noise * len(above) / 4)


def whitaker_hayes(spectra):
    """RamanSPy's despiker, on whole blocks and not spectrum by spectrum, which is far quicker."""
    spectra = spectra.astype(np.float32)
    steps = np.diff(spectra, prepend=spectra[:, :1])
    steps = np.abs(steps - np.median(steps, axis=1, keepdims=True))
    spikes = 0.6745 * steps > 8 * np.median(steps, axis=1, keepdims=True)
    bands = np.arange(spectra.shape[1])
    for row in np.flatnonzero(spikes.any(axis=1)):
        good = ~maximum_filter1d(spikes[row], 3)
        spectra[row] = np.interp(bands, bands[good], spectra[row, good])
    return spectra


def quickest_preprocessing(spectra):
    """pybaselines' flat rolling ball is the quickest baseline that the peers have."""
    spectra, fitter = savgol_filter(whitaker_hayes(spectra), 9, 3), Baseline(check_finite=False)
    for spectrum in spectra:
        spectrum -= fitter.rolling_ball(spectrum, len(spectrum) // 20, smooth_half_window=0)[0]
    return spectra / spectra.sum(axis=1, keepdims=True)


def ramanspy_despike(spectra):
    return _through_ramanspy(spectra, lambda steps: [steps.despike.WhitakerHayes()])


def ramanspy_preprocessing(spectra):
    """The same steps as RamanSPy's users write them, with its quickest baseline."""
    return _through_ramanspy(
        spectra,
        lambda steps: [
            steps.despike.WhitakerHayes(),
            steps.denoise.SavGol(window_length=9, polyorder=3),
            steps.baseline.Poly(poly_order=5),
            steps.normalise.Vector(pixelwise=True),  # its AUC fails on current numpy
        ],
    )


def _through_ramanspy(spectra, choose):
    try:
        import ramanspy
    except ImportError:
        raise Skipped("needs RamanSPy, from the peers extra") from None
    container = ramanspy.SpectralContainer(spectra.astype(float), np.arange(spectra.shape[1]))
    pipeline = ramanspy.preprocessing.Pipeline(choose(ramanspy.preprocessing))
    return pipeline.apply(container).spectral_data


def pca_lda():
    return make_pipeline(PCA(10, random_state=0), LinearDiscriminantAnalysis())


def shrinkage_lda():
    return LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")


def raster(specimen, seed=0):
    """One frame at each pixel of a generated specimen, row by row."""
    rng, shape = np.random.default_rng(seed), np.array(specimen.labels.shape)
    places_um = (np.argwhere(np.ones(shape)) - (shape - 1) / 2) * specimen.pixel_um
    return np.array(
        [specimen.expose(x, y, specimen.exposure_s, rng) for y, x in places_um], np.uint16
    )

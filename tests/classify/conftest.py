import pytest

import ramanscout as rs
from ramanscout.virtual.particles import particle_specimen


@pytest.fixture(scope="session")
def powder():
    return particle_specimen((64, 64))


@pytest.fixture(scope="session")
def training():
    return particle_specimen((64, 64), seed=1).labelled_spectra(150, n_frames=30)


@pytest.fixture(scope="session")
def model(training):
    known = {"axis": training.axis, "exposure_s": training.exposure_s}
    estimator = rs.LdaSvm(class_names=training.class_names, **known)
    return estimator.fit(training.intensity, training.labels).model_

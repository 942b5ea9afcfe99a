import time

import numpy as np
import pytest

from ramanscout.instruments.settings import RigSettings
from ramanscout.virtual.microscope import VirtualMicroscope


class Ruler:
    """A specimen whose spectrum says where the beam was: x, y and 1 for light."""

    axis = np.array([100.0, 200.0, 300.0])
    saturation = 65535.0

    def expose(self, x_um, y_um, exposure_s, rng):
        return np.array([x_um, y_um, 1.0])

    def dark(self, exposure_s, rng):
        return np.zeros(3)

    def transmission(self, x_um, y_um):
        return float(x_um > 0)


@pytest.fixture(scope="session")
def ruler():
    return Ruler()


@pytest.fixture
def microscope(ruler):
    with VirtualMicroscope(ruler, um_per_volt=100) as microscope:
        yield microscope


@pytest.fixture(scope="session")
def amend():
    """Give settings with some keys of some tables changed."""

    def amend(settings, **tables):
        whole = settings.model_dump()
        return RigSettings(**{**whole, **{it: {**whole[it], **tables[it]} for it in tables}})

    return amend


@pytest.fixture(scope="session")
def wait_until():
    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait_until

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from ramanscout.formats.model_file import save_model
from ramanscout.scan.running import run_scan
from ramanscout.virtual.launch import plan_for
from ramanscout.virtual.microscope import VirtualMicroscope
from ramanscout.virtual.particles import particle_specimen
from ramanscout.virtual.stage import Staged
from ramanscout.virtual.training import particle_model


@dataclass
class Bench:
    """A virtual microscope in this process, and a folder to scan into."""

    microscope: VirtualMicroscope
    staged: Staged
    folder: Path
    model_path: Path

    @property
    def path(self):
        return self.folder / "scan.h5"

    @property
    def exposed_pixels(self):
        """From the microscope's own log."""
        spots = np.array([(it.y_um, it.x_um) for it in self.microscope.exposures]).reshape(-1, 2)
        pixels = spots / self.staged.pixel_um + (np.array(self.staged.shape) - 1) / 2
        return list(map(tuple, np.rint(pixels).astype(int).tolist()))

    def plan(self, **tables):
        tables["classifier"] = {"model": self.model_path} | tables.get("classifier", {})
        tables["sampling"] = {"sampler": "slads"} | tables.get("sampling", {})
        return plan_for(self.staged, self.microscope.settings, self.folder, **tables)

    def scan(self, *, name="scan.h5", control=None, listener=lambda event: None, **tables):
        plan = self.plan(**tables)
        return run_scan(plan, self.folder / name, control=control, listeners=[listener])


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.h5"
    save_model(particle_model(), path)
    return path


@pytest.fixture
def make_bench(tmp_path, model_path):
    def make(specimen=None, shape=(24, 24), **options):
        staged = Staged(specimen or particle_specimen(shape), shape, (1.2, 1.2), 0.5, 785.0)
        options = {"um_per_volt": staged.um_per_volt} | options
        microscope = stack.enter_context(VirtualMicroscope(staged.specimen, **options))
        return Bench(microscope, staged, tmp_path, model_path)

    with ExitStack() as stack:
        yield make


@pytest.fixture
def bench(make_bench):
    return make_bench()

"""Install the server on Windows Python under Wine, and drive its WinSpec driver from here.

``make test-wine`` prepares the folder that is this script's argument. Real: the bundle's
installer, pywin32, COM between processes, gRPC with mutual TLS, and the controller's client.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ramanscout.instruments.pairing import write_pair
from ramanscout.instruments.rig import Rig
from ramanscout.instruments.settings import SpectrometerSettings
from ramanscout.virtual.microscope import VirtualMicroscope
from ramanscout.virtual.particles import particle_specimen
from tests.server.stand_ins import winspec

BUILD = Path(sys.argv[1]).resolve()
PYTHON = "C:/RamanScout/env/Scripts/python.exe"


def windows(path):
    return "Z:" + str(path).replace("/", "\\")


ENVIRONMENT = {
    **os.environ,
    "WINEPREFIX": str(BUILD / "prefix"),
    "WINEPATH": windows(BUILD / "python" / "Library" / "bin"),
    "WINEDEBUG": "-all",
}


def run(*command):
    subprocess.run(["wine", *command], env=ENVIRONMENT, input="", check=True, timeout=900)


@contextmanager
def running(*arguments):
    """Give the first line that the program prints."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    program = subprocess.Popen(["wine", PYTHON, *arguments], env=ENVIRONMENT, **pipes)
    try:
        yield program.stdout.readline()
    finally:
        program.terminate()


def measure(address, credentials):
    spectrometer = SpectrometerSettings(
        address=address, credentials=credentials, grating=2, centre_nm=900
    )
    with VirtualMicroscope(particle_specimen()) as mirrors:
        plan = mirrors.settings.model_copy(update={"spectrometer": spectrometer})
        with Rig(plan) as rig:
            axis_nm = winspec.wavelength_nm(np.arange(1, 1341), 900)
            np.testing.assert_allclose(rig.describe().axis, axis_nm)
            for point in range(20):
                counts = rig.acquire(str(point), 0.05, 2).counts
                np.testing.assert_array_equal(counts, [winspec.SPECTRUM, winspec.SPECTRUM + 1])


def main(scratch):
    server_file, controller_file = write_pair(scratch)
    installer = windows(BUILD / "ramanscout-server-py38-win64" / "install.py")
    choice = ["--detector=winspec", f"--credentials={windows(server_file)}"]
    run(windows(BUILD / "python" / "python.exe"), installer, *choice)
    with running("-m", "tests.server.wine.com_server", windows(BUILD / "winx32.tlb")) as ready:
        assert ready.strip() == b"ready"
        run(PYTHON, "-m", "ramanscout_server", "--detector=winspec", "--self-test")
        with running("-m", "ramanscout_server", *choice, "--port=0", "--json") as line:
            measure(json.loads(line)["address"], controller_file)
    print("The WinSpec driver served 20 acquisitions from Windows Python, over COM and TLS.")


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))
    finally:
        subprocess.run(
            ["wineserver", "--kill"], env=ENVIRONMENT
        )  # ends this prefix's programs only

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of public data beside the checkout."""
    if not DATA.is_dir():
        pytest.skip("needs the public data set in ../shared/data, beside the checkout")
    return DATA


@pytest.fixture(scope="session")
def cli():
    """Run ramanscout. Gives the parsed --json result, else stdout, or with ok=False stderr."""

    def run(*args, ok=True, cwd=None):
        command = [sys.executable, "-m", "ramanscout", *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=cwd)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stderr
        if not ok:
            return done.stderr
        return json.loads(done.stdout) if "--json" in args else done.stdout

    return run

import http.client
import json
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import urlsplit

import numpy as np
import pytest

from ramanscout.formats.grids import raster_pixels
from ramanscout.formats.numpy_files import write_npz
from ramanscout.mapping.cohort import MapFile
from ramanscout.spectra.dataset import Spectra
from ramanscout.view.server import serve_file
from ramanscout.view.workspace import Workspace
from tests.view import browsing

SHAPE = (18, 24)
PEAKS = (800, 1100, 1400)


@pytest.fixture
def truth():
    """Three upright stripes, each with one of ``PEAKS``."""
    return np.tile(np.arange(SHAPE[1]) // 8, (SHAPE[0], 1))


@pytest.fixture
def stripes(truth):
    axis, rng = np.linspace(600, 1700, 200), np.random.default_rng(0)
    peaks = 900 * np.exp(-(((axis - np.array(PEAKS)[:, None]) / 25) ** 2))
    counts = rng.poisson(200 + peaks[truth.ravel()]).astype(np.float32)
    return Spectra(counts, axis, shape=SHAPE, pixels=raster_pixels(SHAPE), pixel_size_um=(2.0, 2.0))


@pytest.fixture
def map_path(stripes, tmp_path):
    write_npz(tmp_path / "map.npz", stripes)
    return tmp_path / "map.npz"


class Refused(Exception):
    pass


@dataclass
class Client:
    """Calls the view as its page does."""

    url: str

    def request(self, method, path, body=None, **headers):
        address = urlsplit(self.url)
        connection = http.client.HTTPConnection(address.netloc)
        headers = {"Content-Type": "application/json"} | headers
        connection.request(method, path if path[:1] == "/" else address.path + path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def __call__(self, action, **arguments):
        response = self.request("POST", f"api/{action}", json.dumps(arguments))
        if response.status != 200:
            raise Refused(f"{response.status} {response.text}")
        return json.loads(response.text)

    def refusal(self, action, **arguments):
        with pytest.raises(Refused, match=r"^400") as caught:
            self(action, **arguments)
        return str(caught.value)


@pytest.fixture
def serve():
    def start(path, labels=None, **options):
        workspace = Workspace(MapFile(path, labels), **options)
        return Client(stack.enter_context(serve_file(workspace, browser=False)))

    with ExitStack() as stack:
        yield start


@pytest.fixture
def view(serve, map_path):
    return serve(map_path)


@pytest.fixture(scope="module")
def browser():
    if not browsing.CHROMIUM:
        pytest.skip(browsing.NO_CHROMIUM)
    with browsing.chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test if a script fails, a dialog opens, or anything is sought off loopback."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(120_000)
    opened, faults, addresses = context.new_page(), [], []
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    opened.on("request", lambda request: addresses.append(urlsplit(request.url).hostname))
    yield opened
    context.close()
    assert not faults
    assert set(addresses) <= {"127.0.0.1", None}

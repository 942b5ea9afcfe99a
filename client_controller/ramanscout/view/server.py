"""Opening the view of a file, or of a running scan."""

import os
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager

from ramanscout.scan.control import ScanControl
from ramanscout.view.live import LiveScan
from ramanscout.view.web import serve
from ramanscout.view.workspace import Workspace


@contextmanager
def serve_file(workspace: Workspace, port: int = 0, browser: bool = True) -> Iterator[str]:
    """Gives the address of the page, which is served until the block ends."""
    with serve(workspace.actions.get, port) as url:
        if browser:
            _open_browser(url)
        yield url


@contextmanager
def serve_live(control: ScanControl) -> Iterator[str]:
    """Gives the address of a page that shows and steers the scan that ``control`` is passed to."""
    live = LiveScan(control)
    with serve(live.find_action) as url:
        _open_browser(url)
        yield url
        live.let_page_see_the_end()


def _open_browser(url: str) -> None:
    """Only for a person at a desktop: without one, a text browser would take the terminal."""
    desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if desktop and sys.stderr.isatty():
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

"""A web server on loopback that obeys only its own page.

Any site open in the same browser can send requests to loopback. So every address begins with a
secret, a foreign ``Host`` (a name rebound to loopback) or ``Origin`` is refused, changes are made
only by POST of JSON, and the page can be framed by nobody and loads nothing from elsewhere.
"""

import asyncio
import hmac
import json
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pydantic_core
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler

from ramanscout.errors import InputError, RamanScoutError
from ramanscout.view.actions import Action

FindAction = Callable[[str], Action | None]

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 300_000_000
_STATIC = Path(__file__).with_name("static")
# Not from mimetypes: the Windows registry may call scripts plain text, and browsers refuse that.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@contextmanager
def serve(find_action: FindAction, port: int = 0) -> Iterator[str]:
    """Serve from a thread of its own. Gives the page's address; port 0 picks a free one."""
    try:
        sockets = bind_sockets(port, LOOPBACK, socket.AF_INET)
    except OSError as error:
        raise InputError(f"Port {port} cannot be used ({error}). Choose another.") from None
    port, token = sockets[0].getsockname()[1], secrets.token_urlsafe(24)
    application = Application(
        [(r"/[^/]+/api/(\w+)", _Call), (r"/[^/]+/([\w.]*)", _File)],
        default_handler_class=_Guarded,
        log_function=lambda _: None,
        hosts=(f"{LOOPBACK}:{port}", f"localhost:{port}"),
        token=token,
        find_action=find_action,
    )
    closing: Future[None] = Future()
    thread = threading.Thread(
        target=lambda: asyncio.run(_listen(application, sockets, closing)), name="view", daemon=True
    )
    thread.start()
    try:
        yield f"http://{LOOPBACK}:{port}/{token}/"
    finally:
        closing.set_result(None)
        thread.join()


async def _listen(
    application: Application, sockets: list[socket.socket], closing: Future[None]
) -> None:
    server = HTTPServer(application, max_buffer_size=MAX_REQUEST_BYTES)
    server.add_sockets(sockets)
    await asyncio.wrap_future(closing)
    server.stop()
    await server.close_all_connections()


class _Guarded(RequestHandler):
    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        host, own = self.request.host, f"http://{self.request.host}"
        token = self.request.path.lstrip("/").partition("/")[0]
        if not (
            host in self.settings["hosts"]
            and self.request.headers.get("Origin", own) == own
            and hmac.compare_digest(token.encode(), self.settings["token"].encode())
        ):
            raise HTTPError(403)

    def write_error(self, status_code: int, **_: Any) -> None:
        failed = "RamanScout met a fault of its own. The terminal has the details."
        refused = "Open the whole address that RamanScout printed, with its last slash."
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(failed if status_code == 500 else refused)


class _File(_Guarded):
    def get(self, name: str) -> None:
        files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}
        if (path := files.get(name or "index.html")) is None:
            raise HTTPError(404)
        self.set_header("Content-Type", f"{_TYPES[path.suffix]}; charset=utf-8")
        self.finish(path.read_bytes())


class _Call(_Guarded):
    async def post(self, name: str) -> None:
        if self.request.headers.get("Content-Type") != "application/json":
            raise HTTPError(415)
        answer: Future[tuple[int, bytes]] = Future()
        # Not a pool's thread, which would make Ctrl-C wait for a long training to end.
        threading.Thread(target=self._work, args=(name, answer), daemon=True).start()
        try:
            status, body = await asyncio.wrap_future(answer)
        except asyncio.CancelledError:  # the server is closing
            return
        self.set_status(status)
        self.set_header("Content-Type", "application/json" if status == 200 else "text/plain")
        self.finish(body)

    def _work(self, name: str, answer: Future[tuple[int, bytes]]) -> None:
        if not answer.set_running_or_notify_cancel():
            return
        try:
            answer.set_result((200, _to_json(self._call(name))))
        except (RamanScoutError, OSError, pydantic_core.ValidationError) as error:
            answer.set_result((400, str(error).encode(errors="replace")))
        except Exception as error:
            answer.set_exception(error)

    def _call(self, name: str) -> Any:
        try:
            arguments = json.loads(self.request.body)
        except ValueError:
            arguments = None
        action = self.settings["find_action"](name)
        if action is None or not isinstance(arguments, dict):
            raise InputError("The view does not know this request. Reload the page.")
        return action(**arguments)


def _to_json(value: Any) -> bytes:
    return pydantic_core.to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist())

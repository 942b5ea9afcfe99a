"""The view obeys its own page and nobody else."""

import http.server
import json
import signal
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import psutil
import pytest

from tests.view.conftest import Client

ADD = json.dumps({"name": "intruder"})


def test_requests_that_are_not_the_pages_change_nothing(view):
    port = urlsplit(view.url).port
    statuses = [
        view.request("POST", "/api/add_class", ADD).status,
        view.request("POST", "/guess/api/add_class", ADD).status,
        view.request("POST", "api/add_class", ADD, Origin="http://other.test").status,
        view.request("POST", "api/add_class", ADD, Origin="null").status,
        view.request("POST", "api/add_class", ADD, Origin=f"http://127.0.0.1:{port + 1}").status,
        view.request("POST", "api/add_class", ADD, Host=f"rebound.test:{port}").status,
        view.request("GET", "", Host=f"rebound.test:{port}").status,
        view.request("GET", "/").status,
        view.request("POST", "api/add_class", ADD, **{"Content-Type": "text/plain"}).status,
        view.request("GET", "api/add_class?name=intruder").status,
    ]
    assert statuses == [403] * 8 + [415, 405]
    assert view("labels")["key"] == []
    own = view.request("POST", "api/add_class", ADD, Origin=f"http://127.0.0.1:{port}")
    assert own.status == 200


def test_only_the_pages_files_and_calls_are_served(view):
    assert "frame-ancestors 'none'" in view.request("GET", "").headers["Content-Security-Policy"]
    assert {view.request("GET", name).status for name in ("..", "web.py")} == {404}
    assert view.request("GET", "../web.py").status != 200
    assert "does not know" in view.refusal("_latest")
    assert view.request("POST", "api/labels", "[").status == 400
    assert "pixel" in view.refusal("spectrum", pixel=-1)
    assert "No spectrum" in view.refusal("spectrum", pixel=10**6)


def test_another_site_cannot_drive_it_even_with_the_address(view, page):
    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{view.url}"></iframe>'.encode())

    attempts = """async ([url, body]) => Promise.all([
        {mode: "no-cors"}, {headers: {"Content-Type": "application/json"}},
    ].map((how) => fetch(url, {method: "POST", body, ...how}).then((r) => r.ok, () => false)))"""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        assert page.evaluate(attempts, [view.url + "api/add_class", ADD]) == [False, False]
        assert page.frames[1].locator("#map").count() == 0
        site.shutdown()
    assert view("labels")["key"] == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a POSIX signal")
def test_command_listens_on_loopback_until_ctrl_c(map_path):
    command = [sys.executable, "-m", "ramanscout", "view", map_path, "--json", "--crop=700:900"]
    with psutil.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            started = json.loads(process.stdout.readline())
            assert {it.laddr.ip for it in process.net_connections()} == {"127.0.0.1"}
            assert max(Client(started["url"])("spectrum", pixel=0)["axis"]) <= 900
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0
    assert started["labels"] == f"{map_path}.labels.json"


def test_command_names_what_it_cannot_open(cli, tmp_path):
    assert "no such file" in cli("view", tmp_path / "absent.wdf", ok=False)

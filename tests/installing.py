"""Install as users do, outside the checkout, and run the demo and the server.

Slow, so `make test-install` runs it.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def check(requirement, folder):
    venv.create(folder / "env", with_pip=True)
    scripts, home = folder / "env" / "bin", folder / "home"
    run(scripts / "pip", "install", "-q", "-c", ROOT / "constraints.txt", requirement)
    home.mkdir()
    run("chmod", "-R", "a+rX,a-w", folder / "env")
    # root may write anywhere, unless it gives up that capability.
    prefix = []
    if os.geteuid() == 0:
        prefix = [shutil.which("setpriv"), "--bounding-set", "-dac_override"]
    options = {"cwd": home, "env": {"HOME": str(home), "PATH": os.defpath}}
    result = json.loads(run(*prefix, scripts / "ramanscout", "demo", "--json", **options))
    assert result["true_error"] < 0.01
    assert not list((folder / "env").rglob("*.nbi"))
    assert list((folder / "env").glob("lib/*/site-packages/ramanscout/view/static/*.js"))
    run(*prefix, scripts / "ramanscout-server", "--detector", "simulated", "--self-test", **options)
    print(f"{requirement}: {result['n_measured']} points, {result['true_error']:.2%} wrong")


def check_bundle(folder):
    run(sys.executable, ROOT / "deploy/bundle.py", "--target=py311-linux64", "--out", folder)
    shutil.unpack_archive(next(folder.glob("*.zip")), folder)
    run(sys.executable, next(folder.glob("*/install.py")), "--folder", folder / "server")
    server = folder / "server/env/bin/ramanscout-server"
    run(server, "--detector", "simulated", "--self-test", cwd=folder, env={})
    print("The server's bundle: installed without a network, and passed its self-test")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, ROOT)
        check(next(Path(scratch).glob("*.whl")), Path(scratch, "wheel"))
        check(f"git+{ROOT.as_uri()}", Path(scratch, "git"))
        check_bundle(Path(scratch, "bundle"))


if __name__ == "__main__":
    main()

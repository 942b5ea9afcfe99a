"""Build the archives from which a spectrometer PC installs the server without a network."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
FILES = (
    "deploy/install.py",
    "deploy/logon-task.xml",
    "deploy/ramanscout-server.service",
    "docs/deployment.md",
    "LICENSE",
)


@dataclass(frozen=True)
class Target:
    python: str
    platforms: tuple[str, ...]
    drivers: str
    constraints: str = "constraints.txt"


TARGETS = {
    "py38-win32": Target("3.8", ("win32",), "winspec,ocean", "deploy/constraints-py38.txt"),
    "py38-win64": Target(
        "3.8", ("win_amd64",), "winspec,lightfield,ocean", "deploy/constraints-py38.txt"
    ),
    "py314-win64": Target("3.14", ("win_amd64",), "winspec,lightfield,ocean"),
    "py311-linux64": Target("3.11", ("manylinux_2_28_x86_64", "manylinux2014_x86_64"), "ocean"),
}


def pip(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def bundle(wheel: Path, name: str, out: Path) -> str:
    target = TARGETS[name]
    folder = wheel.parent / f"ramanscout-server-{name}"
    pip(
        "download",
        f"{wheel}[{target.drivers}]",
        "typing_extensions",  # pip judges markers by its own Python, and would leave this out
        "--only-binary=:all:",
        f"--python-version={target.python}",
        *(f"--platform={platform}" for platform in target.platforms),
        f"--constraint={ROOT / target.constraints}",
        f"--dest={folder / 'wheels'}",
    )
    for file in FILES:
        shutil.copy(ROOT / file, folder)
    return shutil.make_archive(str(out / folder.name), "zip", folder.parent, folder.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pip("wheel", "--no-deps", f"--wheel-dir={scratch}", ROOT / "server_spectrometer")
        wheel = next(Path(scratch).glob("*.whl"))
        for name in args.target or TARGETS:
            print(bundle(wheel, name, args.out))
        print(shutil.copy(wheel, args.out))


if __name__ == "__main__":
    main()
